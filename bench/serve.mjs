// How long the server takes to answer people who click around, as a share of a peer's whole run.
// usage: node bench/serve.mjs DUMP PEER [PEER-ARGUMENT...]    (the peer is given DUMP last)
import { startServer } from '../tools/browser.mjs';
import { heaphound, printTable, runOnce } from './measure.mjs';

const REQUESTS = 1600;
const [dump, ...peer] = process.argv.slice(2);
if (!peer.length) throw new Error('usage: node bench/serve.mjs DUMP PEER [PEER-ARGUMENT...]');

/** @typedef {{ route: string, ms: number }} Sample */
/** @typedef {Awaited<ReturnType<typeof startServer>>} Server */

/**
 * One person, who never pauses. Each round opens a class, an object from anywhere in the heap and
 * some of its neighbours, and a few levels of both trees.
 * @param {Server} server
 * @param {string[]} ids which no other client has
 * @param {Sample[]} samples
 * @param {number} seed
 */
async function browse(server, ids, samples, seed) {
  /** Most clicks are near the top of a list. @template T @param {T[]} list */
  function pick(list) {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return list[Math.floor((seed / 2 ** 32) ** 3 * list.length)];
  }

  /** @param {string} route @param {Record<string, any>} query */
  async function ask(route, query) {
    const start = performance.now();
    const answer = await server.get(route, query);
    samples.push({ route, ms: performance.now() - start });
    return answer;
  }

  while (samples.length < REQUESTS) {
    const { name } = pick((await ask('classes', {})).classes);
    const { instances } = await ask('instances', { class: name, from: 100 * pick([0, 1, 2, 3, 4]) });
    for (let id = ids.pop(), hops = 0; id && hops < 3; hops++) {
      const { fields, referrers } = await ask('show', { id });
      await ask('path', { id });
      id = pick([...fields, ...referrers].filter((row) => row.id))?.id;
    }
    for (let id = pick(instances)?.id, level = 0; id && level < 3; level++)
      id = pick((await ask('tree', { id, depth: 2 })).tree[0].children)?.id;
    for (let at = '', level = 0; level < 4; level++) {
      const { children } = (await ask('merged', { at })).tree[0];
      if (!children.length) break;
      at += `${at && '.'}${children.indexOf(pick(children))}`;
    }
    await ask('map', { at: pick(['0', '1', '2']) });
  }
}

/** On a new server, so that nothing is cached. @param {number} clients */
async function measure(clients) {
  const start = performance.now(), server = await startServer(heaphound, dump);
  await server.loaded();
  console.error(`ready after ${((performance.now() - start) / 1000).toFixed(1)} s`);
  const step = Math.ceil((await server.get('report')).totals.objects / REQUESTS);
  const { rows } = await server.get('sql', { query: `SELECT id FROM objects WHERE random() % ${step} = 0` });
  const ids = rows.map((/** @type {any} */ _, /** @type {number} */ at) => rows[at * 7919 % rows.length].id);
  /** @type {Sample[]} */
  const samples = [];
  await Promise.all(Array.from({ length: clients }, (_, client) => browse(server, ids, samples, client + 1)));
  await server.stop();
  return samples;
}

const peerMs = 1000 * runOnce([...peer, dump]).seconds, table = [];
console.error(`the peer took ${(peerMs / 1000).toFixed(2)} s`);
for (const clients of [1, 8]) {
  const samples = await measure(clients);
  for (const route of ['all', ...new Set(samples.map((sample) => sample.route))]) {
    const times = samples.filter((sample) => route === 'all' || sample.route === route).map(({ ms }) => ms).sort((a, b) => a - b);
    const within = (/** @type {number} */ share) => times[Math.ceil(share * times.length) - 1];
    table.push({
      clients, route, requests: times.length, median: `${within(0.5).toFixed(1)} ms`, '95%': `${within(0.95).toFixed(1)} ms`,
      slowest: `${within(1).toFixed(0)} ms`, '95% / peer': `${(100 * within(0.95) / peerMs).toFixed(2)}%`,
    });
  }
}
printTable(table);
