// The views that only the server has: single objects, and questions about them.
import { drawChain } from './chain.js';
import { facts, h, later, section } from './dom.js';
import { spellCell, without } from './result.js';
import { ask, classLink, className, holderLink, href, objectLink, pager, switcher } from './source.js';
import { action } from './summary.js';
import { drawResult, drawTable } from './table.js';
import { humanBytes, humanCount, humanShare } from './units.js';

/**
 * @import { Result, Row, Table } from './result.js'
 * @import { Place } from './summary.js'
 */

/** What follows the class's name, such as a string's beginning, is set off. @param {Row} row @param {string} text */
function linkToObject({ data }, text) {
  if (!data.class || !text.startsWith(`${data.class} `)) return objectLink(data.id, className(text));
  return h('span', {}, objectLink(data.id, className(data.class)), h('span', 'name muted', text.slice(data.class.length)));
}

/** @param {Place} place */
export async function classView({ name, from, owners }) {
  const title = h('h1', {}, className(name));
  const header = h('div', 'tools', title, action('What would they free?', href('free', { class: name })),
    switcher([['Instances', href('class', { name }), !owners], ['Who holds them', href('class', { name, owners: 1 }), Boolean(owners)]]));
  if (owners) return [header, later(ask('path', { class: name, top: 5 }).then(({ data }) => drawTable(data.tree, { label: linkToObject })))];
  const { data } = await ask('instances', { class: name, from });
  title.append(h('span', 'remark', `${humanCount(data.count)} reachable`));
  if (data.format === 'hprof' && !/[*?[]/.test(name)) title.after(action('Statics', href('object', { id: name })));
  return [header, drawTable(data.instances, { label: linkToObject, pager: pager(data.count) })];
}

/** @param {Result} object */
function drawFields({ data }) {
  /** @param {Row} row @param {string} text */
  const label = (row, text) => h('span', {}, linkToObject(row, text), row.data.holder &&
    h('a', { class: 'quiet', href: href('free', { field: row.data.holder }) }, 'what would it free?'));
  return drawTable(data.fields, { label, pager: data.entries ? null : pager(data.field_count) });
}

/** @param {Place} place */
export async function objectView({ id, from, referrers }) {
  const object = await ask('show', { id, from, 'referrers-from': referrers }), { data } = object;
  const whyAlive = data.strength === 'unreachable' ? h('p', 'muted', 'Nothing keeps it alive.')
    : later(ask('path', { id: data.id }).then((path) => drawChain(path.data.path, path.data.held_by)));
  const entry = (/** @type {string} */ wanted) => object.entries.find(({ key }) => key === wanted);
  const value = entry('value')?.cell;
  return [
    h('div', 'tools', h('h1', {}, classLink(data.class), h('span', 'remark id', data.id)),
      data.retained !== null && [action('What does it retain?', href('free', { id: data.id })),
        action('Dominator tree', href('objects', { id: data.id }))]),
    facts([['retained', data.retained !== null && humanBytes(data.retained)], ['shallow', humanBytes(data.shallow)],
      ['strength', data.strength], ['dominator', data.dominator && objectLink(data.dominator)],
      ['held by', data.held_by && holderLink(data.held_by)], ['name', data.value === null && data.preview]]),
    value && value.value !== null && h('p', 'panel value', spellCell(value, 'number')),
    section('Path from the root', whyAlive),
    h('div', 'columns',
      h('div', {},
        data.entries && section(entry('entries')?.title ?? '', drawTable(data.entries, { label: linkToObject, pager: pager(data.entry_count) })),
        section(entry('fields')?.title ?? '', drawFields(object))),
      section(`Referrers (${humanCount(data.referrer_count)})`,
        drawTable(data.referrers, { label: linkToObject, pager: pager(data.referrer_count, 'referrers') }))),
  ];
}

/** A form of one field, whose text goes into the URL. @param {string} view @param {string} name @param {HTMLInputElement | HTMLTextAreaElement} input @param {string} verb */
function questionForm(view, name, input, verb) {
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    location.hash = href(view, { [name]: input.value.trim() });
  };
  return h('form', { class: 'question', onsubmit }, input, h('button', { class: 'button primary', title: input instanceof HTMLTextAreaElement && 'Ctrl+Enter' }, verb));
}

