// Programs and their sources, and what those tell of a kernel's parameters.

const MAX_COLORED_SIZE = 200000;
const COMMENTS = /\/\/.*|\/\*[^]*?(?:\*\/|$)/g;
const KEYWORDS = '(?:__)?(?:kernel|global|local|constant)|const|if|else|for|while|return|void';
const TOKENS = new RegExp(`(${COMMENTS.source})|#\\w+|\\b(?:${KEYWORDS})\\b`, 'g');

// Where the name of each function without a result is. Kernels that macros name are not found.
function findDefinitions(source, name)
{
    return [...source.matchAll(/\bvoid\s+(\w+)\s*\(/g) ]
        .filter(match => match[1] === name)
        .map(match =>
                 ({start : match.index + match[0].lastIndexOf(name), list : match.index + match[0].length}));
}

// Only when the source leaves no doubt, since the preprocessor has not run.
function parametersOf(launch)
{
    const program = data.programs[launch.program], name = nameInSource(program, launch.kernel);
    const lists = program.units.flatMap(
        ({source = ''}) => findDefinitions(source, name).map(({list}) => source.slice(list, list + 8000)));
    const list = lists.length === 1 && /^([^()#]*)\)/.exec(lists[0].replace(COMMENTS, ' '));
    const parameters = list ? list[1].split(',').map(text => text.trim()) : [];
    if (parameters.length !== launch.arguments.length || !parameters.every(text => /[\s*]\w+$/.test(text)))
        return [];
    return parameters.map(text => ({name : text.split(/[\s*]/).at(-1), type : text.split(/[\s*]+/).at(-2)}));
}

function colored(text)
{
    const parts = [];
    let done = 0;
    for (const match of text.length > MAX_COLORED_SIZE ? [] : text.matchAll(TOKENS)) {
        parts.push(text.slice(done, match.index),
                   html('span', {class : match[1] ? 'comment' : 'keyword'}, match[0]));
        done = match.index + match[0].length;
    }
    return [ parts, text.slice(done) ];
}

// OpenCV, for one, names its kernels with -D.
function nameInSource(program, kernel)
{
    const options = [ program, ...program.units ].map(part => part.options).join(' ');
    return [...options.matchAll(/-D\s*(\w+)=(\w+)/g) ].find(match => match[2] === kernel)?.[1] ?? kernel;
}

function drawSource(source, kernel)
{
    const start = findDefinitions(source, kernel)[0]?.start;
    const code = start === undefined ? colored(source) : [
        colored(source.slice(0, start)), html('mark', {}, kernel),
        colored(source.slice(start + kernel.length))
    ];
    const numbers = source.trimEnd().split('\n').map((_, i) => i + 1).join('\n');
    return html('pre', {tabindex : 0}, html('span', {class : 'lines', 'aria-hidden' : true}, numbers),
                html('code', {}, code));
}

function drawProgram(program, kernel)
{
    const options = text => text && html('p', {}, 'Options: ', html('code', {}, text));
    const drawUnit = unit => [options(unit.options),
                              unit.kind === 'source'
                                  ? drawSource(unit.source, nameInSource(program, kernel))
                                  : html('p', {},
                                         `${bytesText(unit.size)} of ${
                                             unit.kind === 'il' ? 'IL' : 'object code'}, without source.`)];
    return [
        program.units.map(drawUnit), options(program.options),
        !program.units.length && html('p', {}, 'The model holds only binaries of this program.')
    ];
}

function drawSources()
{
    const users = groupBy(launches, launch => launch.program);
    return data.programs.map((program, index) => {
        const own = users.get(index) ?? [], byKernel = [...groupBy(own, launch => launch.kernel).values() ];
        const names =
            byKernel.slice(0, 4).map(members => members[0].kernel).join(', ') + (byKernel[4] ? ', …' : '');
        const note = ` · program ${index} · ${counted(launchCount(own), 'launch', 'launches')}`;
        const entry = html('details', {},
                           html('summary', {}, html('b', {}, names), html('span', {class : 'faint'}, note)));
        const show = () =>
            entry.children.length === 1 &&
            fill(entry, {},
                 [ byKernel.map(members => [commandLink(members[0]), ' ']), drawProgram(program) ]);
        entry.ontoggle = show;
        if (data.programs.length === 1) {
            entry.open = true;
            show();
        }
        return entry;
    });
}
