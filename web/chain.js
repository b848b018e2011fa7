// A path from the root, drawn as a chain of objects and the fields between them.
import { button, fill, h } from './dom.js';
import { holderLink, objectLink } from './source.js';
import { humanCount } from './units.js';

/** @import { Row, Table } from './result.js' */

/** Of a long chain, these many links show at each end until the rest is asked for. */
const CHAIN_ENDS = 6;

/** Where a JavaScript class is declared, which is the same for all its objects. */
const SCRIPT_LINE = /^[^\s"]+:\d+$/;

/** @param {Row} row the last of a path is an aside */
function drawObject({ aside, data, brief }) {
  const object = objectLink(data.id);
  object.className = aside ? 'object end' : 'object';
  object.title = [data.class, data.id, data.preview].filter(Boolean).join(' ');
  const tellsMore = data.preview && data.preview !== brief.class && !SCRIPT_LINE.test(data.preview);
  return fill(object, brief.class, tellsMore && h('span', 'muted', ` ${data.preview}`));
}

/** @param {Row} row @param {string | null} holder if this step is the one to fix */
function drawStep(row, holder) {
  if (row.aside) return h('span', 'step', drawObject(row));
  const { key, field, frame } = row.data;
  const label = key ? `[${key}]` : field !== row.brief.class && row.brief.field;
  return h('span', 'step', drawObject(row), h('span', { class: holder ? 'link holder' : 'link', title: frame ?? field },
    holder ? holderLink(holder, label) : label && h('span', {}, label)));
}

/** The way through a collection's own objects is one link, until it is clicked. @param {Row[]} rows */
function drawInsides(rows) {
  const key = rows[0].data.key ?? rows.findLast(({ data }) => data.preview?.startsWith('key '))?.data.preview.slice('key '.length);
  const onclick = () => fill(item, rows.map((row) => drawStep(row, null))).querySelector('a')?.focus();
  const title = `Show the way through ${rows.slice(1).map(({ brief }) => brief.class).join(', ')}`;
  const item = h('li', {}, h('span', 'step', drawObject(rows[0]), h('span', 'link', h('button', { onclick, title }, `[${key ?? '…'}]`))));
  return item;
}

/** @param {Table} path @param {string | null} holder which is marked */
export function drawChain({ rows, footer }, holder = null) {
  const marked = rows.findLast(({ data: { field } }) =>
    holder && field && (holder === field || holder.endsWith(`.${field}`) || holder === `static ${field}`));
  /** @type {HTMLElement[]} */
  const links = [];
  for (let at = 0; at < rows.length;) {
    const { cycle, repeat } = rows[at].data;
    let insides = 0;
    while (rows[at + insides]?.data.inside && rows[at + insides] !== marked) insides++;
    const run = rows.slice(at, at += insides || cycle || 1);
    const steps = () => run.map((row) => drawStep(row, row === marked ? holder : null));
    if (insides > 1) links.push(drawInsides(run));
    else links.push(repeat > 1 ? h('li', 'repeated', steps(), h('span', 'times', `×${humanCount(repeat)}`)) : h('li', {}, steps()));
  }
  if (footer) links.push(h('li', 'muted', footer));
  const chain = h('ol', { class: 'chain', 'aria-label': 'Path from the root' });
  const hidden = links.length - 2 * CHAIN_ENDS;
  if (hidden < 4) return fill(chain, links);
  const unfold = button(`${humanCount(hidden)} more`, () => fill(chain, links));
  return fill(chain, links.slice(0, CHAIN_ENDS), h('li', {}, h('span', 'step', unfold, h('span', 'link'))), links.slice(-CHAIN_ENDS));
}
