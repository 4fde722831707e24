import type { TypedArrayClass } from "./batches.js";
import type { Reader } from "./reader.js";
import type { Settings } from "./settings.js";
import type { TypedArray } from "./types.js";

const TOTAL_WIDTH = 65536;
const MIN_WIDTH = 32;
const MAX_WIDTH = 2048;
/** How many rounds' worth of visits to every source may go unpaid before the tree takes over. */
const PATIENCE = 64;

/**
 * Merges typed arrays of numbers in natural order, in rounds. A round takes from every source the values that nothing
 * unread can precede, and merges those runs two by two. No value is held between rounds, so at anything unusual (NaN,
 * disorder, rounds too small to pay) it can stop and leave the rest, and the error messages, to the tree.
 */
export class Cascade {
  private readers: Reader[];
  private readonly Class: TypedArrayClass;
  private readonly settings: Settings;
  private readonly width: number;
  /** Three equal areas: a window for each source, then two that the levels of a round write by turns. */
  private readonly space: Float64Array;
  /** For each source, the part of its window that is yet to be merged. */
  private readonly starts: number[];
  private readonly ends: number[];
  /** The start and end of each run of the current level. */
  private readonly runs: number[] = [];
  private mergedStart = 0;
  private mergedEnd = 0;
  private credit: number;
  private reused: TypedArray | undefined;

  static suits(readers: Reader[]): boolean {
    let total = 0;
    for (const reader of readers) total += reader.remaining;
    return total >= readers.length * MIN_WIDTH && readers.every(({ batch }) => typeof batch[0] !== "bigint");
  }

  constructor(readers: Reader[], Class: TypedArrayClass, settings: Settings) {
    const longest = readers.reduce((most, reader) => Math.max(most, reader.remaining), 0);
    this.readers = readers;
    this.Class = Class;
    this.settings = settings;
    this.width = Math.max(MIN_WIDTH, Math.min(longest, MAX_WIDTH, Math.ceil(TOTAL_WIDTH / readers.length)));
    this.space = new Float64Array(3 * readers.length * this.width);
    this.starts = readers.map(() => 0);
    this.ends = readers.map(() => 0);
    this.credit = PATIENCE * readers.length;
  }

  /** The next batch of the last round, if any is left. */
  take(): TypedArray | undefined {
    const count = Math.min(this.mergedEnd - this.mergedStart, this.settings.batchSize);
    if (count === 0) return undefined;
    const merged = this.space.subarray(this.mergedStart, this.mergedStart + count);
    this.mergedStart += count;
    if (this.settings.descending) negate(merged, 0, count);
    if (!this.settings.reuse) return new this.Class(merged);
    this.reused ??= new this.Class(Math.min(this.settings.batchSize, this.space.length / 3));
    (this.reused as Float64Array).set(merged);
    return this.reused.subarray(0, count);
  }

  /** Merges up to the end of one source's window and returns that source, or declines to go on. */
  round(): Reader | undefined {
    const { space, starts, ends, runs } = this;
    if (this.credit < 0) return undefined;
    let limiting: Reader | undefined;
    let bound = 0;
    for (const reader of this.readers) {
      if (reader.remaining === 0) continue;
      const held = ends[reader.id] - starts[reader.id];
      if (held < reader.remaining && held * 2 < this.width && !this.load(reader)) return undefined;
      const last = space[ends[reader.id] - 1];
      if (limiting && last >= bound) continue;
      limiting = reader;
      bound = last;
    }
    if (!limiting) return undefined;

    let runCount = 0;
    for (const reader of this.readers) {
      const start = starts[reader.id];
      // Ties go to the earlier source, which shows in the order of 0 and -0.
      const end = findEnd(space, start, ends[reader.id], bound, reader.id <= limiting.id);
      if (end === start) continue;
      runs[2 * runCount] = start;
      runs[2 * runCount++ + 1] = starts[reader.id] = end;
      reader.take(end - start, this.settings.descending ? -space[end - 1] : space[end - 1]);
    }
    this.mergeRuns(runCount);
    const gain = this.mergedEnd - this.mergedStart - this.readers.length;
    this.credit = Math.min(this.credit + gain, PATIENCE * TOTAL_WIDTH);
    return limiting;
  }

