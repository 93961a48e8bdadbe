// The dataflow view: a node for each run of commands, and for state and scalar inputs.

const CHIP = {
    width : 34,
    height : 18,
    columns : 10
};
const NODE_HEIGHT = 58, MAX_DRAWN_EDGES = 20000;
const graph = {
    zoom : 1,
    nodes : [],
    edges : [],
    runNodes : []
};

function buildGraph()
{
    const edges = new Map(), sources = new Map(), sinks = new Map();
    let count = 0;
    const pill = (pills, key, properties) =>
        pills.get(key) ?? pills.set(key, {id : count++, ...properties}).get(key);
    function connect(from, to, object, size, isCarried)
    {
        const key = `${from.id} ${to.id}`;
        if (from === to || (edges.size >= MAX_DRAWN_EDGES && !edges.has(key)))
            return;
        const edge = edges.get(key) ?? edges.set(key, {from, to, isCarried, sizes : new Map()}).get(key);
        edge.sizes.set(object, size);
    }
    graph.runNodes = runs.map(members => ({id : count++, members, command : members[0]}));
    const written = groupBy(data.values, value => `${commands[value.writer].run} ${value.object}`);
    for (const edge of data.edges) {
        const reader = commands[edge.reader], to = graph.runNodes[reader.run], note = `object ${edge.object}`;
        const [first, last] = [ commands[edge.first_writer].run, commands[edge.last_writer].run ];
        if (edge.carried)
            connect(pill(sources, note, {name : 'previous frame', note, isState : true, command : reader}),
                    to, edge.object, edge.size, true);
        for (let run = first; run <= last && edges.size < MAX_DRAWN_EDGES; run++) {
            const from = graph.runNodes[run], values = written.get(`${run} ${edge.object}`) ?? [];
            // The readers in a run may take the same bytes or different ones, so only the writer's are known.
            values.size ??= Math.min(sum(values, value => value.size), data.objects[edge.object].size);
            const size = to.members.length > 1 || first < last ? values.size : edge.size;
            const sink = {name : 'next frame', note, isState : true, command : from.command};
            connect(from, edge.carried ? pill(sinks, note, sink) : to, edge.object, size, edge.carried);
        }
    }
    for (const command of launches)
        for (const {port} of command.arguments.filter(argument => argument.kind === 'input')) {
            const input = data.inputs[port], node = {name : input.name, note : portText(input), command};
            connect(pill(sources, port, node), graph.runNodes[command.run], 0, input.size, false);
        }
    graph.nodes = [...sources.values(), ...graph.runNodes, ...sinks.values() ];
    graph.edges = [...edges.values() ];
    if (edges.size >= MAX_DRAWN_EDGES)
        data.notes.push(
            `the graph shows its first ${MAX_DRAWN_EDGES} edges. A command's details list all of its own`);
}

function describeNode(node)
{
    const {members, command} = node;
    node.isPill = !members || command.port !== undefined;
    node.label = shorten(node.name ?? command.name, 34);
    if (node.isPill) {
        const loop = members && data.outputs[portOf(command).fed_back_from];
        node.lines =
            [ node.note ?? (loop ? `fed back from ${shorten(loop.name, 24)}` : portText(portOf(command))) ];
        return;
    }
    const isLaunch = command.op === 'launch', last = members.at(-1), weights = sum(members, x => x.weights);
    const number =
        command.launch === last.launch ? `#${command.launch}` : `#${command.launch}–${last.launch}`;
    const extent = isLaunch ? `${sizesText(command.global)} items` : bytesText(command.target.writes);
    const fold = `${node.isOpen ? '▾' : '▸'} ${members.length} ${isLaunch ? 'launches' : 'commands'}`;
    const time = data.timing && `${timeText(timeOf(members))} · ${shareText(timeOf(members))}`;
    // The launches of a run may read the same weights, but no more than its objects hold.
    const objects = new Set(command.arguments?.map(argument => argument.object));
    const held = sum([...objects ], object => data.objects[object]?.weights ?? 0);
    node.lines = [
        members.length > 1 ? fold : extent, isLaunch ? number : '',
        weights ? `weights ${bytesText(Math.min(weights, held || weights))}` : '', time || ''
    ];
}

