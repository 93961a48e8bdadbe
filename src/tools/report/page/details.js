// The side panel: the selected command, or else the model's summary.

const SCALAR_TYPES = new Map([
    [ 'char', Int8Array ], [ 'uchar', Uint8Array ], [ 'short', Int16Array ], [ 'ushort', Uint16Array ],
    [ 'int', Int32Array ], [ 'uint', Uint32Array ], [ 'long', BigInt64Array ], [ 'ulong', BigUint64Array ],
    [ 'float', Float32Array ], [ 'double', Float64Array ]
]);

function scalarText(hex, type = '')
{
    const bytes = Uint8Array.from(hex.match(/../g) ?? [], pair => parseInt(pair, 16));
    const Elements = SCALAR_TYPES.get(type.replace(/\d+$/, ''));
    const show = value => Elements === Float32Array ? Number(value.toPrecision(7)) : value;
    if (Elements && bytes.length % Elements.BYTES_PER_ELEMENT === 0)
        return `${type} ${Array.from(new Elements(bytes.buffer), show).join(', ')}`;
    if (bytes.length !== 4)
        return `bytes ${shorten(hex, 80)}`;
    const integer = new Int32Array(bytes.buffer)[0],
          real = Number(new Float32Array(bytes.buffer)[0].toPrecision(7));
    const guess = Math.abs(integer) < 2 ** 23 ? `${integer} as int` : `${real} as float`;
    return [ guess, html('span', {class : 'faint'}, ` · bytes ${hex}`) ];
}

function viewText({object, offset, size, image, type, reads, writes})
{
    const whole = data.objects[object];
    const parts = [
        `${whole.kind} ${object}${offset ? ` + ${offset}` : ''}`,
        image ? `${sizesText(image)} pixels` : bytesText(size), type !== 'unknown' && type,
        [ 'weights', 'state' ].find(role => whole[role] === whole.size)
    ];
    const use = [ reads && `reads ${bytesText(reads)}`, writes && `writes ${bytesText(writes)}` ];
    return [
        parts.filter(Boolean).join(' · '), html('p', {}, use.filter(Boolean).join(', ') || 'not touched')
    ];
}

function argumentText(argument, type)
{
    switch (argument.kind) {
    case 'view':
        return viewText(argument);
    case 'scalar':
        return scalarText(argument.bytes, type);
    case 'input':
        return `input ${data.inputs[argument.port].name}`;
    case 'local':
        return `${bytesText(argument.size)} of local memory`;
    case 'sampler':
        return `sampler ${argument.sampler.map(field => `0x${field.toString(16)}`).join(', ')}`;
    default:
        return 'NULL';
    }
}

function neighbours(title, pairs)
{
    const groups = [...groupBy(pairs, ([ command, edge ]) => `${command.run} ${edge.carried}`).values() ];
    const cellsOf = group => {
        const members = group.map(([ command ]) => command).sort((a, b) => a.index - b.index),
              edge = group[0][1];
        return [
            link(runTitle(members), () => select(members[0])),
            html('span', {class : 'faint'}, `object ${edge.object}${edge.carried ? ', across frames' : ''}`)
        ];
    };
    return groups.length > 0 && [ heading(title), table([ '*', '>' ], groups, cellsOf, 8) ];
}

function drawFlow({index})
{
    const writersOf = edge =>
        commands.slice(edge.first_writer, edge.last_writer + 1).map(writer => [writer, edge]);
    const outgoing = data.edges.filter(edge => edge.first_writer <= index && index <= edge.last_writer);
    return [
        neighbours('Reads from', data.edges.filter(edge => edge.reader === index).flatMap(writersOf)),
        neighbours('Read by', outgoing.map(edge => [commands[edge.reader], edge]))
    ];
}

function drawLaunch(launch)
{
    const parameters = parametersOf(launch);
    const cellsOf = ([
        i, argument
    ]) => [html('code', {style : {whiteSpace : 'nowrap'}}, shorten(parameters[i]?.name ?? `${i}`, 20)),
           argumentText(argument, parameters[i]?.type)];
    return [
        heading('Arguments'), table([ '', '' ], [...launch.arguments.entries() ], cellsOf),
        !launch.traced &&
            html('p', {}, 'This launch was not traced, so the bytes that it touches are estimates.'),
        heading(`Source · program ${launch.program}`),
        drawProgram(data.programs[launch.program], launch.kernel)
    ];
}

