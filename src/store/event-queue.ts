import { ByteReader } from "../rocksdb/byte-reader.js";
import { BufferView } from "./bytes.js";
import { emptyRun, NO_ID, type Run } from "./run.js";
import type { StoredEvent } from "./types.js";

/** An id goes to the merge as `(id - origin) * scale + tag`. */
export interface Tagging {
  origin: number;
  scale: number;
  tag: number;
}

export const PLAIN_IDS: Tagging = { origin: 0, scale: 1, tag: 0 };

const NO_RUN = emptyRun(0, NO_ID, 0);

/**
 * One topic's events between being fetched and being handed out. Only their ids go through the merge. The events stay
 * bytes until their turn, so the objects made of them die young however many topics are being read.
 */
export class EventQueue {
  readonly #topic: string;
  readonly #reverse: boolean;
  readonly #tagging: Tagging;
  readonly #runs: Run[] = [];
  // The run being handed out.
  #reader = new ByteReader(NO_RUN.bytes, 0);
  #buffer: ArrayBufferLike = NO_RUN.bytes.buffer;
  #byteOffset = 0;
  #left = 0;
  #id = 0;
  #time = 0;
  /** In reverse, where each of its events starts. */
  #starts: number[] = [];

  constructor(topic: string, reverse: boolean, tagging: Tagging) {
    this.#topic = topic;
    this.#tagging = tagging;
    this.#reverse = reverse;
  }

  /** Takes runs in the order of the read, and returns their tagged ids in that order, or nothing if one is malformed. */
  add(runs: Run[]): number[] | undefined {
    const ids = new Array<number>(runs.reduce((count, run) => count + run.count, 0));
    const { origin, scale, tag } = this.#tagging;
    const step = this.#reverse ? -1 : 1;
    let done = 0;
    for (const run of runs) {
      const reader = new ByteReader(run.bytes, run.start);
      let index = this.#reverse ? done + run.count - 1 : done;
      let id = run.baseId;
      for (let left = run.count; left > 0; left--, index += step) {
        id += skipEvent(reader) + 1;
        ids[index] = (id - origin) * scale + tag;
      }
      if (id !== run.lastId || reader.at !== run.end) return undefined;
      done += run.count;
      this.#runs.push(run);
    }
    return ids;
  }

  next(): StoredEvent {
    if (this.#left === 0) this.#startRun();
    this.#left--;
    const reader = this.#reader;
    if (this.#reverse) reader.at = this.#starts[this.#left];
    const advance = reader.varint() + 1;
    const elapsed = reader.varint();
    const size = reader.varint();
    const data = new BufferView(this.#buffer, this.#byteOffset + reader.at, size);
    reader.at += size;
    const time = this.#reverse ? this.#time : this.#time + elapsed;
    this.#time = this.#reverse ? time - elapsed : time;
    const id = this.#reverse ? this.#id : this.#id + advance;
    this.#id = this.#reverse ? id - advance : id;
    return { topic: this.#topic, id, time, data };
  }

  #startRun(): void {
    const run = this.#runs.shift() as Run;
    const reader = new ByteReader(run.bytes, run.start);
    this.#reader = reader;
    this.#buffer = run.bytes.buffer;
    this.#byteOffset = run.bytes.byteOffset;
    this.#left = run.count;
    this.#id = this.#reverse ? run.lastId : run.baseId;
    this.#time = this.#reverse ? run.lastTime : run.baseTime;
    if (!this.#reverse) return;
    this.#starts = new Array<number>(run.count);
    for (let index = 0; index < run.count; index++) {
      this.#starts[index] = reader.at;
      skipEvent(reader);
    }
  }
}

/** Returns how many ids lie between the event and the one before it. */
function skipEvent(reader: ByteReader): number {
  const gap = reader.varint();
  reader.varint();
  const size = reader.varint();
  reader.at += size;
  return gap;
}
