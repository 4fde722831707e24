import { invalidOption, type MillraceError } from "../common/errors.js";
import { errorAt, show } from "./errors.js";
import { type Kind, kindOf, NATURAL_ORDER } from "./order.js";
import type { Reader } from "./reader.js";
import type { Settings } from "./settings.js";
import type { Compare } from "./types.js";

/** Few enough for the values in play to stay in the processor's cache. */
const TOTAL_SLOTS = 16384;
const MIN_WIDTH = 16;
const MAX_WIDTH = 512;

/**
 * The next few values of every source, side by side in one array:
 *
 *     | last taken, value, value, ... | last taken, value, ... | ...
 *       source 0                        source 1
 *
 * So one small integer, a slot, names a value, gives its source (`slot >> shift`), leads to its successor (`slot + 1`)
 * and breaks ties (the lower slot is the earlier source). Hot loops move slots about with arithmetic instead of
 * branches, and see one kind of array whatever the sources are made of.
 */
export class Windows {
  readonly shift: number = 0;
  /** For each source, the slot after its window's last value. */
  readonly ends: number[];
  values: unknown[];
  private keys: unknown[];
  /** Keys that are numbers or dates in natural order, negated when descending. */
  private ranks: number[] = [];
  private compare: Compare<unknown> | undefined;
  private kind: Kind | undefined;
  private hasOrder = false;
  private loadedSinceRenewal = 0;
  private readonly readers: Reader[];
  private readonly settings: Settings;

  constructor(readers: Reader[], settings: Settings) {
    this.readers = readers;
    this.settings = settings;
    let longest = 1;
    for (const reader of readers) longest = Math.max(longest, reader.ended ? reader.remaining : MAX_WIDTH);
    const width = Math.min(longest + 1, MAX_WIDTH, Math.max(MIN_WIDTH, TOTAL_SLOTS / readers.length));
    this.shift = 32 - Math.clz32(width - 1);
    this.ends = readers.map(() => 0);
    this.values = new Array(readers.length << this.shift).fill(undefined);
    this.keys = settings.key ? this.values.slice() : this.values;
  }

  /** 1 if the key in slot `a` comes strictly before that in slot `b`, else 0. */
  before(a: number, b: number): number {
    const { compare } = this;
    if (compare === undefined) return +(this.ranks[a] < this.ranks[b]);
    return +(compare(this.keys[a], this.keys[b]) < 0);
  }

  /** Refills the window of a reader that has values remaining, and returns its first slot. */
  load(reader: Reader): number {
    const start = (reader.id << this.shift) + 1;
    const count = Math.min(reader.remaining, (1 << this.shift) - 1);
    this.renew(count);
    const { values, keys } = this;
    const { key, compare, checksOrder } = this.settings;
    const follows = reader.index > 0;
    let end = start + count;

    values[start - 1] = reader.last;
    copyValues(reader, values, start, end);
    if (key) {
      if (follows) keys[start - 1] = keys[this.ends[reader.id] - 1];
      for (let slot = start; slot < end; slot++) keys[slot] = key(values[slot]);
    }
    if (!this.hasOrder) this.chooseOrder(keys[start], reader);
    if (!compare) end = this.rank(follows ? start - 1 : start, end);
    if (end <= start) throw this.notComparable(keys[start], reader);

    this.ends[reader.id] = end;
    reader.take(end - start, values[end - 1]);
    if (checksOrder && follows && this.before(start, start - 1)) throw this.notSorted(start);
    return start;
  }

  notSorted(slot: number): MillraceError {
    const source = slot >> this.shift;
    const index = this.readers[source].index - (this.ends[source] - slot);
    const problem = `not sorted: ${show(this.keys[slot])} follows ${show(this.keys[slot - 1])}`;
    return errorAt("NOT_SORTED", source, index, problem, { previous: this.values[slot - 1], value: this.values[slot] });
  }

  /** Storing a young value in an old array takes the garbage collector's slow path, so the arrays are kept young. */
  private renew(count: number): void {
    this.loadedSinceRenewal += count;
    if (this.loadedSinceRenewal <= this.values.length) return;
    this.loadedSinceRenewal = 0;
    this.values = this.values.slice();
    this.keys = this.settings.key ? this.keys.slice() : this.values;
  }

  private chooseOrder(key: unknown, reader: Reader): void {
    let { compare } = this.settings;
    if (compare) {
      // A comparator such as `a > b` would otherwise make every key tie, in silence.
      const result = compare(key, key);
      if (typeof result !== "number") throw invalidOption(`compare must return a number, not a ${typeof result}`);
    } else {
      this.kind = kindOf(key);
      if (!this.kind) throw this.notComparable(key, reader);
      compare = NATURAL_ORDER[this.kind];
      // The fraction makes this an array of doubles from the start.
      if (!compare) this.ranks = new Array(this.values.length).fill(0.5);
    }
    const ascending = compare;
    this.compare = ascending && this.settings.descending ? (a, b) => ascending(b, a) : ascending;
    this.hasOrder = true;
  }

  /** Prepares keys for natural order, and returns the slot of the first that has none. */
  private rank(start: number, end: number): number {
    const { keys, ranks, kind } = this;
    const sign = this.settings.descending ? -1 : 1;
    let slot = start;
    if (kind === "number") {
      for (; slot < end; slot++) {
        const key = keys[slot];
        if (typeof key !== "number" || Number.isNaN(key)) break;
        ranks[slot] = sign * key;
      }
    } else {
      for (; slot < end && kindOf(keys[slot]) === kind; slot++) {
        if (kind === "date") ranks[slot] = sign * (keys[slot] as Date).getTime();
      }
    }
    return slot;
  }

  private notComparable(key: unknown, reader: Reader): MillraceError {
    const among = this.kind ? ` among ${this.kind} keys` : "";
    const problem = `${show(key)} has no natural order${among}; give a compare or key function`;
    return errorAt("NOT_COMPARABLE", reader.id, reader.index, problem);
  }
}

function copyValues({ batch, offset }: Reader, values: unknown[], start: number, end: number): void {
  const distance = offset - start;
  // Two loops, because one that met every kind of array and typed array would be compiled for none.
  if (Array.isArray(batch)) for (let slot = start; slot < end; slot++) values[slot] = batch[slot + distance];
  else for (let slot = start; slot < end; slot++) values[slot] = batch[slot + distance];
}
