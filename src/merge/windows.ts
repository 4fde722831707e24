import { invalidOption } from "../common/errors.js";
import { errorAt, show } from "./errors.js";
import { before, type Comparer } from "./matches.js";
import { directed, kindOf, NATURAL_ORDER } from "./order.js";
import { type Reader, take } from "./reader.js";
import type { Settings } from "./settings.js";
import { MAX_TREE_WIDTH, MIN_TREE_WIDTH, TREE_SLOTS } from "./sizes.js";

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
  readonly ends: Int32Array;
  readonly slots: unknown[];
  /** These two are settled by the first `load()`. */
  keys: unknown[];
  compare: Comparer;
  /** Refills the window of a reader that has values left, and returns its first slot. */
  load(reader: Reader): number;
  /** Returns the slot, or throws if its key comes before the one that its source gave last. */
  check(slot: number): number;
}

export function createWindows(readers: Reader[], { key, compare, descending, assumeSorted }: Settings): Windows {
  // Short arrays need no more room than they fill. Other sources may start small and go on for ever.
  let longest = 1;
  for (const { left, whole } of readers) longest = Math.max(longest, whole ? left : MAX_TREE_WIDTH);
  const width = Math.min(longest + 1, MAX_TREE_WIDTH, Math.max(MIN_TREE_WIDTH, TREE_SLOTS / readers.length));
  const shift = 32 - Math.clz32(width - 1);
  const ends = new Int32Array(readers.length);
  const values: unknown[] = new Array(readers.length << shift).fill(undefined);
  const keys = key ? values.slice() : values;
  /** Stands in for keys that are numbers or dates in natural order: plain numbers, negated when descending. */
  let ranks: number[] | undefined;
  let kind: string | false | undefined;

  const chooseOrder = (first: unknown): void => {
    // A comparator such as `a > b` would otherwise make every key tie, in silence.
    if (compare && typeof compare(first, first) !== "number") throw invalidOption("compare must return a number");
    kind = kindOf(first);
    windows.compare ??= directed(NATURAL_ORDER[kind as string], descending);
    // The fraction makes this an array of doubles from the start.
    if (!windows.compare) windows.keys = ranks = new Array(values.length).fill(0.5);
  };

  const check = (slot: number): number => {
    if (assumeSorted || !before(windows.compare, windows.keys, slot, slot - 1)) return slot;
    const id = slot >> shift;
    throw errorAt(
      "NOT_SORTED",
      id,
      readers[id].taken - ends[id] + slot,
      `not sorted: ${show(keys[slot])} follows ${show(keys[slot - 1])}`,
      { previous: values[slot - 1], value: values[slot] },
    );
  };

  const load = (reader: Reader): number => {
    const { id, taken, left, batch } = reader;
    const start = (id << shift) + 1;
    let end = start + Math.min(left, (1 << shift) - 1);
    values[start - 1] = reader.last;
    // An indexed read that has met several kinds of array boxes the caller's doubles; `at` does not, but is slower.
    if (typeof batch.at(0) === "number")
      for (let slot = start, from = -left; slot < end; slot++) values[slot] = batch.at(from++);
    else for (let slot = start, from = batch.length - left; slot < end; slot++) values[slot] = batch[from++];
    if (key) {
      if (taken) keys[start - 1] = keys[ends[id] - 1];
      for (let slot = start; slot < end; slot++) keys[slot] = key(values[slot]);
    }
    if (kind === undefined) chooseOrder(keys[start]);
    if (!compare) end = kind ? rank(keys, taken ? start - 1 : start, end, kind, ranks, descending ? -1 : 1) : start;
    if (end <= start) {
      const problem = `${show(keys[start])} has no natural order${kind ? ` among ${kind} keys` : ""}; give compare or key`;
      throw errorAt("NOT_COMPARABLE", id, taken, problem);
    }
    ends[id] = end;
    take(reader, end - start, values[end - 1]);
    return taken ? check(start) : start;
  };

  const windows: Windows = { shift, ends, slots: values, keys, compare, load, check };
  return windows;
}

/** Prepares keys for natural order, and returns the slot of the first that is not of the kind. */
function rank(
  keys: unknown[],
  start: number,
  end: number,
  kind: string,
  ranks: number[] | undefined,
  sign: number,
): number {
  let slot = start;
  for (; slot < end; slot++) {
    const key = keys[slot];
    if (kindOf(key) !== kind) break;
    if (ranks) ranks[slot] = sign * (typeof key === "number" ? key : (key as Date).getTime());
  }
  return slot;
}
