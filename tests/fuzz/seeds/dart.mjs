// Small Dart snapshots with one of everything that the reader knows by name.

export function number(value) {
  const bytes = [];
  for (value = BigInt(value); value > 127n; value >>= 7n) bytes.push(Number(value & 127n) | 128);
  return Buffer.from([...bytes, Number(value)]);
}

/** Numbers are written as such, strings with their length, and buffers as they are. */
export const pack = (...items) => Buffer.concat(items.flat(Infinity).map((item) => {
  if (typeof item === 'string') return pack(Buffer.byteLength(item), Buffer.from(item));
  return Buffer.isBuffer(item) ? item : number(item);
}));

const DATA = { none: 0, null: 1, integer: 3, real: 4, latin1: 5, utf16: 6, length: 7, name: 8 };

/**
 * `build` gets `object('LIBRARY/CLASS', fields, data, elements)`, which makes each class from its
 * first object, and gives the statics.
 */
export function dartSnapshot(build) {
  const classes = new Map([['/Root', []]]), objects = [{ type: '/Root', data: [DATA.none], targets: [] }];
  const object = (type, fields = {}, data = [DATA.none], elements = []) => {
    if (!classes.has(type)) classes.set(type, Object.keys(fields));
    return objects.push({ type, data, targets: [...Object.values(fields), ...elements] });
  };
  objects[0].targets.push(object('/Isolate', build(object, objects[0].targets), [DATA.name, 'main'], [2]));
  const types = [...classes.keys()];
  return pack(Buffer.from('dartheap'), 0, 'main', 0, 0, 900, classes.size,
    [...classes].map(([type, fields]) => [0, type.split('/')[1], '', type.split('/')[0], '',
      fields.length, fields.map((field, at) => [1, at, field, ''])]),
    objects.flatMap(({ targets }) => targets).length, objects.length,
    objects.map(({ type, data, targets }) => [types.indexOf(type) + 1, 48, data, targets.length, targets]),
    1, 2, 500, 'finalizer', objects.map(() => 0));
}

const list = (object, ...items) => object('dart:core/_List', { length_: 0 }, [DATA.length, items.length], items);
const growable = (object, ...items) =>
  object('dart:core/_GrowableList', { data_: list(object, ...items, 0) }, [DATA.length, items.length]);

function collections(object) {
  const text = () => object('dart:core/_OneByteString', {}, [DATA.latin1, 3, 'a\x1bc']);
  const [zero, two] = [0, 2].map((value) => object('dart:core/_Smi', {}, [DATA.integer, value]));
  const entry = (next) => object('dart:collection/_HashMapEntry', { key: text(), value: two, next });
  const none = object('dart:core/Null', {}, [DATA.null]);
  return {
    list: growable(object, text(), object('dart:core/_Double', {}, [DATA.real, Buffer.alloc(8, 0x40)])),
    map: object('dart:collection/_Map', { data_: list(object, text(), two), used_data_: two, deleted_keys_: zero }),
    hashed: object('dart:collection/_HashMap', { _buckets: list(object, entry(entry(none))), _elementCount: two }),
    queue: object('dart:collection/ListQueue', { _table: list(object, none, none, text()), _head: two, _tail: zero }),
    wide: object('dart:core/_TwoByteString', {}, [DATA.utf16, 9, 1, Buffer.from('☃', 'utf16le')]),
    large: object('dart:core/_Mint', {}, [DATA.integer, 2n ** 62n]),
    bytes: object('dart:typed_data/_Uint8List', {}, [DATA.length, 9], [two]),
  };
}

function runtime(object, roots) {
  object('/Root slice');
  const [base, derived] = ['app/Base', 'app/Derived'].map((type) => object(type, { held: 2 }));
  const mirror = (name, ...subclasses) => object('/Class', { direct_subclasses_: growable(object, ...subclasses) }, [DATA.name, name]);
  const below = mirror('Derived');
  roots.push(object('/Root slice', {}, [DATA.name, 'class table'], [0, mirror('Base', below), below]));
  const named = (name, data) => object('/Function', { data_: data }, [DATA.name, name]);
  const inner = named('<anonymous closure>', object('/ClosureData', { parent_function_: named('main', 0) }));
  return {
    closure: object('dart:core/_Closure', { function_: inner, context_: object('/Context', {}, [DATA.none], [base]) }),
    expando: object('dart:core/_WeakProperty', { key_: base, value_: derived }),
    weak: object('dart:core/_WeakReference', { target_: list(object, derived) }),
    table: object('/WeakArray', {}, [DATA.length, 1], [base]),
  };
}

export const dartSeeds = () => ({ collections: dartSnapshot(collections), runtime: dartSnapshot(runtime) });
