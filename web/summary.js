// The views that both a file and the server have.
import { drawChain } from './chain.js';
import { facts, h, later, section } from './dom.js';
import { drawIcicle } from './icicle.js';
import { descendants, markGrowth, multitude, nodeAt, readMap } from './merged.js';
import { isBlank, isBlock, spellCell, withEntries, without } from './result.js';
import { ask, classLink, className, embedded, here, holderLink, href, live, objectLink, switcher } from './source.js';
import { drawResult, drawTable, labelFor } from './table.js';
import { drawTree } from './tree.js';
import { humanBytes, humanCount, humanFigure, humanShare, withoutPackage } from './units.js';

/**
 * @import { MapNode } from './merged.js'
 * @import { Result, Row, Table, Values } from './result.js'
 * @import { Branch, Brood } from './tree.js'
 * @typedef {Record<string, string>} Place the query in a view's URL
 */

const LEVELS_IN_OVERVIEW = 20, ALL_LEVELS = 48, ALL_ROWS = 100000, GROWN_IN_VERDICT = 3;

/** @type {MapNode | undefined} */
let mapRoot;

async function wholeMap() {
  if (mapRoot) return mapRoot;
  mapRoot = readMap(embedded?.data.map ?? (await ask('map')).data.tree);
  if (embedded?.data.old_map) markGrowth(mapRoot, readMap(embedded.data.old_map));
  return mapRoot;
}

/** The server has finer detail for each node on the way. @param {string} address */
async function zoomTo(address) {
  const root = await wholeMap();
  let node = nodeAt(root, address);
  for (let refined; live && node !== refined; node = nodeAt(root, address)) {
    refined = node;
    const { data, children } = readMap((await ask('map', { at: node.address })).data.tree, node.address);
    Object.assign(node, { data, children: children.map((child) => Object.assign(child, { parent: node })) });
  }
  return node;
}

/** @param {string} label @param {string} target */
export function action(label, target) {
  return h('a', { class: 'button', href: target }, label);
}

/** A result of several long tables, with a switch between them. @param {Result} result @param {string} key */
function oneTableAtATime(result, key) {
  const tables = result.entries.filter(({ title, cell }) => title && isBlock(cell));
  const chosen = tables.find((entry) => entry.key === key) ?? tables[0];
  const tools = switcher(tables.map((entry) =>
    [withoutAside(entry.title ?? ''), href(here().view, { table: entry.key }), entry === chosen]));
  const title = chosen?.title ?? '';
  return [drawResult(withEntries(result, result.entries.filter((entry) => !tables.includes(entry)))),
    chosen && section('', drawTable(chosen.cell.value, { tools, label: labelFor(chosen.key) }),
      title !== withoutAside(title) && h('p', 'muted', title))];
}