function measureNode(node)
{
    describeNode(node);
    const [a, b = '', c = '', d = ''] = node.lines;
    const text = Math.max(node.label.length * 7.3, (a + b).length * 6.2 + 12, (c + d).length * 6.2 + 12);
    node.width = Math.max(node.isPill ? 120 : 200, Math.ceil(text) + 22);
    node.height = node.isPill ? 40 : c || d ? NODE_HEIGHT : NODE_HEIGHT - 15;
    if (node.isOpen) {
        node.width = Math.max(node.width, Math.min(node.members.length, CHIP.columns) * CHIP.width + 16);
        node.height = NODE_HEIGHT + Math.ceil(node.members.length / CHIP.columns) * CHIP.height + 8;
    }
}

function drawChips(node)
{
    const slowest = largest(node.members, command => command.seconds) || 1;
    return node.members.map((command, i) => {
        const x = 9 + i % CHIP.columns * CHIP.width,
              y = NODE_HEIGHT + 2 + Math.floor(i / CHIP.columns) * CHIP.height;
        const onclick = event => {
            event.stopPropagation();
            select(command);
        };
        const shade = 0.04 + 0.3 * command.seconds / slowest;
        return command.chip =
                   svg('g', {class : 'chip', onclick}, svg('title', {}, titleOf(command)), svg('rect', {
                           x,
                           y,
                           width : CHIP.width - 2,
                           height : CHIP.height - 2,
                           rx : 3,
                           'fill-opacity' : shade
                       }),
                       svg('text', {x : x + CHIP.width / 2 - 1, y : y + 11}, String(command.launch ?? i)));
    });
}

function drawFace(node, slowest)
{
    const {width, height, lines} = node, middle = {x : width / 2, 'text-anchor' : 'middle'};
    if (node.isPill)
        return [
            svg('rect', {class : 'box', width, height, rx : 20}),
            svg('text', {class : 'name', y : 17, ...middle}, node.label),
            svg('text', {y : 31, ...middle}, lines[0])
        ];
    const corner = i =>
        ({x : i % 2 ? width - 9 : 9, y : i < 2 ? 36 : 50, 'text-anchor' : i % 2 ? 'end' : 'start'});
    return [
        node.members.length > 1 && svg('rect', {class : 'box', x : 3, y : 3, width, height, rx : 6}),
        svg('rect', {class : 'box', width, height, rx : 6}),
        svg('path',
            {d : `M0,22V6q0,-6 6,-6H${width - 6}q6,0 6,6V22z`, style : {fill : colorOf(node.command)}}),
        svg('text', {class : 'name', x : 9, y : 15}, node.label),
        lines.map((line, i) => line && svg('text', corner(i), line)),
        data.timing && svg('rect', {
            class : 'heat',
            x : 5,
            y : height - 3.5,
            height : 2.5,
            width : (width - 10) * timeOf(node.members) / slowest
        }),
        node.isOpen && drawChips(node)
    ];
}

function activateNode(node)
{
    const isFold = node.members?.length > 1;
    if (isFold) {
        node.isOpen = !node.isOpen;
        drawGraph();
    }
    select(node.command, {keepsFolded : true});
    node.element.focus({preventScroll : true});
}

function drawNode(node, slowest)
{
    const title = node.members ? runTitle(node.members) : `${node.name}, ${node.note}`;
    const attributes = {
        class : `node${node.isPill ? ' pill' : ''}${node.isState ? ' state' : ''}`,
        transform : `translate(${node.x - node.width / 2},${node.y})`,
        role : 'button',
        tabindex : -1,
        onclick : () => activateNode(node),
        onkeydown :
            event => [' ', 'Enter'].includes(event.key) && (event.preventDefault(), activateNode(node))
    };
    const ring = {class : 'ring', x : -3, y : -3, width : node.width + 6, height : node.height + 6};
    node.element = svg('g', attributes, svg('title', {}, title), drawFace(node, slowest),
                       svg('rect', {...ring, rx : node.isPill ? 23 : 9}));
    if (node.members?.length > 1)
        node.element.setAttribute('aria-expanded', Boolean(node.isOpen));
    return node.element;
}

