// The report's data, and what follows from it: names, shares of time, and runs of alike launches.

const data = JSON.parse(byId('data').textContent);
const commands = data.commands;
const HUES = [ 214, 168, 28, 268, 338, 96, 194, 48, 4, 240 ];
const MANY_NODES = 1000;

function portOf(command)
{
    return (command.op === 'write' ? data.inputs : data.outputs)[command.port];
}

commands.forEach((command, index) => {
    command.index = index;
    command.name = command.kernel ?? portOf(command)?.name ?? command.op;
    command.perFrame = (command.seconds ?? 0) / (command.phase === null ? 1 : data.phases);
});

const launches = commands.filter(command => command.op === 'launch');
const kernels = groupBy(launches, launch => launch.kernel);
const kernelHues = new Map([...kernels.keys() ].map((name, i) => [name, HUES[i % HUES.length]]));
const timeOf = members => sum(members, command => command.perFrame);
const totalTime = timeOf(commands);
const shareText = seconds => `${(100 * seconds / (totalTime || 1)).toFixed(1)}%`;
// A launch's variants for all phases count as one.
const launchCount = members => new Set(members.map(command => command.launch)).size;

function colorOf(command, lightness = 'var(--light)')
{
    return command.op === 'launch' ? `hsl(${kernelHues.get(command.kernel)} 48% ${lightness})`
                                   : `hsl(218 10% ${lightness})`;
}

function titleOf(command)
{
    const prefix = {launch : `#${command.launch} `, write : 'input ', read : 'output '}[command.op];
    return (prefix ?? '') + command.name;
}

function portText(port)
{
    const size = port.shape.length ? sizesText(port.shape) : bytesText(port.size);
    return port.type === 'unknown' ? size : `${port.type} · ${size}`;
}

const commandLink = command => link(titleOf(command), () => select(command));

function foldRuns(keyOf)
{
    const runs = [];
    let lastKey = null;
    for (const command of commands) {
        const key = command.port === undefined ? `${command.stage} ${keyOf(command)}` : null;
        if (key === null || key !== lastKey)
            runs.push([]);
        runs.at(-1).push(command);
        lastKey = key;
    }
    return runs;
}

// Alike is one kernel on the same objects. In a graph that would still be huge, it is one kernel.
function findRuns()
{
    const objectsOf = command =>
        (command.arguments ?? [ command.source, command.target ]).map(x => x?.object);
    const strict = foldRuns(command => `${objectsOf(command)} ${command.op} ${command.name}`);
    return strict.length <= MANY_NODES ? strict : foldRuns(command => `${command.op} ${command.name}`);
}

const runs = findRuns();
runs.forEach((members, run) => members.forEach(command => command.run = run));

function runTitle(members)
{
    const [first, last] = [ members[0], members.at(-1) ];
    return first.launch === last.launch ? titleOf(first) : `#${first.launch}–${last.launch} ${first.name}`;
}

function findCommands(query)
{
    const number = /^#?(\d+)$/.exec(query), text = query.toLowerCase();
    if (number)
        return launches.filter(launch => launch.launch === Number(number[1]));
    return query ? commands.filter(command => command.name.toLowerCase().includes(text)) : [];
}
