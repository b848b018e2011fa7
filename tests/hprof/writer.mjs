// Writes HPROF files that no JVM at hand would: old, Android's, odd and damaged ones.

export const TYPE = { reference: 2, byte: 8, int: 10, long: 11 };

const number = (bytes, value) => {
  const buffer = Buffer.alloc(8);
  buffer.writeBigUInt64BE(BigInt.asUintN(64, BigInt(value)));
  return buffer.subarray(8 - bytes);
};
export const u1 = (value) => number(1, value);
const u2 = (value) => number(2, value);
export const u4 = (value) => number(4, value);

export function record(tag, body, length = body.length) {
  return Buffer.concat([u1(tag), u4(0), u4(length), body]);
}

export class HprofWriter {
  top = [];
  heap = [];
  names = new Map();

  constructor({ idSize = 8, version = 2 } = {}) {
    this.idSize = idSize;
    this.header = Buffer.concat([Buffer.from(`JAVA PROFILE 1.0.${version}\0`), u4(idSize), Buffer.alloc(8)]);
  }

  id = (value) => number(this.idSize, value);

  name(text) {
    if (!this.names.has(text)) {
      this.names.set(text, this.names.size + 1);
      this.top.push(record(1, Buffer.concat([this.id(this.names.size), Buffer.from(text)])));
    }
    return this.id(this.names.get(text));
  }

  add(...parts) {
    this.heap.push(Buffer.concat(parts));
  }

  /** `fields` are the names of references; `statics` maps names to ids. */
  class(id, name, { parent = 0, fields = [], statics = {}, size = 0 } = {}) {
    const nameId = this.name(name);
    this.top.push(record(2, Buffer.concat([u4(this.top.length), this.id(id), u4(0), nameId])));
    this.add(u1(0x20), this.id(id), u4(0), this.id(parent), ...Array(5).fill(this.id(0)), u4(size), u2(0),
      u2(Object.keys(statics).length),
      ...Object.entries(statics).flatMap(([key, value]) => [this.name(key), u1(TYPE.reference), this.id(value)]),
      u2(fields.length), ...fields.flatMap((field) => [this.name(field), u1(TYPE.reference)]));
  }

  instance(id, classId, references = []) {
    this.add(u1(0x21), this.id(id), u4(0), this.id(classId), u4(references.length * this.idSize), ...references.map(this.id));
  }

  array(id, classId, elements) {
    this.add(u1(0x22), this.id(id), u4(0), u4(elements.length), this.id(classId), Buffer.concat(elements.map(this.id)));
  }

  bytes(id, length) {
    this.add(u1(0x23), this.id(id), u4(0), u4(length), u1(TYPE.byte), Buffer.alloc(length));
  }

  root(id, tag = 0x05, ...more) {
    this.add(u1(tag), this.id(id), ...more.map(u4));
  }

  /** With `perSegment` 0, the heap is one old-style record. */
  finish(perSegment = 0) {
    const segments = [];
    for (let at = 0; perSegment && at < this.heap.length; at += perSegment)
      segments.push(record(0x1c, Buffer.concat(this.heap.slice(at, at + perSegment))));
    const heap = perSegment ? [...segments, record(0x2c, Buffer.alloc(0))] : [record(0x0c, Buffer.concat(this.heap))];
    return Buffer.concat([this.header, ...this.top, ...heap]);
  }
}

/** A class whose static holds a list of `count` arrays of 100 bytes. */
export function smallDump(count = 20, options = {}) {
  const writer = new HprofWriter(options);
  const arrays = Array.from({ length: count }, (_, at) => 0x10000 + 128 * at);
  writer.class(0x100, 'App', { statics: { DATA: 0x1000 } });
  writer.class(0x200, '[Ljava/lang/Object;');
  writer.array(0x1000, 0x200, arrays);
  for (const id of arrays) writer.bytes(id, 100);
  writer.root(0x100);
  return writer;
}
