// Lifetimes: a row for each object, with the frame's commands across and the object's bytes down.

const percent = (part, whole) => `${100 * part / (whole || 1)}%`;
const lastUse = value =>
    value.carried_reader === null ? value.last_reader ?? value.writer : commands.length - 1;

// The parts that one run leaves for later commands are one value. What it uses up itself stays apart.
function mergeValues(values)
{
    const runOf = index => commands[index]?.run;
    const keyOf = value => runOf(value.last_reader) === runOf(value.writer) ? value : runOf(value.writer);
    return [...groupBy(values, keyOf).values() ].map(parts => {
        const start = parts.reduce((least, part) => Math.min(least, part.start), Infinity);
        const end = largest(parts, part => part.end),
              size = Math.min(end - start, sum(parts, part => part.size));
        const carriedUntil = largest(parts, part => (part.carried_reader ?? -1) + 1);
        return {start, end, size, first : parts[0].writer, last : largest(parts, lastUse), carriedUntil};
    });
}

function drawValue(value, object, height)
{
    const writer = commands[value.first],
          tall = Math.max(3, height * (value.end - value.start) / object.size);
    const band = {y : Math.min(height - tall, height * value.start / object.size), height : tall};
    const until = value.carriedUntil ? 'a later frame' : titleOf(commands[value.last]);
    const box = (first, count, attributes) =>
        svg('rect', {
            ...band,
            ...attributes,
            x : percent(first, commands.length),
            width : percent(count, commands.length),
            'data-run' : writer.run,
            onclick : () => select(writer)
        },
            svg('title', {},
                `${bytesText(value.size)} from ${runTitle(runs[writer.run])}, needed until ${until}`));
    return [
        value.carriedUntil > 0 && box(0, value.carriedUntil, {class : 'value carried'}),
        box(value.first, value.last - value.first + 1,
            {class : 'value', style : {fill : colorOf(writer, '52%')}})
    ];
}

function lifetimeCells({object, index, values})
{
    const height = Math.min(values.some(value => value.start > 0) ? 180 : 48, 12 + 6 * values.length);
    const role = [ 'weights', 'state', 'scratch' ].filter(name => object[name]).join(', ');
    const name = `${object.kind} ${index}`;
    return [
        values.length ? link(name, () => select(commands[values[0].first])) : name, role,
        bytesText(object.size), values.length,
        svg('svg', {height}, values.map(value => drawValue(value, object, height)))
    ];
}

function liveBytes(values)
{
    const changes = new Float64Array(commands.length + 1);
    for (const {first, last, size, carriedUntil} of values) {
        changes[first] += size;
        changes[last + 1] -= size;
        changes[0] += size;
        changes[Math.min(first, carriedUntil)] -= size;
    }
    let live = 0;
    return commands.map((_, i) => live += changes[i]);
}

function drawMemory()
{
    const valuesOf = groupBy(data.values, value => value.object);
    const rows = data.objects.map((object, index) =>
                                      ({object, index, values : mergeValues(valuesOf.get(index) ?? [])}));
    const written =
        rows.filter(row => row.values.length).sort((a, b) => a.values[0].first - b.values[0].first);
    const constant = rows.filter(row => !row.values.length).sort((a, b) => b.object.size - a.object.size);
    const live = liveBytes(written.flatMap(row => row.values)), peak = largest(live, size => size);
    const outline = live.map((size, i) => `V${1 - size / (peak || 1)}H${i + 1}`).join('');
    const titles = [ 'Object', 'Role', '>Size', '>Values', 'From the first command to the last' ];
    const chart =
        svg('svg', {height : 56, viewBox : `0 0 ${commands.length} 1`, preserveAspectRatio : 'none'},
            svg('path', {class : 'live', d : `M0,1${outline}V1z`}));
    const cellsOf = row =>
        row ? lifetimeCells(row) : [ 'All values', 'at their peak', bytesText(peak), '', chart ];
    return html(
        'div', {class : 'lifetime'}, html('h2', {}, 'Objects that the frame writes'),
        html('p', {}, 'Each box is a value, from its writer to its last reader, at its place in the object. ',
             'Outlined ones come from an earlier frame.'),
        table(titles, [ null, ...written ], cellsOf, 200), constant.length > 0 && [
            heading('Never written'),
            table([...titles.slice(0, 3), '' ], constant, row => [...lifetimeCells(row).slice(0, 3), ''], 8)
        ]);
}

function markMemory()
{
    markOnly(byId('memory'), 'selected',
             byId('memory').querySelectorAll(`[data-run="${view.selected?.run}"]`));
}
