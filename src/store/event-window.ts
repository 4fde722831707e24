import { ByteReader } from "../rocksdb/byte-reader.js";
import { BufferView } from "./bytes.js";
import { type Run, sizeOf } from "./run.js";
import { BLOCK_BYTES } from "./stage.js";
import type { StoredEvent } from "./types.js";

/** An event's numbers. Its place is its id, or in a reverse read the negative; its rank is its topic's, for ties. */
const [PLACE, RANK, TIME, START, SIZE] = [0, 1, 2, 3, 4];
const FIELDS = 5;
const BYTES_PER_EVENT = (FIELDS + 1) * Float64Array.BYTES_PER_ELEMENT;
const SMALL_BYTES = 2 ** 20;
const SHARE_KEPT = 0.75;
const LEAST_SPARE_EVENTS = 1024;

/**
 * Every event of a read up to an edge, gathered from its topics in any order. When they outgrow their room, the edge
 * moves in. They are held as bytes and numbers in memory that is used again, so that the heap does not grow with them.
 */
export class EventWindow {
  /** For each rank, the least place that was offered and is not held. */
  readonly refused: Float64Array;
  readonly #roomBytes: number;
  readonly #sign: number;
  #data = Buffer.alloc(0);
  #dataBytes = 0;
  #fields = new Float64Array(0);
  #offsets = new Float64Array(0);
  #count = 0;
  #wantedCount = 0;
  #start = 0;
  /** Events at the edge are held up to this rank. */
  #edge = 0;
  #edgeRank = 0;

  constructor(rankCount: number, roomBytes: number, reverse: boolean) {
    this.refused = new Float64Array(rankCount);
    this.#roomBytes = roomBytes;
    this.#sign = reverse ? -1 : 1;
  }

  get edge(): number {
    return this.#edge;
  }

  get count(): number {
    return this.#count;
  }

