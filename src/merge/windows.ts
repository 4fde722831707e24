import { invalidOption } from "../common/errors.js";
import { errorAt, show } from "./errors.js";
import { kindOf, NATURAL_ORDER } from "./order.js";
import { type Reader, take } from "./reader.js";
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
export interface Windows {
  readonly shift: number;
  /** For each source, the slot after its window's last value. */
  readonly ends: number[];
  at(slot: number): unknown;
  /** 1 if the key in slot `a` comes strictly before that in slot `b`, else 0. */
  before(a: number, b: number): number;
  /** Refills the window of a reader that has values left, and returns its first slot. */
  load(reader: Reader): number;
  /** Returns the slot, or throws if its key comes before the one that its source gave last. */
  check(slot: number): number;
}

export function createWindows(readers: Reader[], settings: Settings): Windows {
  const { key, compare: given, descending, assumeSorted } = settings;
  // Short arrays need no more room than they fill. Other sources may start small and go on for ever.
  const longest = readers.reduce((most, { left, whole }) => Math.max(most, whole ? left : MAX_WIDTH), 1);
  const width = Math.min(longest + 1, MAX_WIDTH, Math.max(MIN_WIDTH, TOTAL_SLOTS / readers.length));
  const shift = 32 - Math.clz32(width - 1);
  const ends = readers.map(() => 0);
  let values: unknown[] = new Array(readers.length << shift).fill(undefined);
  let keys = key ? values.slice() : values;
  /** Keys that are numbers or dates in natural order, negated when descending. */
  let ranks: number[];
  let compare: Compare<unknown> | undefined;
  let kind: string | false | undefined;
  let loadedSinceRenewal = 0;

  const chooseOrder = (first: unknown): void => {
    // A comparator such as `a > b` would otherwise make every key tie, in silence.
    if (given && typeof given(first, first) !== "number") throw invalidOption("compare must return a number");
    kind = kindOf(first);
    const ascending = given ?? NATURAL_ORDER[kind as string];
    compare = ascending && descending ? (a, b) => ascending(b, a) : ascending;
    // The fraction makes this an array of doubles from the start.
    if (!compare) ranks = new Array(values.length).fill(0.5);
  };

  /** Prepares keys for natural order, and returns the slot of the first that has none. */
  const rank = (start: number, end: number): number => {
    let slot = start;
    for (; slot < end && kind && kindOf(keys[slot]) === kind; slot++) {
      if (compare) continue;
      const number = kind === "date" ? (keys[slot] as Date).getTime() : (keys[slot] as number);
      ranks[slot] = descending ? -number : number;
    }
    return slot;
  };

  const before = (a: number, b: number): number =>
    compare === undefined ? +(ranks[a] < ranks[b]) : +(compare(keys[a], keys[b]) < 0);

  const check = (slot: number): number => {
    if (assumeSorted || !before(slot, slot - 1)) return slot;
    const id = slot >> shift;
    const problem = `not sorted: ${show(keys[slot])} follows ${show(keys[slot - 1])}`;
    const cause = { previous: values[slot - 1], value: values[slot] };
    throw errorAt("NOT_SORTED", id, readers[id].index - ends[id] + slot, problem, cause);
  };

  const load = (reader: Reader): number => {
    const { id, index, left } = reader;
    const start = (id << shift) + 1;
    let end = start + Math.min(left, (1 << shift) - 1);
    // Storing a young value in an old array takes the garbage collector's slow path, so the arrays are kept young.
    loadedSinceRenewal += end - start;
    if (loadedSinceRenewal > values.length) {
      loadedSinceRenewal = 0;
      values = values.slice();
      keys = key ? keys.slice() : values;
    }
    values[start - 1] = reader.last;
    copyValues(reader, values, start, end);
    if (key) {
      if (index > 0) keys[start - 1] = keys[ends[id] - 1];
      for (let slot = start; slot < end; slot++) keys[slot] = key(values[slot]);
    }
    if (kind === undefined) chooseOrder(keys[start]);
    if (!given) end = rank(index > 0 ? start - 1 : start, end);
    if (end <= start) {
      const problem = `${show(keys[start])} has no natural order${kind ? ` among ${kind} keys` : ""}; give compare or key`;
      throw errorAt("NOT_COMPARABLE", id, index, problem);
    }
    ends[id] = end;
    take(reader, end - start, values[end - 1]);
    return index > 0 ? check(start) : start;
  };

  return { shift, ends, at: (slot) => values[slot], before, load, check };
}

function copyValues({ batch, left }: Reader, values: unknown[], start: number, end: number): void {
  const distance = batch.length - left - start;
  // Two loops, because one that met every kind of array and typed array would be compiled for none.
  if (Array.isArray(batch)) for (let slot = start; slot < end; slot++) values[slot] = batch[slot + distance];
  else for (let slot = start; slot < end; slot++) values[slot] = batch[slot + distance];
}