function drawCommand(command)
{
    const members = runs[command.run], port = portOf(command), isLaunch = command.op === 'launch';
    const place = `${members.indexOf(command) + 1} of ${members.length}`;
    return [
        html('button', {class : 'back', onclick : () => select(null)}, 'Summary'),
        html('h2', {}, isLaunch ? `Launch ${command.launch}` : titleOf(command)),
        isLaunch && html('code', {class : 'kernel'}, command.kernel), facts([
            [
                'Time',
                data.timing && `${timeText(command.seconds)} · ${shareText(command.perFrame)} of all commands`
            ],
            [
                'In its run',
                members.length > 1 && place + (data.timing ? `, together ${timeText(timeOf(members))}` : '')
            ],
            [ 'Global size', isLaunch && sizesText(command.global) ],
            [ 'Local size', isLaunch && (sizesText(command.local) || 'the driver chooses') ],
            [ 'Offset', command.offset?.some(Boolean) && command.offset.join(', ') ],
            [ 'Stage', data.stages > 1 && `${command.stage}` ],
            [ 'Phase', command.phase !== null && `${command.phase}` ], [ 'Port', port && portText(port) ],
            [ 'Fed back from', data.outputs[port?.fed_back_from]?.name ],
            [ 'Source', command.source && viewText(command.source) ],
            [ 'Target', command.target && viewText(command.target) ], [ 'Pattern', command.pattern ]
        ]),
        drawFlow(command), isLaunch && drawLaunch(command)
    ];
}

const targetText = target => [target.device, target.platform, target.driver].filter(Boolean).join(' · ');

function drawPorts(title, ports, op)
{
    const transfers = groupBy(commands.filter(command => command.op === op), command => command.port);
    const cellsOf = ([
        index, port
    ]) => [transfers.has(index) ? link(port.name, () => select(transfers.get(index)[0])) : port.name,
           portText(port) + (port.optional ? ', optional' : '') +
               (port.fed_back_from === null ? '' : ', fed back')];
    return ports.length > 0 && [ heading(title), table([ '*', '>' ], [...ports.entries() ], cellsOf, 12) ];
}

function drawSummary()
{
    const slowest = [...runs ].sort((a, b) => timeOf(b) - timeOf(a)).slice(0, 5);
    const cellsOf = members => [link(runTitle(members), () => select(members[0], {keepsFolded : true})),
                                timeText(timeOf(members)), shareText(timeOf(members))];
    return [
        html('h2', {}, 'Summary'), facts([
            [ 'App', data.app ], [ 'File', bytesText(data.file_size) ],
            [ 'Timed on', data.timing && targetText(data.timing) ],
            [
                'Binaries for',
                data.targets.map(target => html('div', {}, targetText(target) || 'an unnamed driver'))
            ],
            [ 'Programs', `${data.programs.length}` ], [ 'Objects', `${data.objects.length}` ],
            [ 'Stages', data.stages > 1 && `${data.stages}` ],
            [ 'Phases', data.phases > 1 && `${data.phases}` ]
        ].filter(([, value ]) => value?.length)),
        drawPorts('Inputs', data.inputs, 'write'), drawPorts('Outputs', data.outputs, 'read'),
        data.timing && [ heading('Slowest'), table([ '*', '>', '>' ], slowest, cellsOf) ], heading('Keys'),
        facts([
            [ '/', 'find; Enter goes to the next match' ], [ '← →', 'previous and next command' ],
            [ '↑ ↓', 'previous and next node' ], [ 'Enter', 'open or fold a run' ],
            [ 'Esc', 'back to this summary' ]
        ])
    ];
}

function drawDetails()
{
    const panel = byId('details'), hadFocus = panel.contains(document.activeElement);
    replaceContent(panel, view.selected ? drawCommand(view.selected) : drawSummary());
    panel.scrollTop = 0;
    const mark = panel.querySelector('mark');
    if (mark)
        mark.closest('pre').scrollTop = mark.offsetTop - 24;
    if (hadFocus)
        panel.querySelector('button')?.focus();
}
