// Making elements. Text only ever becomes a text node or an attribute, never markup.

/** @typedef {Node | string | false | null | undefined} Child */

/** Spells out the characters that are invisible or would reorder a line. @param {string} text */
export function inert(text) {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) =>
    character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/**
 * An attribute that is a function is a listener, as in `onclick`. `style` has CSS properties.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, any>} [attributes] a string is the class
 * @param {(Child | Child[])[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  const named = typeof attributes === 'string' ? { class: attributes } : attributes;
  for (const [name, value] of Object.entries(named)) {
    if (typeof value === 'function') element.addEventListener(name.slice(2), value);
    else if (name === 'style') for (const key in value) element.style.setProperty(key, value[key]);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? '' : value);
  }
  return fill(element, ...children);
}

/**
 * Replaces what is in the element.
 * @template {HTMLElement} Parent
 * @param {Parent} parent
 * @param {(Child | Child[])[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat()) {
    if (child) parent.append(typeof child === 'string' ? inert(child) : child);
  }
  return parent;
}

/** @param {string} title @param {(Child | Child[])[]} children */
export function section(title, ...children) {
  return h('section', {}, title && h('h2', {}, title), ...children);
}

/** @param {string} label @param {() => void} onclick */
export function button(label, onclick) {
  return h('button', { type: 'button', class: 'button', onclick }, label);
}

/** @param {string} label @param {(text: string) => void} changed gets it in lower case */
export function searchBox(label, changed) {
  const input = h('input', { type: 'search', placeholder: label, 'aria-label': label, spellcheck: 'false' });
  input.addEventListener('input', () => changed(input.value.trim().toLowerCase()));
  return input;
}

/** @param {unknown} problem */
export function failure(problem) {
  return h('p', { class: 'notice error', role: 'alert' }, problem instanceof Error ? problem.message : String(problem));
}

/** A place for something slow, so that the rest of a page need not wait. @param {Promise<Child>} content */
export function later(content) {
  const place = h('div', {}, h('p', 'working', 'Working…'));
  content.catch(failure).then((child) => fill(place, child));
  return place;
}

/** @param {number} share from 0 to 1 */
export function bar(share) {
  return h('span', { class: 'bar', style: { '--share': Math.min(share, 1) || 0 } });
}

/** Figures with their labels. @param {[string, Child][]} pairs those without a figure are left out */
export function facts(pairs) {
  return h('dl', 'facts', pairs.map(([label, value]) =>
    value && h('div', {}, h('dt', {}, label), h('dd', {}, value))));
}