/** @param {string} title */
function withoutAside(title) {
  return title.replace(/ \(.*/, '');
}

/** @param {number} bytes */
function drawChange(bytes) {
  return h('span', bytes > 0 ? 'grew' : bytes < 0 ? 'shrank' : '', humanFigure(bytes, 'bytes-change'));
}

/** @param {Values} totals */
function drawTotals(totals) {
  const kinds = ['strong', 'soft', 'weak', 'unreachable'].filter((kind) => totals[kind]);
  return h('div', 'totals',
    h('h1', {}, humanBytes(totals.bytes), h('span', 'muted', ` in ${humanCount(totals.objects)} objects`)),
    h('ul', 'legend', kinds.map((kind) => h('li', kind, `${humanBytes(totals[kind])} `, h('span', 'muted', kind)))),
    h('div', 'strengths', kinds.map((kind) => h('span', { class: kind, style: { 'flex-grow': totals[kind] } }))));
}

/** @param {Row} row @param {MapNode[]} nodes */
function drawSuspect({ cells, data }, nodes) {
  const inMap = nodes.find((node) => node.data.id === data.id) ?? nodes.find((node) => node.data.class === data.class);
  const rowsOf = (/** @type {Table} */ table) => table.rows.slice(0, 3);
  const [, holder, rest] = /^(.*?)((?: and others)? holds? \d.*)$/s.exec(cells[0].value) ?? [];
  return h('article', 'panel suspect',
    h('div', 'size', h('strong', {}, humanShare(data.share)), h('span', 'muted', humanBytes(data.retained))),
    h('div', 'story',
      h('div', 'tools', h('h3', {}, data.held_by && rest ? [h('code', { title: data.held_by }, holder), rest] : cells[0].value),
        live && action('Inspect', href('object', { id: data.id })),
        live && data.held_by && action('What would it free?', href('free', { field: data.held_by })),
        inMap && action('Show in map', href('map', { at: inMap.address }))),
      data.note && h('p', 'muted', data.note),
      drawChain(data.path, data.held_by),
      h('p', 'parts', h('span', 'muted', 'Made of'), rowsOf(data.made_of).map(({ data: part, brief }) =>
        h('span', {}, classLink(part.name, brief.name),
          h('span', 'muted', ` ×${humanCount(part.count)} · ${humanBytes(part.shallow)}`)))),
      data.also_held_by.rows.length > 0 && h('p', 'parts', h('span', 'muted', 'Also held by'),
        rowsOf(data.also_held_by).map((other) => holderLink(other.data.holder, other.brief.holder)))));
}

export async function overviewView() {
  const [report, root] = await Promise.all([ask('report'), wholeMap()]);
  const { totals, suspects, deepest } = report.data, nodes = descendants(root);
  const failed = report.entries.find(({ key, cell }) => key === 'out_of_memory' && !isBlank(cell));
  const [far] = deepest.rows;
  return [
    report.warnings.map((warning) => h('p', 'notice', warning)),
    failed && h('p', 'notice', spellCell(failed.cell, 'text')),
    drawTotals(totals.rows[0].data),
    section('Suspects', suspects.rows.map((/** @type {Row} */ row) => drawSuspect(row, nodes)),
      suspects.footer && h('p', 'muted', suspects.footer)),
    section('', drawIcicle(root, LEVELS_IN_OVERVIEW, h('h2', {}, 'Where the memory is'))),
    far && section(`Deepest object, ${humanCount(far.data.distance)} references from the root`, drawChain(far.data.path)),
    section('', drawResult(without(report, 'totals', 'out_of_memory', 'suspects', 'deepest', 'classes'))),
  ].flat();
}

/** @param {Place} place */
export async function diffView({ table }) {
  const diff = await ask('diff'), totals = diff.data.totals.rows[0].data;
  const grown = /** @type {Table} */ (diff.data.grown).rows.filter(({ data }, at) =>
    at < GROWN_IN_VERDICT && data.retained_delta > Math.abs(totals.bytes_delta) / 20);
  return [
    ...diff.warnings.map((warning) => h('p', 'notice', warning)),
    h('h1', {}, drawChange(totals.bytes_delta),
      h('span', 'muted', ` from ${humanBytes(totals.old_bytes)} to ${humanBytes(totals.new_bytes)}`)),
    ...grown.map(({ data }) => h('p', 'verdict', className(data.held_by), ' holds ', drawChange(data.retained_delta),
      data.old ? `, ${humanBytes(data.new)} in all.` : ', all of it new.')),
    diff.data.map && diff.data.old_map && section('', drawIcicle(await wholeMap(), LEVELS_IN_OVERVIEW, h('h2', {}, 'Where it grew',
      h('span', 'remark', 'Widths are the new sizes. ', h('span', 'grew', 'Red'), ' grew, ', h('span', 'shrank', 'green'), ' shrank.')))),
    ...oneTableAtATime(without(diff, 'totals'), table),
  ];
}

/** @param {Place} place */
export async function mapView({ at = '' }) {
  const top = await zoomTo(at), { data, growth } = top;
  return [
    h('div', 'tools', h('h1', {}, top.parent ? className(data.class) : top.name),
      live && top.parent && [action(data.count > 1 ? 'Inspect the largest' : 'Inspect', href('object', { id: data.id })),
        !data.class.startsWith('class ') && action('All instances', href('class', { name: data.class }))]),
    top.parent && facts([['retained', humanBytes(data.retained)], ['growth', growth != null && humanFigure(growth, 'bytes-change')],
      ['shallow', humanBytes(data.shallow)], ['objects', humanCount(data.count)],
      ['longest chain', data.repeat > 1 && humanCount(data.repeat)], [data.count > 1 ? 'largest' : 'id', data.id && objectLink(data.id)]]),
    drawIcicle(top, ALL_LEVELS,
      h('p', 'muted', 'A box is as wide as the memory that it keeps alive. Click one to zoom in, or the top one to zoom out.')),
    top.children.length > 0 && section('', await drawTree((from) => mergedChildren(top, from), data.retained, 0)),
  ];
}

/** @param {MapNode} node @returns {Branch} */
function mergedBranch(node) {
  const { data, growth } = node;
  return {
    retained: data.retained,
    shallow: data.shallow,
    label: [objectLink(data.id, className(data.cycle ?? data.class)), h('span', 'remark', multitude(data)),
      growth ? h('span', 'remark', drawChange(growth)) : null,
      h('a', { class: 'quiet', href: href('map', { at: node.address }) }, 'map')],
    children: node.children.length || (live && data.cut) ? (from) => mergedChildren(node, from) : null,
  };
}

/** @param {MapNode} node @param {number} from @returns {Promise<Brood>} */
async function mergedChildren(node, from) {
  if (!live) return { branches: node.children.map(mergedBranch), rest: 0 };
  const page = readMap((await ask('merged', { at: node.address, from })).data.tree, node.address, from);
  return { branches: page.children.map(mergedBranch), rest: page.data.cut };
}

/** @param {Values} data a row of `tree` @returns {Branch} */
function objectBranch(data) {
  return {
    retained: data.retained,
    shallow: data.shallow,
    label: [objectLink(data.id, className(data.class)), h('span', 'remark id', data.id), h('span', 'remark', data.preview),
      data.cut > 0 && h('a', { class: 'quiet', href: href('objects', { id: data.id }) }, 'from here')],
    children: data.cut ? (from) => objectChildren(data.id, from) : null,
  };
}

/** @param {string | undefined} id none for the root @param {number} from @returns {Promise<Brood>} */
async function objectChildren(id, from) {
  const { data } = await ask('tree', { id, from, depth: id ? 2 : 1 });
  const rows = /** @type {Table} */ (data.tree).rows.filter((row) => !row.aside);
  const rest = id ? rows.shift()?.data.cut : data.cut;
  return { branches: rows.map((row) => objectBranch(row.data)), rest };
}

/** @param {boolean} merged */
function treeHeader(merged) {
  return h('div', 'tools', h('h1', {}, 'Dominator tree'), live &&
    switcher([['By class', href('tree'), merged], ['By object', href('objects'), !merged]]));
}

export async function treeView() {
  const root = await wholeMap();
  return [treeHeader(true), await drawTree((from) => mergedChildren(root, from), root.data.retained),
    !live && h('p', 'muted', 'This file has the largest nodes only; heaphound serve has them all.')];
}

/** @param {Place} place */
export async function objectTreeView({ id }) {
  if (!id) return [treeHeader(false), await drawTree((from) => objectChildren(undefined, from), (await wholeMap()).data.retained)];
  const top = objectBranch((await ask('tree', { id, depth: 1 })).data.tree.rows[0].data);
  return [treeHeader(false), await drawTree(async () => ({ branches: [top], rest: 0 }), top.retained)];
}

/** @param {Place} place */
export async function classesView({ by = 'class' }) {
  const result = await ask('classes', { by, top: ALL_ROWS });
  /** @param {Row} row @param {string} text */
  const groupLabel = ({ data }, text) => by === 'loader' ? objectLink(data.id, className(text)) : className(text);
  const tools = [h('h1', {}, 'Classes'), live &&
    switcher(['class', 'package', 'loader'].map((kind) => [`By ${kind}`, href('classes', { by: kind }), kind === by]))];
  return [drawTable(result.data.classes, { tools, label: by === 'class' ? labelFor('classes') : groupLabel }),
    drawResult(without(result, 'classes'))];
}

/** @param {Row} thread */
function drawStack({ data }) {
  const frames = /** @type {Table} */ (data.frames);
  if (!frames.rows.length) return h('p', 'muted', 'No frames.');
  return h('ol', 'stack', frames.rows.map(({ data: frame }) => h('li', {},
    h('span', 'figure', frame.retained ? humanBytes(frame.retained) : ''),
    h('span', {}, className(frame.class ? `${frame.class}.${frame.method}` : frame.method),
      frame.file && h('span', 'remark', frame.line ? `${frame.file}:${frame.line}` : frame.file),
      /** @type {Table} */ (frame.locals).rows.map(({ data: local }) => h('span', { class: 'local', title: `${local.id} retains ${humanBytes(local.retained)}` },
        objectLink(local.id, withoutPackage(local.class))))))), frames.footer && h('li', 'muted', frames.footer));
}

export async function threadsView() {
  const threads = /** @type {Table} */ ((await ask('threads', { top: 1000 })).data.threads);
  const headings = [['id', 'id'], ['retained', 'bytes'], ['frames', 'count'], ['thread', 'text'], ['running', 'text']]
    .map(([title, type]) => ({ key: title, title, type }));
  const rows = threads.rows.map((row) => {
    const { id, retained, frames, name, virtual, out_of_memory: failed } = row.data, top = frames.rows[0]?.data;
    const label = `${name}${virtual ? ' (virtual)' : ''}${failed ? ' (threw OutOfMemoryError)' : ''}`;
    const running = top ? [top.class, top.method].filter(Boolean).join('.') : null;
    return { ...row, cells: [id, retained, frames.rows.length, label, running].map((value) => ({ value })) };
  });
  return [drawTable({ ...threads, layout: 'rows', headings, rows },
    { tools: h('h1', {}, 'Threads'), details: drawStack, label: (_, text) => className(text) })];
}

/** The first sentence is the verdict, and any others are footnotes. @param {Result} waste @param {string} table */
function drawWaste(waste, table) {
  const totals = waste.data.totals.rows[0].data;
  const [verdict, ...notes] = waste.entries.filter(({ title, cell }) => title === '' && !isBlock(cell)).map(({ cell }) => spellCell(cell, 'text'));
  const tables = waste.entries.filter(({ title, cell }) => title && isBlock(cell));
  return h('div', {}, h('p', 'verdict', verdict, [...new Set(notes)].map((note) => h('small', 'remark', note))),
    facts(tables.map(({ key, title }) => [withoutAside(title ?? '').toLowerCase(), totals[key ?? ''] > 0 && humanBytes(totals[key ?? ''])])),
    oneTableAtATime(withEntries(waste, tables), table));
}

/** @param {Place} place */
export async function wasteView({ table }) {
  return [h('h1', {}, 'Waste'), later(ask('waste', { top: 200 }).then((waste) => drawWaste(waste, table)))];
}
