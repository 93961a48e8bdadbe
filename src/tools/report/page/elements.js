// Building the page. Strings only ever become text nodes, so no name or source is parsed as markup.

const byId = id => document.getElementById(id);

function fill(node, attributes, children)
{
    for (const [key, value] of Object.entries(attributes)) {
        if (key.startsWith('on'))
            node.addEventListener(key.slice(2), value);
        else if (key === 'style')
            Object.assign(node.style, value);
        else
            node.setAttribute(key, value);
    }
    for (const child of children.flat(Infinity))
        if (child || child === 0)
            node.append(child);
    return node;
}

function html(tag, attributes = {}, ...children)
{
    return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children)
{
    return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

function replaceContent(node, ...children)
{
    node.replaceChildren();
    fill(node, {}, children);
}

function markOnly(root, name, nodes)
{
    root.querySelectorAll(`.${name}`).forEach(node => node.classList.remove(name));
    nodes.forEach(node => node?.classList.add(name));
}

const link = (text, onclick) => html('button', {class : 'link', title : text, onclick}, text);
const heading = text => html('h3', {}, text);

function facts(pairs)
{
    const given = pairs.filter(([, value ]) => value);
    return html('dl', {class : 'facts'},
                given.map(([ name, value ]) => [html('dt', {}, name), html('dd', {}, value)]));
}

// Rows are made a page at a time. A title that starts with > heads numbers, and one with * long names.
function table(titles, items, cellsOf, pageSize = 50)
{
    const style = column => ({class : {'>' : 'number', '*' : 'names'}[titles[column][0]] ?? ''});
    const body = html('tbody'), more = html('button', {class : 'more', onclick : addPage});
    function addPage()
    {
        for (const item of items.slice(body.rows.length, body.rows.length + pageSize))
            body.append(html('tr', {}, cellsOf(item).map((cell, i) => html('td', style(i), cell))));
        more.hidden = body.rows.length === items.length;
        more.textContent = `Show more (${items.length - body.rows.length} left)`;
    }
    addPage();
    const head = titles.map((title, i) => html('th', style(i), title.replace(/^[>*]/, '')));
    const hasHead = titles.some(title => title.length > 1);
    return [ html('table', {}, hasHead && html('thead', {}, html('tr', {}, head)), body), more ];
}

function scaled(value, units)
{
    let unit = 0;
    for (; value >= 999.5 && unit < units.length - 1; unit++)
        value /= 1000;
    return `${Number(value.toPrecision(3))} ${units[unit]}`;
}

const bytesText = size => scaled(size, [ 'bytes', 'KB', 'MB', 'GB', 'TB' ]);
const timeText = seconds => scaled(seconds * 1e6, [ 'µs', 'ms', 's' ]);
const sizesText = sizes => sizes.join(' × ');
const counted = (count, noun, nouns = `${noun}s`) => `${count} ${count === 1 ? noun : nouns}`;
const sum = (items, amount) => items.reduce((total, item) => total + amount(item), 0);
const largest = (items, amount) => items.reduce((most, item) => Math.max(most, amount(item)), 0);

// Generated names tend to differ at their ends.
function shorten(text, limit)
{
    return text.length <= limit ? text : `${text.slice(0, limit - 9)}…${text.slice(-8)}`;
}

function groupBy(items, keyOf)
{
    const groups = new Map();
    for (const item of items) {
        const key = keyOf(item);
        if (!groups.has(key))
            groups.set(key, []);
        groups.get(key).push(item);
    }
    return groups;
}
