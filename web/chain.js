// A path from the root, drawn as a chain of objects and the fields between them.
import { button, fill, h } from './dom.js';
import { spellCell } from './result.js';
import { holderLink, objectLink } from './source.js';
import { humanCount, withoutPackage } from './units.js';

/** @import { Row, Table } from './result.js' */

/** Of a long chain, these many links show at each end until the rest is asked for. */
const CHAIN_ENDS = 6;

/** @param {Row} row @param {string | null} holder if this step is the one to fix */
function drawStep({ aside, cells, data }, holder) {
  const name = aside ? spellCell(cells[cells.length - 1], 'text') : data.class;
  const object = objectLink(data.id, withoutPackage(name));
  object.className = aside ? 'object end' : 'object';
  object.title = [name, data.id].filter(Boolean).join(' ');
  if (data.preview) object.append(h('span', 'muted', ` ${data.preview}`));
  if (aside) return h('span', 'step', object);
  const field = data.key ? `[${data.key}]` : withoutPackage(data.field.replace(/^local in /, ''));
  const label = data.field.startsWith('local in ') ? `local in ${field}` : field;
  return h('span', 'step', object, h('span', { class: holder ? 'link holder' : 'link', title: data.frame },
    holder ? holderLink(holder, label) : h('span', {}, label)));
}

/** @param {Table} path @param {string | null} holder which is marked */
export function drawChain({ rows, footer }, holder = null) {
  const marked = rows.findLast(({ data: { field } }) =>
    holder && field && (holder === field || holder.endsWith(`.${field}`) || holder === `static ${field}`));
  /** @type {HTMLElement[]} */
  const links = [];
  for (let at = 0; at < rows.length;) {
    const { cycle, repeat } = rows[at].data;
    const steps = rows.slice(at, at += cycle || 1).map((row) => drawStep(row, row === marked ? holder : null));
    links.push(repeat > 1 ? h('li', 'repeated', steps, h('span', 'times', `×${humanCount(repeat)}`)) : h('li', {}, steps));
  }
  if (footer) links.push(h('li', 'muted', footer));
  const chain = h('ol', { class: 'chain', 'aria-label': 'Path from the root' });
  const hidden = links.length - 2 * CHAIN_ENDS;
  if (hidden < 4) return fill(chain, links);
  const unfold = button(`${humanCount(hidden)} more`, () => fill(chain, links));
  return fill(chain, links.slice(0, CHAIN_ENDS), h('li', {}, h('span', 'step', unfold, h('span', 'link'))), links.slice(-CHAIN_ENDS));
}