function drawEdges()
{
    spreadArrivals(graph.edges);
    const paths =
        graph.edges.map(edge => edge.element = svg(
                            'path', {class : edge.isCarried ? 'edge carried' : 'edge', d : edgePath(edge)}));
    const labels = [...groupBy(graph.edges, edge => edge.from) ].map(([ from, own ]) => {
        const size = largest(own, edge => sum([...edge.sizes.values() ], size => size));
        const onLeft = own.some(edge => (edge.lane[0]?.x ?? edge.arrival) > from.x + 5);
        const place = {
            class : 'edge-label',
            x : from.x + (onLeft ? -7 : 7),
            y : from.y + from.height + 16,
            'text-anchor' : onLeft ? 'end' : 'start'
        };
        return !from.isPill && size > 0 && svg('text', place, bytesText(size));
    });
    return [ paths, labels ];
}

function drawGraph()
{
    graph.nodes.forEach(measureNode);
    graph.size = layOut(graph.nodes, graph.edges);
    const slowest = largest(runs, timeOf) || 1;
    const arrow = svg('marker', {
        id : 'arrow',
        markerUnits : 'userSpaceOnUse',
        markerWidth : 8,
        markerHeight : 7,
        refX : 6,
        refY : 3.5,
        orient : 'auto'
    },
                      svg('path', {d : 'M0,0L7,3.5L0,7z'}));
    graph.element = svg('svg', {viewBox : `0 0 ${graph.size.width} ${graph.size.height}`}, arrow, drawEdges(),
                        graph.nodes.map(node => drawNode(node, slowest)));
    sizeGraph();
    const canvas = byId('canvas'), {scrollLeft, scrollTop} = canvas;
    replaceContent(canvas, graph.element);
    canvas.scrollTo(scrollLeft, scrollTop);
    markGraph();
}

function sizeGraph()
{
    fill(graph.element, {width : graph.size.width * graph.zoom, height : graph.size.height * graph.zoom}, []);
}

function zoomGraph(zoom)
{
    const canvas = byId('canvas'), middle = (canvas.scrollTop + canvas.clientHeight / 2) / graph.zoom;
    const across = (canvas.scrollLeft + canvas.clientWidth / 2) / canvas.scrollWidth;
    graph.zoom = Math.min(2.5, Math.max(0.05, zoom));
    sizeGraph();
    canvas.scrollTo(across * canvas.scrollWidth - canvas.clientWidth / 2,
                    middle * graph.zoom - canvas.clientHeight / 2);
}

function markGraph()
{
    const node = graph.runNodes[view.selected?.run], stop = node ?? graph.nodes[0];
    const touching = graph.edges.filter(edge => edge.from === node || edge.to === node);
    markOnly(graph.element, 'selected',
             [ node?.element, view.selected?.chip, ...touching.map(edge => edge.element) ]);
    markOnly(graph.element, 'match', view.matches.map(command => graph.runNodes[command.run].element));
    graph.element.classList.toggle('searching', view.matches.length > 0);
    graph.element.querySelector('[tabindex="0"]')?.setAttribute('tabindex', -1);
    stop?.element.setAttribute('tabindex', 0);
}

function revealInGraph(command, keepsFolded)
{
    const node = graph.runNodes[command.run], hasFocus = graph.element.contains(document.activeElement);
    if (node.members.length > 1 && !node.isOpen && !keepsFolded) {
        node.isOpen = true;
        drawGraph();
    }
    const target = node.isOpen ? command.chip : node.element;
    const box = target.getBoundingClientRect(), frame = byId('canvas').getBoundingClientRect();
    if (box.top < frame.top || box.bottom > frame.bottom || box.left < frame.left || box.right > frame.right)
        target.scrollIntoView({block : 'center', inline : 'center'});
    if (hasFocus)
        node.element.focus({preventScroll : true});
}

function startGraph()
{
    const canvas = byId('canvas');
    buildGraph();
    drawGraph();
    byId('zoom-in').onclick = () => zoomGraph(graph.zoom * 1.25);
    byId('zoom-out').onclick = () => zoomGraph(graph.zoom / 1.25);
    byId('zoom-fit').onclick = () => zoomGraph(
        Math.min(1, canvas.clientWidth / graph.size.width, canvas.clientHeight / graph.size.height));
    canvas.onpointermove = event =>
        event.buttons === 1 && event.target !== canvas && canvas.scrollBy(-event.movementX, -event.movementY);
    canvas.addEventListener('wheel', event => {
        if (event.ctrlKey) {
            event.preventDefault();
            zoomGraph(graph.zoom * Math.exp(-event.deltaY / 400));
        }
    }, {passive : false});
    if (commands.length)
        revealInGraph(commands[0], true);
}
