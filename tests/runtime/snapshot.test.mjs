// What the snapshot writer makes of the graph that snapshot_writer.c plants.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { before, test } from 'node:test';
import { attempt, json, must, project, scratch } from '../support/heaphound.mjs';

const build = process.env.HEAPHOUND_BUILD ?? path.join(project, 'build/test');
const writer = path.join(build, 'tests/runtime/snapshot_writer');
const folder = scratch();
const file = path.join(folder, 'planted.heapsnapshot');

before(() => must(writer, [file]));

/** The nodes with their edges, going only by what the file's `meta` says. */
function decode(bytes) {
  const { snapshot, nodes, edges, strings } = JSON.parse(new TextDecoder('utf8', { fatal: true }).decode(bytes));
  const { node_fields: nodeFields, edge_fields: edgeFields, node_types: [nodeTypes], edge_types: [edgeTypes] } = snapshot.meta;
  const records = (numbers, fields) => Array.from({ length: numbers.length / fields.length },
    (_, at) => Object.fromEntries(fields.map((field, offset) => [field, numbers[at * fields.length + offset]])));
  const graph = records(nodes, nodeFields)
    .map((node) => ({ ...node, type: nodeTypes[node.type], name: strings[node.name] }));
  const links = records(edges, edgeFields).map((edge) => ({
    type: edgeTypes[edge.type],
    name: edgeTypes[edge.type] === 'element' ? edge.name_or_index : strings[edge.name_or_index],
    to: graph[edge.to_node / nodeFields.length],
  }));
  let used = 0;
  for (const node of graph) node.edges = links.slice(used, used += node.edge_count);
  assert.deepEqual([graph.length, links.length, used], [snapshot.node_count, snapshot.edge_count, snapshot.edge_count]);
  return graph;
}

test('the file holds what was described', () => {
  const graph = decode(fs.readFileSync(file));
  const named = (name) => graph.find((node) => node.name === name);
  const edgesOf = (name) => named(name).edges.map((edge) => `${edge.type} ${edge.name} ${edge.to.name}`);
  assert.equal(new Set(graph.map((node) => node.id)).size, 50011);
  assert.equal(graph[0].edges[0].to, named('roots'));
  assert.equal(named('Cache').self_size, 30);
  assert.deepEqual(edgesOf('Cache'), ['property table Table', 'weak recent Link', 'property forgotten (undescribed)']);
  assert.deepEqual(edgesOf('Table'), ['element 0 Item', 'element 10 Item', 'element 20 Item']);
  assert.deepEqual(graph.filter((node) => node.type === 'string').map((node) => node.name),
    [`"\\\n\0 \u00e9\u{1f415} ${'\ufffd'.repeat(7)}`, 'x'.repeat(1023)]);
});

test('the file is private, and a link or a pipe is written through', () => {
  assert.equal(fs.statSync(file).mode & 0o777, 0o600);
  const link = path.join(folder, 'link');
  fs.writeFileSync(path.join(folder, 'target'), 'old');
  fs.symlinkSync('target', link);
  must(writer, [link]);
  assert.ok(fs.lstatSync(link).isSymbolicLink());
  assert.ok(fs.readFileSync(link).equals(fs.readFileSync(file)));
  assert.equal(must('sh', ['-c', '"$0" /proc/self/fd/1 | cat', writer]), fs.readFileSync(file, 'utf8'));
});

test('a failed write leaves the old file and nothing else', () => {
  const place = scratch();
  fs.writeFileSync(path.join(place, 'kept'), 'old');
  const full = attempt('sh', ['-c', 'trap "" XFSZ; ulimit -f 100; exec "$0" kept', writer], { cwd: place });
  assert.match(full.stderr, /^a system call failed: File too large/);
  assert.match(attempt(writer, [path.join(place, 'no/such')]).stderr, /No such file/);
  assert.deepEqual(fs.readdirSync(place), ['kept']);
  assert.equal(fs.readFileSync(path.join(place, 'kept'), 'utf8'), 'old');
});

test('heaphound opens it, and finds what was planted', () => {
  const { complete, warnings, totals, suspects: [suspect], deepest } = json('report', file);
  assert.deepEqual([complete, warnings, totals.bytes, totals.unreachable], [true, [], 1205257, 7]);
  assert.deepEqual([suspect.held_by, suspect.class, suspect.retained], ['roots.log', 'Link', 50000 * 24]);
  assert.equal(deepest.distance, 50001, 'the weak reference to the last link is no short cut');
  const cache = json('classes', file).classes.find(({ name }) => name === 'Cache');
  assert.deepEqual([cache.count, cache.shallow, cache.retained], [1, 30, 3230]);
});

test('heaphound opens the snapshot of the example type checker', () => {
  const [program, snapshot] = ['id.ml', 'checker.heapsnapshot'].map((name) => path.join(folder, name));
  fs.writeFileSync(program, 'id x = x\n');
  must(path.join(build, 'tests/runtime/example_typecheck'), [program, snapshot]);
  const names = json('classes', snapshot).classes.find(({ name }) => name === 'Name');
  assert.equal(names.count, 11, 'ten built-in names and one defined');
});
