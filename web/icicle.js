// The merged tree as an icicle: a box is as wide as what it retains, and sits on what it dominates.
import { facts, fill, h, searchBox } from './dom.js';
import { descendants, lineage, multitude } from './merged.js';
import { className, href } from './source.js';
import { humanBytes, humanCount, humanFigure, humanShare } from './units.js';

/** @import { MapNode } from './merged.js' */

const NARROWEST = 1 / 700, HUES = [250, 175, 300, 85, 210, 350, 140, 275];

/** Given out in turn, so that the first packages to be drawn all differ. @type {Map<string, number>} */
const hueOfPackage = new Map();

/** Classes of one package have one hue. In a diff the colour is the growth. @param {MapNode} node */
function colourOf({ data, growth, parent }) {
  if (growth !== undefined) {
    const part = Math.min(Math.abs(growth ?? 0) / data.retained, 1);
    return { '--hue': growth && growth > 0 ? 30 : 155, '--vivid': part < 0.01 ? 0 : 0.4 + 1.5 * part };
  }
  if (!parent) return { '--hue': HUES[0], '--vivid': 0.1 };
  const group = data.package || data.class;
  if (!hueOfPackage.has(group)) hueOfPackage.set(group, HUES[hueOfPackage.size % HUES.length]);
  return { '--hue': hueOfPackage.get(group), '--vivid': 0.8 };
}

/** @param {MapNode} node @param {number} total */
function describeBox({ data, name, growth, parent }, total) {
  return [h('strong', {}, parent ? className(data.class) : name), data.cycle && h('p', {}, data.cycle),
    data.preview && h('p', 'name', data.preview), facts([
      ['retained', `${humanBytes(data.retained)} (${humanShare(data.retained / total)})`],
      ['growth', growth != null && humanFigure(growth, 'bytes-change')],
      ['shallow', parent && humanBytes(data.shallow)],
      ['objects', parent && humanCount(data.count)],
      ['chain', data.repeat > 1 && `${humanCount(data.repeat)} deep`],
    ])];
}

/** A box for each node that is wide enough to see. @param {MapNode} top @param {number} levels */
function layOut(top, levels) {
  const boxes = [{ node: top, level: 0, left: 0, width: 1 }];
  for (const { node, level, left } of boxes) {
    let at = left;
    for (const child of level + 1 < levels ? node.children : []) {
      const width = child.data.retained / top.data.retained;
      if (width >= NARROWEST) boxes.push({ node: child, level: level + 1, left: at, width });
      at += width;
    }
  }
  return boxes;
}

/** What the matching nodes retain, with no byte counted twice. @param {MapNode} top @param {(node: MapNode) => boolean} matches */
function retainedByMatches(top, matches) {
  return descendants(top)
    .filter((node) => matches(node) && lineage(node).slice(lineage(top).length - 1).find(matches) === node)
    .reduce((sum, node) => sum + node.data.retained, 0);
}

/** @param {MapNode} top @param {number} levels @param {HTMLElement} caption in place of the root's breadcrumb */
export function drawIcicle(top, levels, caption) {
  const total = lineage(top)[0].data.retained;
  const boxes = layOut(top, levels);
  const tip = h('div', { class: 'tip', role: 'tooltip', hidden: true });

  /** @param {MapNode} node @param {number} x @param {HTMLElement} box */
  function showTip(node, x, box) {
    fill(tip, describeBox(node, total)).hidden = false;
    const { top: above, bottom } = box.getBoundingClientRect();
    tip.style.left = `${Math.max(8, Math.min(x + 8, innerWidth - tip.offsetWidth - 24))}px`;
    tip.style.top = `${bottom + tip.offsetHeight + 12 < innerHeight ? bottom + 6 : above - tip.offsetHeight - 6}px`;
  }

  const hideTip = () => { tip.hidden = true; };
  const elements = new Map(boxes.map(({ node, level, left, width }) => {
    const figure = node.growth == null ? humanBytes(node.data.retained) : humanFigure(node.growth, 'bytes-change');
    const box = h('a', {
      class: 'box', href: href('map', { at: (node === top && top.parent || node).address || null }),
      tabindex: node === top ? 0 : -1, 'aria-label': `${node.name}, ${figure}`,
      style: { '--level': level, left: `${100 * left}%`, width: `${100 * width}%`, ...colourOf(node) },
      onmousemove: (/** @type {MouseEvent} */ event) => showTip(node, event.clientX, box),
      onfocus: () => showTip(node, box.getBoundingClientRect().left, box),
      onkeydown: (/** @type {KeyboardEvent} */ event) => moveFocus(event, node, level),
      onmouseleave: hideTip, onblur: hideTip, onclick: hideTip,
    }, width > 0.03 && [h('b', {}, node.name), h('span', {}, figure), h('span', {}, multitude(node.data))]);
    return [node, box];
  }));

  /** @param {KeyboardEvent} event @param {MapNode} node @param {number} level */
  function moveFocus(event, node, level) {
    if (!event.key.startsWith('Arrow') || event.altKey) return;
    event.preventDefault();
    const beside = boxes.filter((box) => box.level === level).map((box) => box.node), at = beside.indexOf(node);
    const next = { ArrowUp: node.parent, ArrowDown: node.children[0], ArrowLeft: beside[at - 1], ArrowRight: beside[at + 1] }[event.key];
    if (next) elements.get(next)?.focus();
  }

  const found = h('span', { class: 'muted', role: 'status' });
  const search = searchBox('Find a class', (wanted) => {
    const matches = (/** @type {MapNode} */ { data, name }) => `${data.class} ${name}`.toLowerCase().includes(wanted);
    for (const [node, box] of elements) box.classList.toggle('dim', !matches(node));
    const bytes = retainedByMatches(top, matches);
    fill(found, wanted && (bytes ? `${humanBytes(bytes)} (${humanShare(bytes / top.data.retained)}) match` : 'No match'));
  });
  const crumbs = h('nav', { class: 'crumbs', 'aria-label': 'Breadcrumbs' }, lineage(top).map((node) =>
    h('a', { href: href('map', { at: node.address || null }), 'aria-current': node === top && 'true' }, node.name)));
  return h('div', {}, h('div', 'tools', top.parent ? crumbs : caption, found, search),
    h('div', { class: 'icicle', style: { '--levels': boxes[boxes.length - 1].level + 1 } }, [...elements.values()]), tip);
}