  /** Refills a window, and tells whether its values are fit to merge. */
  private load(reader: Reader): boolean {
    const { space } = this;
    const { descending, checksOrder } = this.settings;
    const count = Math.min(reader.remaining, this.width);
    const start = reader.id * this.width;
    const end = start + count;
    space.set((reader.batch as Float64Array).subarray(reader.offset, reader.offset + count), start);
    if (descending) negate(space, start, end);
    this.starts[reader.id] = start;
    this.ends[reader.id] = end;
    const floor = reader.index > 0 && checksOrder ? (reader.last as number) * (descending ? -1 : 1) : -Infinity;
    return isAscending(space, start, end, floor);
  }

  private mergeRuns(runCount: number): void {
    const { space, runs } = this;
    const area = space.length / 3;
    let target = area;
    for (let count = runCount; count > 1; count = (count + 1) >> 1) {
      let out = target;
      for (let run = 0; run < count; run += 2) {
        const a = runs[2 * run];
        const aEnd = runs[2 * run + 1];
        const b = run + 1 < count ? runs[2 * run + 2] : aEnd;
        const bEnd = run + 1 < count ? runs[2 * run + 3] : aEnd;
        mergeTwo(space, a, aEnd, b, bEnd, out);
        runs[run] = out;
        out += aEnd - a + bEnd - b;
        runs[run + 1] = out;
      }
      target = 3 * area - target;
    }
    this.mergedStart = runs[0];
    this.mergedEnd = runs[1];
  }
}

function negate(numbers: Float64Array, start: number, end: number): void {
  for (let i = start; i < end; i++) numbers[i] = -numbers[i];
}

/** False also when there is a NaN. */
function isAscending(space: Float64Array, start: number, end: number, floor: number): boolean {
  if (!(floor <= space[start])) return false;
  for (let i = start + 1; i < end; i++) if (!(space[i - 1] <= space[i])) return false;
  return true;
}

function findEnd(space: Float64Array, start: number, end: number, bound: number, inclusive: boolean): number {
  if (start === end || space[start] > bound) return start;
  let low = start;
  for (let size = end - start; size > 0; size >>= 1) {
    const value = space[low + ((size - 1) >> 1)];
    low += ((size + 1) >> 1) & -(+(value < bound) | (+inclusive & +(value === bound)));
  }
  return low;
}

/**
 * Merges from both ends at once, without branches: each step waits for the one before it, and two such chains run side
 * by side. `| 0` spares the overflow checks.
 */
function mergeTwo(space: Float64Array, aStart: number, aEnd: number, bStart: number, bEnd: number, out: number): void {
  let a = aStart | 0;
  let b = bStart | 0;
  let aLast = (aEnd - 1) | 0;
  let bLast = (bEnd - 1) | 0;
  let front = out | 0;
  let back = (out + (aLast - a) + (bLast - b) + 1) | 0;
  while (a <= aLast && b <= bLast && space[b] < space[aLast]) {
    // Neither end can run off either input in this many steps.
    const stop = (front + Math.min(aLast - a, bLast - b) + 1) | 0;
    while (front < stop) {
      const bFirst = +(space[b] < space[a]);
      const aFinal = +(space[bLast] < space[aLast]);
      space[front] = space[a ^ ((a ^ b) & -bFirst)];
      space[back] = space[bLast ^ ((aLast ^ bLast) & -aFinal)];
      a = (a + (bFirst ^ 1)) | 0;
      b = (b + bFirst) | 0;
      aLast = (aLast - aFinal) | 0;
      bLast = (bLast - (aFinal ^ 1)) | 0;
      front = (front + 1) | 0;
      back = (back - 1) | 0;
    }
  }
  move(space, a, aLast + 1, front);
  move(space, b, bLast + 1, front + aLast + 1 - a);
}

function move(space: Float64Array, start: number, end: number, out: number): void {
  // A call to copyWithin costs as much as moving a few dozen values.
  if (end - start > 32) space.copyWithin(out, start, end);
  else for (let i = start; i < end; i++) space[out + i - start] = space[i];
}