/** @param {Result} freed */
function drawFreed(freed) {
  const { bytes, share, objects } = freed.data, fields = /** @type {Table} */ (freed.data.fields).rows;
  return h('div', {},
    h('p', 'verdict', h('strong', {}, humanBytes(bytes)), ` in ${humanCount(objects)} objects, ${humanShare(share)} of the reachable heap.`),
    fields.length > 0 && h('p', 'parts', h('span', 'muted', 'Freed by clearing, in every object,'),
      fields.slice(0, 50).map(({ cells }) => holderLink(cells[0].value)), fields.length > 50 && '…'),
    drawResult(without(freed, 'fields', 'bytes', 'share', 'objects')));
}

/** @param {Result} report */
function drawSuspectHolders({ data }) {
  const held = /** @type {Table} */ (data.suspects).rows.filter((row) => row.data.held_by);
  return held.length > 0 && h('p', 'parts', h('span', 'muted', 'Try a suspect:'), held.map((row) => holderLink(row.data.held_by, className(row.brief.held_by))));
}

/** @param {Place} place */
export async function freeView({ field, id, class: name }) {
  const input = h('input', { value: field, required: true, placeholder: 'A field, such as Cache.entries', 'aria-label': 'Field', spellcheck: 'false' });
  return [
    h('h1', {}, h('span', {}, 'What would ', id ? objectLink(id) : name ? ['all ', classLink(name)] : 'this field', ' free?')),
    !id && !name && questionForm('free', 'field', input, 'Ask'),
    later(field || id || name ? ask('retained', { field, id, class: name }).then(drawFreed) : ask('report').then(drawSuspectHolders)),
  ];
}

const SQL_EXAMPLES = [
  ['Largest objects', 'SELECT id, class, retained FROM objects ORDER BY retained DESC LIMIT 20'],
  ['Longest strings', 'SELECT id, length, substr(text, 1, 100) AS text FROM strings ORDER BY length DESC LIMIT 20'],
  ['Roots by kind', 'SELECT kind, count(*) AS roots FROM roots GROUP BY kind ORDER BY roots DESC'],
];

const SQL_TABLES = {
  objects: 'id, class, shallow, retained, dominator, distance, strength, parent',
  refs: 'source, target, field, holder, weak',
  classes: 'name, count, shallow, retained, package',
  roots: 'id, kind, thread, frame',
  strings: 'id, text, length, retained',
  'entries(id)': 'position, key, value',
};

/** A column has no type, but a text that is spelled as an id is one. @param {Result} result */
function drawAnswer({ data, warnings }) {
  const table = /** @type {Table} */ (data.rows);
  const isId = (/** @type {any} */ value) => value === null || /^(0x[0-9a-f]+|@\d+|root)$/.test(value);
  const headings = table.headings.map((heading, at) =>
    table.rows.every(({ cells }) => isId(cells[at].value)) && table.rows.some(({ cells }) => cells[at].value) ? { ...heading, type: 'id' } : heading);
  return h('div', {}, warnings.map((warning) => h('p', 'notice', warning)), drawTable({ ...table, headings }));
}

/** @param {Place} place */
export async function sqlView({ query }) {
  const editor = h('textarea', { rows: 4, required: true, spellcheck: 'false', 'aria-label': 'SQL', placeholder: SQL_EXAMPLES[0][1] });
  editor.defaultValue = query ?? '';
  editor.addEventListener('keydown', (event) => {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) editor.form?.requestSubmit();
  });
  return [
    h('div', 'tools', h('h1', {}, 'SQL'), SQL_EXAMPLES.map(([label, example]) => action(label, href('sql', { query: example })))),
    questionForm('sql', 'query', editor, 'Run'),
    query && later(ask('sql', { query }).then(drawAnswer)),
    section('Tables', h('dl', 'schema', Object.entries(SQL_TABLES).flatMap(([table, columns]) =>
      [h('dt', 'name', table), h('dd', 'name muted', columns)]))),
  ];
}
