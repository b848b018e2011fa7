// Small HPROF files with one of everything that the reader knows by name.
import { HprofWriter, TYPE, record, smallDump, u1, u4 } from '../../hprof/writer.mjs';

const u2 = (value) => u4(value).subarray(2);

/** Makes each class from its first instance. A number is an int, a bigint a long, and the rest references. */
export class JavaHeap extends HprofWriter {
  nextId = 0x1000;
  classes = new Map();

  fresh = () => ({ id: this.nextId += 32 });
  typeOf = (value) => ({ number: TYPE.int, bigint: TYPE.long })[typeof value] ?? TYPE.reference;

  value = (value) => {
    if (typeof value === 'bigint') return Buffer.concat([u4(value >> 32n), u4(value)]);
    return typeof value === 'number' ? u4(value) : this.id(value?.id ?? 0);
  };

  define(name, fields = {}, { parent, loader, statics = {} } = {}) {
    if (this.classes.has(name)) return this.classes.get(name);
    const made = { ...this.fresh(), serial: this.classes.size + 1 };
    this.classes.set(name, made);
    const nameId = this.name(name);
    const list = (values, spell) => [u2(Object.keys(values).length),
      ...Object.entries(values).flatMap(([key, value]) => [this.name(key), u1(this.typeOf(value)), ...spell(value)])];
    this.top.push(record(2, Buffer.concat([u4(made.serial), this.id(made.id), u4(0), nameId])));
    this.add(u1(0x20), this.id(made.id), u4(0), ...[parent, loader, null, null, null, null].map(this.value), u4(16), u2(0),
      ...list(statics, (value) => [this.value(value)]), ...list(fields, () => []));
    return made;
  }

  /** `inherited` are the values of the parent's fields. */
  object(name, fields, { self = this.fresh(), inherited = [], parent } = {}) {
    const type = this.define(name, fields, { parent });
    const values = Buffer.concat([...Object.values(fields), ...inherited].map(this.value));
    this.add(u1(0x21), this.id(self.id), u4(0), this.id(type.id), u4(values.length), values);
    return self;
  }

  objects(...elements) {
    const self = this.fresh();
    this.array(self.id, this.define('[Ljava/lang/Object;').id, elements.map((element) => element?.id ?? 0));
    return self;
  }

  string(text, coder = 0) {
    const value = this.fresh(), bytes = Buffer.from(text, coder ? 'utf16le' : 'latin1');
    this.add(u1(0x23), this.id(value.id), u4(0), u4(bytes.length), u1(TYPE.byte), bytes);
    return this.object('java/lang/String', { value, coder });
  }

  hold(statics, loader) {
    this.root(this.define('App', {}, { statics, loader }).id);
    return this;
  }
}

function lists(heap) {
  const [text, box] = [heap.string('wide\x1b[2J', 1), heap.object('java/lang/Integer', { value: 7 })];
  const list = heap.object('java/util/ArrayList', { elementData: heap.objects(text, box, null), size: 2 });
  const cell = (item, next) => heap.object('java/util/LinkedList$Node', { item, next });
  return heap.hold({
    deque: heap.object('java/util/ArrayDeque', { elements: heap.objects(box, null, text), head: 2, tail: 1 }),
    linked: heap.object('java/util/LinkedList', { first: cell(heap.string('a'), cell(heap.string('a'), cell(box, null))), size: 3 }),
    pair: heap.object('java/util/ImmutableCollections$List12', { e0: box, e1: text }),
    view: heap.object('java/util/Collections$UnmodifiableCollection', { c: list }),
  });
}

function maps(heap) {
  const key = heap.string('key');
  const entry = (next) => heap.object('java/util/HashMap$Node', { hash: 1, key, value: key, next, after: next });
  const map = heap.object('java/util/HashMap', { table: heap.objects(entry(entry(null)), null), size: 2, head: null });
  const branch = (left, right) => heap.object('java/util/TreeMap$Entry', { key, value: map, left, right });
  const counterCells = heap.objects(heap.object('Cell', { value: 1n }));
  return heap.hold({
    set: heap.object('java/util/HashSet', { map }),
    tree: heap.object('java/util/TreeMap', { root: branch(branch(null, null), null), size: 2 }),
    identity: heap.object('java/util/IdentityHashMap', { table: heap.objects(key, map), size: 1 }),
    shared: heap.object('java/util/concurrent/ConcurrentHashMap', { table: heap.objects(entry(null)), baseCount: 0n, counterCells }),
  });
}

function threads(heap) {
  const parent = heap.define('java/lang/ref/Reference', { referent: null });
  const key = heap.object('java/lang/ThreadLocal', {});
  const entry = heap.object('java/lang/ThreadLocal$ThreadLocalMap$Entry', { value: heap.string('mine') }, { parent, inherited: [key] });
  const thread = heap.object('java/lang/Thread', { name: heap.string('main'), threadLocals: heap.objects(entry) });
  const { serial } = heap.define('java/lang/OutOfMemoryError');
  const frame = Buffer.concat([heap.id(1), heap.name('run'), heap.name('()V'), heap.name('A.java'), u4(serial), u4(12)]);
  heap.top.push(record(4, frame), record(5, Buffer.concat([u4(1), u4(1), u4(1), heap.id(1)])));
  heap.root(thread.id, 0x08, 1, 1);
  heap.root(heap.string('local').id, 0x03, 1, 0);
  return heap.hold({
    key,
    soft: heap.object('java/lang/ref/SoftReference', {}, { parent, inherited: [heap.string('soft')] }),
    direct: heap.object('java/nio/DirectByteBuffer', { capacity: 4096, cleaner: key, att: null }),
    chunk: heap.object('jdk/internal/vm/StackChunk', { size: 4 }),
  }, heap.object('java/lang/ClassLoader', { name: heap.string('app') }));
}

/** Enough instances of a class to share a shape, in a layout that Unsafe states. */
function crowd(heap) {
  const types = ['OBJECT', 'BOOLEAN', 'BYTE', 'CHAR', 'SHORT', 'INT', 'LONG', 'FLOAT', 'DOUBLE'];
  const offsets = Object.fromEntries(types.map((type) => [`ARRAY_${type}_BASE_OFFSET`, 16]));
  heap.define('jdk/internal/misc/Unsafe', {}, { statics: { ...offsets, ARRAY_OBJECT_INDEX_SCALE: 4 } });
  const version = heap.string('21');
  heap.define('java/lang/VersionProps', {}, { statics: { java_version: version } });
  let next = null;
  for (let count = 0; count < 20; count++) next = heap.object('Link', { next, usual: count ? version : null });
  return heap.hold({ next });
}

export const hprofSeeds = () => ({
  small: smallDump(3).finish(),
  lists: lists(new JavaHeap({ idSize: 4 })).finish(),
  maps: maps(new JavaHeap({ idSize: 4, version: 3 })).finish(9),
  threads: threads(new JavaHeap()).finish(9),
  crowd: crowd(new JavaHeap({ idSize: 4 })).finish(20),
});
