// Lays a directed acyclic graph out in layers, from the top down. Nodes have a width and a height, and come
// in an order in which every edge leads forward. They get x (of the middle) and y, and edges get their lanes.

const LAYER_GAP = 36, NODE_GAP = 24, LANE_GAP = 14, MARGIN = 28, SWEEPS = 4;
// Beyond this many, long edges are drawn straight, so that the work stays in proportion to the graph.
const MAX_LANE_STEPS = 40000;

function assignLayers(nodes, edges)
{
    const outgoing = groupBy(edges, edge => edge.from), targets = new Set(edges.map(edge => edge.to));
    nodes.forEach(node => Object.assign(node, {layer : 0, above : [], below : []}));
    for (const node of nodes)
        for (const edge of outgoing.get(node) ?? [])
            edge.to.layer = Math.max(edge.to.layer, node.layer + 1);
    for (const [node, own] of outgoing)
        if (!targets.has(node))
            node.layer = own.reduce((least, edge) => Math.min(least, edge.to.layer), Infinity) - 1;
    const layers = Array.from({length : largest(nodes, node => node.layer) + 1}, () => []);
    nodes.forEach(node => layers[node.layer].push(node));
    return layers;
}

function join(upper, lower)
{
    upper.below.push(lower);
    lower.above.push(upper);
}

// An edge that skips layers keeps a place in each. The edges of one node share those.
function reserveLanes(layers, edges)
{
    let budget = MAX_LANE_STEPS;
    for (const [from, own] of groupBy(edges, edge => edge.from)) {
        const lane = [ from ];
        for (const edge of own) {
            const steps = edge.to.layer - from.layer - 1;
            edge.lane = [];
            if (steps > budget)
                continue;
            budget -= steps;
            while (lane.length <= steps) {
                const place =
                    {width : 0, height : 0, layer : from.layer + lane.length, above : [], below : []};
                join(lane.at(-1), place);
                layers[place.layer].push(place);
                lane.push(place);
            }
            join(lane[steps], edge.to);
            edge.lane = lane.slice(1, steps + 1);
        }
    }
}

// The positions nearest to the wanted ones that keep the order and the gaps: neighbours that would collide
// move as one block.
function placeLayer(layer, nodeWeight)
{
    const blocks = [];
    let offset = 0;
    layer.forEach((node, i) => {
        const before = layer[i - 1];
        if (before)
            offset += (before.width + node.width) / 2 + (before.width || node.width ? NODE_GAP : LANE_GAP);
        node.offset = offset;
        const weight = node.width ? nodeWeight : 1;
        const block = {start : i, end : i + 1, weight, total : weight * (node.wanted - offset)};
        while (blocks.length && blocks.at(-1).total / blocks.at(-1).weight > block.total / block.weight) {
            const other = blocks.pop();
            block.start = other.start;
            block.weight += other.weight;
            block.total += other.total;
        }
        blocks.push(block);
    });
    for (const block of blocks)
        layer.slice(block.start, block.end)
            .forEach(node => node.x = block.total / block.weight + node.offset);
}

// A node lines up with the nodes next to it, and lanes give way.
function sweep(layers, side, mayReorder)
{
    for (const layer of layers) {
        for (const node of layer) {
            const solid = node.width && !mayReorder ? node[side].filter(other => other.width) : [];
            const guides = solid.length ? solid : node[side];
            node.wanted = guides.length ? sum(guides, other => other.x) / guides.length : node.x ?? 0;
        }
        if (mayReorder)
            layer.sort((a, b) => a.wanted - b.wanted);
        placeLayer(layer, mayReorder ? 1 : 1e6);
    }
}

function layOut(nodes, edges)
{
    const layers = assignLayers(nodes, edges), upwards = [...layers ].reverse();
    reserveLanes(layers, edges);
    nodes.forEach(node => node.x = 0);
    for (let i = 0; i < SWEEPS; i++) {
        sweep(layers, 'above', true);
        sweep(upwards, 'below', true);
    }
    sweep(upwards, 'below', false);
    sweep(layers, 'above', false);
    const all = layers.flat(), left = largest(all, node => node.width / 2 - node.x) + MARGIN;
    let y = MARGIN;
    for (const layer of layers) {
        const height = largest(layer, node => node.height);
        layer.forEach(node => Object.assign(node, {x : node.x + left, y, bottom : y + height}));
        y += height + LAYER_GAP;
    }
    return {width : largest(all, node => node.x + node.width / 2) + MARGIN, height : y - LAYER_GAP + MARGIN};
}

function edgePath({from, to, lane, arrival})
{
    let [x, y] = [ from.x, from.bottom ];
    let path = `M${x},${from.y + from.height}V${y}`;
    for (const stop of [...lane, {x : arrival, y : to.y - 5, bottom : to.y - 1}]) {
        const middle = (y + stop.y) / 2;
        path += `C${x},${middle} ${stop.x},${middle} ${stop.x},${stop.y}V${stop.bottom}`;
        [x, y] = [ stop.x, stop.bottom ];
    }
    return path;
}

// Edges meet their node side by side, in the order in which they come.
function spreadArrivals(edges)
{
    const origin = edge => (edge.lane.at(-1) ?? edge.from).x;
    for (const [node, own] of groupBy(edges, edge => edge.to)) {
        const step = Math.min(28, (node.width - 40) / own.length);
        own.sort((a, b) => origin(a) - origin(b));
        const nearest = own.findIndex(edge => Math.abs(origin(edge) - node.x) < 1);
        const middle = nearest >= 0 && own.length <= 3 ? nearest : (own.length - 1) / 2;
        own.forEach((edge, i) => edge.arrival = node.x + (i - middle) * step);
    }
}
