// Time: the strip with a bar for each command, and the tables.

const slowestTime = largest(commands, command => command.seconds);

function drawStrip()
{
    const canvas = byId('bars'), context = canvas.getContext('2d'), theme = getComputedStyle(canvas);
    const width = canvas.width = canvas.clientWidth * devicePixelRatio;
    const height = canvas.height = canvas.clientHeight * devicePixelRatio;
    const step = width / commands.length, matches = new Set(view.matches);
    const barWidth = Math.max(1, step > 4 ? step - devicePixelRatio : step);
    for (const command of commands) {
        const bar = Math.max(devicePixelRatio,
                             height * (slowestTime ? Math.sqrt(command.seconds / slowestTime) : 0.4));
        context.globalAlpha = matches.size && !matches.has(command) ? 0.2 : 1;
        context.fillStyle = colorOf(command, '52%');
        context.fillRect(Math.floor(command.index * step), height - bar, Math.ceil(barWidth), bar);
    }
    if (view.selected) {
        context.globalAlpha = 1;
        context.strokeStyle = theme.color;
        context.lineWidth = devicePixelRatio;
        context.strokeRect(view.selected.index * step, 0.5, barWidth, height - 1);
        fill(canvas, {'aria-valuenow' : view.selected.index, 'aria-valuetext' : titleOf(view.selected)}, []);
    }
}

function startStrip()
{
    const canvas = byId('bars'), scale = byId('scale');
    const commandAt = event => commands[Math.floor(event.offsetX / canvas.clientWidth * commands.length)];
    const legend = data.timing
                       ? `Device time of each command, in the frame's order, on a square-root scale up to ${
                             timeText(slowestTime)}`
                       : `The frame's commands in order, without times`;
    const describe = command => scale.textContent =
        command ? titleOf(command) + (data.timing ? ` · ${timeText(command.seconds)}` : '') : legend;
    canvas.setAttribute('aria-valuemax', commands.length - 1);
    canvas.onclick = event => select(commandAt(event));
    canvas.onpointermove = event => describe(commandAt(event));
    canvas.onpointerleave = () => void describe(null);
    describe(null);
    new ResizeObserver(drawStrip).observe(canvas);
}

function timeCells(members, most)
{
    const seconds = timeOf(members);
    const style = {width : `${100 * seconds / (most || 1)}%`, background : colorOf(members[0], '52%')};
    return [ timeText(seconds), shareText(seconds), html('div', {class : 'meter'}, html('div', {style})) ];
}

function timeTable(title, groups, nameOf)
{
    const sorted = [...groups ].sort((a, b) => timeOf(b) - timeOf(a)), most = timeOf(sorted[0] ?? []);
    const cellsOf =
        members => [link(nameOf(members), () => select(members[0])),
                    members[0].op === 'launch' && launchCount(members), ...timeCells(members, most)];
    return table([ `*${title}`, '>Launches', '>Time in a frame', '>Share', '' ], sorted, cellsOf, 15);
}

function drawTime()
{
    if (!data.timing)
        return html('p', {}, 'The model did not run, so there are no times.');
    const {frames, inputs, frame_seconds, busy_seconds} = data.timing;
    return [
        html('h2', {}, 'By kernel'),
        html('p', {},
             `Medians of ${counted(frames, 'frame')}, with ${inputs} as input. The device was busy for `,
             `${timeText(busy_seconds)} of a frame's ${timeText(frame_seconds)}.`),
        timeTable('Kernel', kernels.values(), members => members[0].kernel),
        runs.length < commands.length &&
            [ html('h2', {}, 'By run of alike launches'), timeTable('Run', runs, runTitle) ],
        html('h2', {}, 'By command'), timeTable('Command', commands.map(command => [command]), runTitle)
    ];
}
