// The header, the tabs, the selection and the keys.

const view = {
    selected : null,
    matches : [],
    tab : 'dataflow'
};
const TABS = {
    dataflow : null,
    time : drawTime,
    memory : drawMemory,
    sources : drawSources
};
const capitalized = text => text[0].toUpperCase() + text.slice(1);

function select(command, {keepsFolded = false} = {})
{
    view.selected = command ?? null;
    if (command && view.tab === 'dataflow')
        revealInGraph(command, keepsFolded);
    markGraph();
    markMemory();
    drawStrip();
    drawDetails();
}

function showTab(tab)
{
    view.tab = tab;
    for (const name of Object.keys(TABS)) {
        byId(name).hidden = name !== tab;
        byId(`tab-${name}`).setAttribute('aria-selected', name === tab);
    }
    if (!byId(tab).hasChildNodes())
        replaceContent(byId(tab), TABS[tab]());
    select(view.selected, {keepsFolded : true});
}

function drawHeader()
{
    const figures = [
        [ 'Frame', data.timing ? timeText(data.timing.frame_seconds) : 'not timed' ],
        [ 'Launches', launchCount(launches) ], [ 'Kernels', kernels.size ],
        ...Object.entries(data.memory).map(([ role, size ]) => [capitalized(role), bytesText(size)])
    ];
    document.title = `${data.name} · thneed report`;
    byId('name').textContent = data.name;
    byId('device').textContent = data.timing?.device ?? 'Not run on a device';
    replaceContent(byId('figures'), figures.map(([ name, value ]) => html('div', {}, html('dt', {}, name),
                                                                          html('dd', {}, value))));
    replaceContent(byId('notices'), data.notes.map(note => html('p', {}, capitalized(note))),
                   data.warnings.map(warning => html('p', {}, html('b', {}, 'Warning: '), warning)));
    replaceContent(
        byId('tabs'),
        Object.keys(TABS).map(
            name => html(
                'button',
                {id : `tab-${name}`, role : 'tab', 'aria-controls' : name, onclick : () => showTab(name)},
                capitalized(name))));
}

function search()
{
    const query = byId('search').value.trim();
    view.matches = findCommands(query);
    byId('found').textContent = query && counted(view.matches.length, 'match', 'matches');
    select(view.matches[0] ?? view.selected, {keepsFolded : view.matches.length !== 1});
}

function goToMatch(step)
{
    const count = view.matches.length, place = (view.matches.indexOf(view.selected) + step + count) % count;
    if (count) {
        byId('found').textContent = `${place + 1} of ${count}`;
        select(view.matches[place]);
    }
}

function moveSelection(key)
{
    const step = key === 'ArrowLeft' || key === 'ArrowUp' ? -1 : 1, current = view.selected;
    const byNode = key === 'ArrowUp' || key === 'ArrowDown';
    const next = !current ? commands[0]
                 : byNode ? runs[current.run + step]?.[0]
                          : commands[current.index + step];
    if (next)
        select(next, {keepsFolded : byNode});
}

function handleKey(event)
{
    const {key, target} = event, box = byId('search');
    if (event.ctrlKey || event.metaKey || event.altKey)
        return;
    if (target === box && key === 'Enter')
        goToMatch(event.shiftKey ? -1 : 1);
    else if (target !== box && key === '/')
        box.focus();
    else if (target !== box && key === 'Escape')
        select(null);
    else if (key.startsWith('Arrow') &&
             (target.closest('#dataflow, #strip') || (target === document.body && view.tab === 'dataflow')))
        moveSelection(key);
    else
        return;
    event.preventDefault();
}

function startTheme()
{
    const preference = matchMedia('(prefers-color-scheme: dark)');
    function setDark(isDark)
    {
        document.documentElement.classList.toggle('dark', isDark);
        drawStrip();
    }
    preference.onchange = () => setDark(preference.matches);
    byId('theme').onclick = () => setDark(!document.documentElement.classList.contains('dark'));
    setDark(preference.matches);
}

startTheme();
startGraph();
drawHeader();
startStrip();
showTab('dataflow');
byId('search').oninput = search;
document.onkeydown = handleKey;
