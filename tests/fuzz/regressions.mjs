// For each target, inputs that once went wrong, as { name: content }.
import { TYPE, u1, u4 } from '../hprof/writer.mjs';
import { seedsOf } from './seeds/all.mjs';
import { pack } from './seeds/dart.mjs';
import { JavaHeap } from './seeds/hprof.mjs';

const noHash = Buffer.alloc(8);

const abiFile = (name) => pack(Buffer.from('HHABI\r\n\0'), 1, 0, 1, 0, name, 0, 0, noHash, 0, 0, 0, noHash);

/** The count of `shapes` times the size of one wraps around to the size that they have. */
function overflowingCount() {
  const index = seedsOf.index().hprof, [PART_BYTES, SHAPE_COUNT_PART] = [24, 7];
  const part = Number(index.readBigUInt64LE(index.length - 24)) + SHAPE_COUNT_PART * PART_BYTES;
  index[Number(index.readBigUInt64LE(part + 8)) + 7] = 0x20;
  return index;
}

/** `build` gives one collection. */
function holding(build) {
  const heap = new JavaHeap({ idSize: 4 });
  return heap.hold({ collection: build(heap) }).finish();
}

function cyclicBuckets(heap) {
  const self = heap.fresh();
  heap.object('Marker', { hash: -1, key: null, next: self }, { self });
  return heap.object('java/util/HashMap', { table: heap.objects(self, self), size: 2 });
}

function tableWithoutData(heap) {
  const table = heap.fresh();
  heap.add(u1(0xc3), heap.id(table.id), u4(0), u4(2 ** 32 - 1), u1(TYPE.int));
  return heap.object('java/util/HashMap', { table, counterCells: table });
}

export const regressions = {
  hprof: {
    'a number for a wrapped map': holding((heap) => heap.object('java/util/HashSet', { map: 1 << 30 })),
    'a number for a first cell': holding((heap) => heap.object('java/util/LinkedList', { first: 1 << 30 })),
    'a size near 2^62': holding((heap) => heap.object('java/util/HashMap', { table: null, size: 2n ** 62n - 1n })),
    'far ends of a deque': holding((heap) =>
      heap.object('java/util/ArrayDeque', { elements: heap.objects(null), head: -(2n ** 63n), tail: 1n })),
    'cyclic buckets': holding(cyclicBuckets),
    'a table without data': holding(tableWithoutData),
  },
  index: { 'an overflowing count': overflowingCount() },
  abi: { 'a NUL in a name': abiFile('p/A\0B') },
};