  get fullness(): number {
    return (this.#dataBytes + this.#count * BYTES_PER_EVENT) / this.#roomBytes;
  }

  /** Empties the window, for the places from `start` to `edge`. */
  open(start: number, edge: number, wantedCount: number): void {
    this.#start = start;
    this.#edge = edge;
    this.#edgeRank = Infinity;
    this.#wantedCount = wantedCount;
    this.#count = this.#dataBytes = 0;
    this.refused.fill(Infinity);
  }

  /** The last place of a topic that belongs in the window. */
  edgeOf(rank: number): number {
    return rank <= this.#edgeRank ? this.#edge : this.#edge - 1;
  }

  refuse(rank: number, place: number): void {
    this.refused[rank] = Math.min(this.refused[rank], place);
  }

  /** Takes a run that lies within the edge. Returns false if it is malformed. */
  add(rank: number, run: Run): boolean {
    if (run.count > sizeOf(run) || run.end > run.bytes.length) return false;
    if (run.count === 0) return true;
    this.#reserve(this.#dataBytes + sizeOf(run), this.#count + run.count);
    const fields = this.#fields;
    const shift = this.#dataBytes - run.start;
    const reader = new ByteReader(run.bytes, run.start);
    let { baseId: id, baseTime: time } = run;
    for (let at = this.#count * FIELDS, end = at + run.count * FIELDS; at < end; at += FIELDS) {
      id += reader.varint() + 1;
      time += reader.varint();
      const size = reader.varint();
      fields[at + PLACE] = id * this.#sign;
      fields[at + RANK] = rank;
      fields[at + TIME] = time;
      fields[at + START] = reader.at + shift;
      fields[at + SIZE] = size;
      reader.at += size;
    }
    if (id !== run.lastId || reader.at !== run.end) return false;
    this.#dataBytes += run.bytes.copy(this.#data, this.#dataBytes, run.start, run.end);
    this.#count += run.count;
    if (this.fullness > 1 || this.#count > 2 * this.#wantedCount + LEAST_SPARE_EVENTS) this.#shrink();
    return true;
  }

  /** The events in order. Their data is copied out, into buffers of about a block. */
  *batches(topics: readonly string[], batchSize: number): Generator<StoredEvent[]> {
    const order = this.#order();
    for (let first = 0; first < order.length; first += batchSize)
      yield this.#toEvents(order.subarray(first, first + batchSize), topics);
  }

  #toEvents(offsets: Float64Array, topics: readonly string[]): StoredEvent[] {
    const fields = this.#fields;
    const source = this.#data.buffer;
    const events = new Array<StoredEvent>(offsets.length);
    let left = 0;
    for (const at of offsets) left += fields[at + SIZE];
    let target: ArrayBufferLike = new ArrayBuffer(0);
    for (let index = 0, used = 0; index < offsets.length; index++) {
      const at = offsets[index];
      const size = fields[at + SIZE];
      if (used + size > target.byteLength) {
        target = Buffer.allocUnsafeSlow(Math.max(size, Math.min(left, BLOCK_BYTES))).buffer;
        used = 0;
      }
      const data = new BufferView(target, used, size);
      data.set(new Uint8Array(source, fields[at + START], size));
      const id = Math.abs(fields[at + PLACE]);
      events[index] = { topic: topics[fields[at + RANK]], id, time: fields[at + TIME], data };
      used += size;
      left -= size;
    }
    return events;
  }

  /**
   * Where each event has its fields, in the order of the read. Bare numbers sort many times faster than with a
   * comparator, so each offset goes below as much of its place as a double has room for, and only ties need one.
   */
  #order(): Float64Array {
    const fields = this.#fields;
    const offsets = this.#offsets.subarray(0, this.#count);
    const scale = 2 ** Math.ceil(Math.log2(this.#count * FIELDS + 1));
    const coarseness = Math.ceil(((this.#edge - this.#start + 1) * scale) / 2 ** 52);
    const coarseOf = (at: number): number => Math.floor((fields[at + PLACE] - this.#start) / coarseness);
    for (let index = 0; index < offsets.length; index++)
      offsets[index] = coarseOf(index * FIELDS) * scale + index * FIELDS;
    offsets.sort();
    const compare = (a: number, b: number): number =>
      fields[a + PLACE] - fields[b + PLACE] || fields[a + RANK] - fields[b + RANK];
    for (let first = 0, end = 0; first < offsets.length; first = end) {
      const base = Math.floor(offsets[first] / scale) * scale;
      for (; end < offsets.length && offsets[end] < base + scale; end++) offsets[end] -= base;
      if (end - first > 1) offsets.subarray(first, end).sort(compare);
    }
    return offsets;
  }

  /** Keeps the first events, and at least one. */
  #shrink(): void {
    const fields = this.#fields;
    let bytes = 0;
    for (const at of this.#order().subarray(0, Math.min(this.#count, this.#wantedCount))) {
      const isFirst = bytes === 0;
      bytes += fields[at + SIZE] + BYTES_PER_EVENT;
      if (!isFirst && bytes > this.#roomBytes * SHARE_KEPT) break;
      this.#edge = fields[at + PLACE];
      this.#edgeRank = fields[at + RANK];
    }
    const end = this.#count * FIELDS;
    this.#count = this.#dataBytes = 0;
    for (let at = 0; at < end; at += FIELDS) {
      if (fields[at + PLACE] <= this.edgeOf(fields[at + RANK])) this.#keep(at);
      else this.refuse(fields[at + RANK], fields[at + PLACE]);
    }
  }

  #keep(at: number): void {
    const fields = this.#fields;
    const to = this.#count++ * FIELDS;
    this.#data.copyWithin(this.#dataBytes, fields[at + START], fields[at + START] + fields[at + SIZE]);
    fields.copyWithin(to, at, at + FIELDS);
    fields[to + START] = this.#dataBytes;
    this.#dataBytes += fields[to + SIZE];
  }

  #reserve(dataBytes: number, count: number): void {
    if (dataBytes > this.#data.length) {
      const held = this.#data;
      this.#data = Buffer.allocUnsafeSlow(this.#capacityFor(dataBytes));
      held.copy(this.#data, 0, 0, this.#dataBytes);
    }
    if (count > this.#offsets.length) {
      const held = this.#fields;
      this.#offsets = new Float64Array(Math.ceil(this.#capacityFor(count * BYTES_PER_EVENT) / BYTES_PER_EVENT));
      this.#fields = new Float64Array(this.#offsets.length * FIELDS);
      this.#fields.set(held);
    }
  }

  /** Once it is not small, a window takes all its room at once: memory that is never written to costs nothing. */
  #capacityFor(bytes: number): number {
    return bytes <= SMALL_BYTES ? Math.min(4 * bytes, SMALL_BYTES) : bytes + this.#roomBytes;
  }
}
