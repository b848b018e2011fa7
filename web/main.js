// The frame around the views, and the way from a URL to one of them.
import { bar, failure, fill, h } from './dom.js';
import { classView, freeView, objectView, sqlView } from './explore.js';
import { embedded, fetchJson, here, href, live } from './source.js';
import { classesView, diffView, mapView, objectTreeView, overviewView, threadsView, treeView, wasteView } from './summary.js';
import { drawResult } from './table.js';

/**
 * @import { Child } from './dom.js'
 * @import { Result } from './result.js'
 * @typedef {{ draw: (place: Record<string, string>) => Promise<Child[]>, tab?: string, under?: string }} View
 */

const KEPT_PAGES = 30, POLL_MS = 150;

/** @returns {Record<string, View>} */
function availableViews() {
  const maps = { map: { draw: mapView, tab: 'Map' }, tree: { draw: treeView, tab: 'Tree' } };
  if (embedded?.command === 'diff') return { '': { draw: diffView, tab: 'Growth' }, ...embedded.data.map && embedded.data.old_map && maps };
  if (embedded && !embedded.data.map) return { '': { draw: async () => plainPage(/** @type {Result} */ (embedded)) } };
  const shared = {
    '': { draw: overviewView, tab: 'Overview' },
    ...maps,
    classes: { draw: classesView, tab: 'Classes' },
    threads: { draw: threadsView, tab: 'Threads' },
    waste: { draw: wasteView, tab: 'Waste' },
  };
  return !live ? shared : {
    ...shared,
    free: { draw: freeView, tab: 'What if' },
    sql: { draw: sqlView, tab: 'SQL' },
    objects: { draw: objectTreeView, under: 'tree' },
    class: { draw: classView, under: 'classes' },
    object: { draw: objectView },
  };
}

/** @param {Result} result */
function plainPage(result) {
  return [h('h1', {}, result.command), ...result.warnings.map((warning) => h('p', 'notice', warning)), drawResult(result)];
}

function goToBox() {
  const input = h('input', { placeholder: 'Go to an id or class', 'aria-label': 'Go to an id or class', required: true, spellcheck: 'false' });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    const text = input.value.trim();
    location.hash = /^(0x[0-9a-f]+|@\d+)$/i.test(text) ? href('object', { id: text }) : href('class', { name: text });
    input.value = '';
  };
  return h('form', { onsubmit, role: 'search' }, input);
}

function themeButton() {
  const onclick = () => {
    const root = document.documentElement;
    const dark = root.dataset.theme ? root.dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
    root.dataset.theme = dark ? 'light' : 'dark';
  };
  return h('button', { class: 'theme', onclick, title: 'Light or dark', 'aria-label': 'Light or dark' });
}

/** @param {boolean} contents */
function privacyBadge(contents) {
  return contents
    ? h('span', { class: 'badge private', title: 'Strings and numbers from the program are in this page. --redact leaves them out.' }, 'Holds dump contents')
    : h('span', { class: 'badge', title: 'Class and field names, but no strings or numbers from the program.' }, 'No dump contents');
}

const views = availableViews();
const tabs = new Map(Object.entries(views).flatMap(([name, { tab }]) => tab ? [[name, h('a', { href: href(name) }, tab)]] : []));
const main = h('main', { tabindex: -1 });

/** Pages stay as they were left, so that Back finds a tree still unfolded. @type {Map<string, { page: HTMLElement, scroll: number }>} */
const visited = new Map();
let shownHash = '', fullTitle = '';

async function navigate() {
  const { hash } = location, { view: name, query } = here();
  const view = Object.hasOwn(views, name) ? views[name] : views[''];
  const left = visited.get(shownHash);
  if (left) left.scroll = scrollY;
  main.ariaBusy = 'true';
  const visit = visited.get(hash) ?? { page: h('div', {}, await view.draw(query).catch((problem) => [failure(problem)])), scroll: 0 };
  if (hash !== location.hash) return;
  visited.delete(hash);
  visited.set(shownHash = hash, visit);
  for (const [key, { page }] of visited) {
    if (visited.size > KEPT_PAGES || page.querySelector('.error')) visited.delete(key);
  }
  for (const form of visit.page.querySelectorAll('form')) form.reset();
  for (const [key, tab] of tabs) tab.ariaCurrent = views[key] === view || key === view.under ? 'page' : null;
  fill(main, visit.page).ariaBusy = null;
  document.title = [name && main.querySelector('h1')?.firstChild?.textContent, fullTitle].filter(Boolean).join(' · ');
  main.focus({ preventScroll: true });
  scrollTo(0, visit.scroll);
}

/** @param {any} status the server's */
async function waitUntilLoaded(status) {
  for (; !status.ready; status = await fetchJson('status')) {
    fill(main, h('div', { class: 'loading', role: 'status' }, h('h1', {}, `Reading ${status.dump}`),
      bar(status.percent / 100), h('p', 'muted', status.phase)));
    await new Promise((resume) => setTimeout(resume, POLL_MS));
  }
}

/** @param {KeyboardEvent} event */
function focusSearch(event) {
  if (event.key !== '/' || (event.target instanceof Element && event.target.matches('input, textarea'))) return;
  const box = main.querySelector('input[type=search], textarea') ?? document.querySelector('header input');
  if (box instanceof HTMLElement) box.focus();
  event.preventDefault();
}

async function start() {
  document.body.append(main);
  const status = live ? await fetchJson('status') : null;
  const subject = status?.dump ?? embedded?.subject;
  const contents = status ? !status.redacted : Boolean(embedded?.contents);
  document.title = fullTitle = [subject, 'heaphound'].filter(Boolean).join(' · ');
  main.before(h('header', {}, h('a', { class: 'brand', href: href('') }, 'heaphound'), h('span', { class: 'subject', title: subject }, subject),
    h('nav', { 'aria-label': 'Views' }, [...tabs.values()]), live && goToBox(),
    (live || contents || embedded?.data.format) && privacyBadge(contents), themeButton()));
  if (live) await waitUntilLoaded(status);
  history.scrollRestoration = 'manual';
  addEventListener('hashchange', navigate);
  addEventListener('keydown', focusSearch);
  await navigate();
}

start().catch((problem) => fill(main, failure(problem)));
