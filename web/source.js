// Where results come from, the server or the file itself, and the links that this makes possible.
import { h } from './dom.js';
import { readResult, splitSections } from './result.js';
import { humanCount, withoutPackage } from './units.js';

/**
 * @import { Child } from './dom.js'
 * @typedef {Record<string, string | number | null | undefined>} Query those that are null are left out
 */

const viewInFile = document.getElementById('view')?.textContent;
export const embedded = viewInFile ? readResult(JSON.parse(viewInFile)) : null;
const sections = embedded && splitSections(embedded);
export const live = !embedded;

/** The rows in a page of a long list. */
export const PAGE = 100;

/** @param {Query} query */
function queryString(query) {
  const pairs = Object.entries(query).flatMap(([name, value]) => value == null ? [] : [[name, String(value)]]);
  return pairs.length ? `?${new URLSearchParams(pairs)}` : '';
}

/** @param {string} route @param {Query} query */
export async function fetchJson(route, query = {}) {
  const headers = { Authorization: `Bearer ${new URLSearchParams(location.search).get('token')}` };
  const response = await fetch(`api/${route}${queryString(query)}`, { headers }).catch(() => {
    throw new Error('The server does not answer. Is heaphound serve still running?');
  });
  const body = await response.json().catch(() => ({ error: response.statusText }));
  if ('error' in body) throw new Error(body.error);
  return body;
}

/** @param {string} command @param {Query} query which a file ignores */
export async function ask(command, query = {}) {
  if (live) return readResult(await fetchJson(command, { ...query, format: 'view' }));
  const result = sections?.get(command);
  if (!result) throw new Error('This file does not have that view; heaphound serve has.');
  return result;
}

/** @param {string} view @param {Query} query */
export function href(view, query = {}) {
  return `#/${view}${queryString(query)}`;
}

/** The view that the URL names, and its query. */
export function here() {
  const [, view = '', rest] = /^#\/([^?]*)\??(.*)/.exec(location.hash) ?? [];
  return { view, query: Object.fromEntries(new URLSearchParams(rest)) };
}

/** A link if there is a server to follow it to. @param {string | false} target @param {Child[]} label */
export function liveLink(target, ...label) {
  return live && target ? h('a', { href: target }, label) : h('span', {}, label);
}

/** @param {string | null} id @param {Child} label */
export function objectLink(id, label = h('span', 'id', id)) {
  return liveLink(Boolean(id) && id !== 'root' && href('object', { id }), label);
}

/** @param {string} name @param {Child} label */
export function classLink(name, label = className(name)) {
  return liveLink(!name.startsWith('class ') && href('class', { name }), label);
}

/** @param {string} field a holder @param {Child} label */
export function holderLink(field, label = className(field)) {
  const link = liveLink(href('free', { field }), label);
  if (live) link.title = 'What would this field free?';
  return link;
}

/** A name whose package is set off. @param {string} name */
export function className(name) {
  const brief = withoutPackage(name).replace(/^class /, '');
  const start = name.endsWith(brief) ? name.slice(0, name.length - brief.length) : '';
  return h('span', 'name', start && h('span', 'muted', start), name.slice(start.length));
}

/** Links between which to choose. @param {[label: string, target: string, chosen: boolean][]} choices */
export function switcher(choices) {
  return h('div', 'switcher', choices.map(([label, target, chosen]) =>
    h('a', { href: target, 'aria-current': chosen && 'true' }, label)));
}

/** Moves through a long list by the URL's `parameter`. @param {number} total */
export function pager(total, parameter = 'from') {
  if (total <= PAGE) return null;
  const { view, query } = here();
  const from = Number(query[parameter] ?? 0);
  const to = (/** @type {number} */ start) => href(view, { ...query, [parameter]: Math.max(start, 0) });
  /** @param {string} label @param {number | false} start */
  const step = (label, start) => h('a', { class: 'button', href: start !== false && to(start) }, label);
  const jump = h('input', { type: 'number', min: 0, max: total - 1, required: true, placeholder: 'Go to', 'aria-label': 'Go to row' });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    location.hash = to(jump.valueAsNumber);
  };
  const more = from + PAGE < total;
  return h('form', { class: 'pager', onsubmit },
    h('span', 'muted', `${humanCount(from + 1)}–${humanCount(Math.min(from + PAGE, total))} of ${humanCount(total)}`),
    step('Previous', from > 0 && from - PAGE), step('Next', more && from + PAGE),
    step('Last', more && total - 1 - (total - 1) % PAGE), jump);
}
