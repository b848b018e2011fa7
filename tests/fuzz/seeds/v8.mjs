// Small V8 snapshots with one of everything that the reader knows by name.
import { seeded } from '../../support/heaphound.mjs';
import { encode, entryName, randomGraph, sketch } from '../../v8/snapshots.mjs';

/** `build` gets `node(type, name, size, internal edges)` and `link`, and gives the globals. */
export function snapshotWith(build, layout) {
  const { nodes, add, link, global } = sketch();
  const node = (type, name, size, internals = {}) => {
    const made = add(type, name, size);
    for (const [key, to] of Object.entries(internals)) link(made, 'internal', key, to);
    return made;
  };
  link(global, 'internal', 'global_proxy', global);
  for (const [name, to] of Object.entries(build(node, link))) link(global, 'property', name, to);
  return JSON.stringify(encode(nodes, layout));
}

function values(node, link) {
  const [first, second] = [node('string', 'é\u001b😀', 24), node('string', 'é\u001b😀', 24)];
  const number = node('number', 'heap number', 16, { value: node('string', '2.5', 0) });
  const array = node('object', 'Array', 32, { elements: node('array', '', 48, { 0: number }) });
  link(array, 'element', 0, number);
  const [key, table] = [node('object', 'Key', 24), node('array', '', 104)];
  const value = node('sliced string', '(sliced string)', 32, { parent: first });
  for (const from of [key, table]) link(from, 'internal', entryName(key, value, table), value);
  return {
    array,
    key,
    weak: node('object', 'WeakMap', 32, { table }),
    joined: node('concatenated string', '(concatenated string)', 32, { first, second }),
    map: node('object', 'Map', 32, { table: node('array', '', 152, { 5: first, 6: number }) }),
    yes: node('hidden', 'system / Oddball', 48, { text: node('string', 'true', 16) }),
  };
}

function closures(node, link) {
  const scope = node('code', 'system / ScopeInfo', 64), held = node('native', 'Detached <div>', 900);
  for (const [at, name] of ['held', 'outer'].entries()) link(scope, 'hidden', at, node('string', name, 24));
  const previous = node('object', 'system / Context', 40, { scope_info: scope });
  link(previous, 'context', 'held', held);
  const script = node('code', 'app.js', 64, { name: node('string', '/srv/app.js', 32) });
  const shared = node('code', 'inner', 56, { script, name_or_scope_info: scope });
  const closure = node('closure', 'inner', 64, { shared, context: node('object', 'system / Context', 32, { previous }) });
  const thing = node('object', 'Thing', 24, { map: node('object shape', 'system / Map', 72) });
  closure.location = thing.location = [1, 2, 3];
  return { closure, thing };
}

export const v8Seeds = () => ({
  values: snapshotWith(values),
  closures: snapshotWith(closures, { rootAt: 2 }).replaceAll('],', ']\n,'),
  random: JSON.stringify(encode(randomGraph(((random) => (limit) => random(Math.min(limit, 20)))(seeded(1))))),
});
