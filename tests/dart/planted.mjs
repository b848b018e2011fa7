// Snapshots of the Dart programs in the tests, by a real VM.
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { must, scratch } from '../support/heaphound.mjs';
import { optionalTool } from '../support/tools.mjs';

const dart = optionalTool('dart');
export const { skip } = dart;
export const planted = new URL('planted.dart', import.meta.url);

/** Runs a program whose first argument is the snapshot to write, and gives that path. */
export function snapshotOf(program, ...args) {
  const file = path.join(scratch(), 'heap.dartheap');
  must(path.join(dart.bin, 'dartvm'), [fileURLToPath(program), file, ...args.map(String)]);
  return file;
}
