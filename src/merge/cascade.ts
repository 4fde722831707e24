import { type Reader, take } from "./reader.js";

const TOTAL_WIDTH = 65536;
const MIN_WIDTH = 32;
const MAX_WIDTH = 2048;
/** How many rounds in a row may yield less than a value a source before the tree takes over. */
const PATIENCE = 64;

/**
 * Merges typed arrays of numbers in natural order, in rounds. A round takes from every source the values that nothing
 * unread can precede, and merges those runs two by two. No value is held between rounds, so at anything unusual (NaN,
 * disorder, rounds too small to pay) the cascade can stop and leave the rest, and the error messages, to the tree.
 *
 * Returns a function that does one round. That gives the merged values, valid until the next round, and the one reader
 * whose batch they may have used up; or nothing, when the cascade stops.
 */
export function createCascade(readers: Reader[], descending?: boolean): () => [Float64Array, Reader] | undefined {
  const longest = readers.reduce((most, { left }) => Math.max(most, left), 0);
  const width = Math.min(longest, MAX_WIDTH, Math.max(MIN_WIDTH, TOTAL_WIDTH / readers.length)) | 0;
  const area = readers.length * width;
  if (width < MIN_WIDTH) return () => undefined;
  /** Three equal areas: a window for each source, then two that the levels of a round write by turns. */
  const space = new Float64Array(3 * area);
  /** For each source, the part of its window that is yet to be merged. */
  const starts = readers.map(() => 0);
  const ends = readers.map(() => 0);
  /** The start and end of each run of the current level. */
  const runs: number[] = [];
  const sign = descending ? -1 : 1;
  let poorRounds = 0;

  /** Refills a window, and tells whether its values are in order and free of NaN. */
  const load = ({ id, batch, left, index, last }: Reader): boolean => {
    const values = (batch as Float64Array).subarray(batch.length - left, batch.length - left + width);
    starts[id] = id * width;
    ends[id] = id * width + values.length;
    space.set(values, starts[id]);
    if (descending) negate(space, starts[id], ends[id]);
    return isAscending(space, starts[id], ends[id], index > 0 ? sign * (last as number) : -Infinity);
  };

  return () => {
    let limiting: Reader | undefined;
    let bound = 0;
    for (const reader of readers) {
      const { id, left } = reader;
      const held = ends[id] - starts[id];
      if (held < left && held * 2 < width && !load(reader)) return;
      if (left > 0 && (!limiting || space[ends[id] - 1] < bound)) {
        limiting = reader;
        bound = space[ends[id] - 1];
      }
    }
    if (!limiting || poorRounds > PATIENCE) return;

    let count = 0;
    for (const reader of readers) {
      const { id } = reader;
      const start = starts[id];
      // Ties go to the earlier source, which shows in the order of 0 and -0.
      const end = findEnd(space, start, ends[id], bound, +(id <= limiting.id));
      if (end === start) continue;
      runs[count++] = start;
      runs[count++] = starts[id] = end;
      take(reader, end - start, sign * space[end - 1]);
    }
    for (let target = area; count > 2; target = 3 * area - target) {
      const inputs = count;
      // An odd run out is merged with an empty one.
      runs[count] = runs[count + 1] = count = 0;
      for (let i = 0, out = target; i < inputs; i += 4) {
        const end = mergeTwo(space, runs[i], runs[i + 1], runs[i + 2], runs[i + 3], out);
        runs[count++] = out;
        runs[count++] = out = end;
      }
    }
    const [start, end] = runs;
    if (descending) negate(space, start, end);
    poorRounds = end - start < readers.length ? poorRounds + 1 : poorRounds >> 1;
    return [space.subarray(start, end), limiting];
  };
}

function negate(space: Float64Array, start: number, end: number): void {
  for (let i = start; i < end; i++) space[i] = -space[i];
}

function isAscending(space: Float64Array, start: number, end: number, floor: number): boolean {
  let previous = +floor;
  for (let i = start; i < end; previous = space[i++]) if (!(previous <= space[i])) return false;
  return true;
}

/** Where the values below `bound` end, or with `inclusive` at 1, those up to it. */
function findEnd(space: Float64Array, start: number, end: number, bound: number, inclusive: number): number {
  let low = start;
  for (let size = end - start; size > 0; size >>= 1) {
    const value = space[low + ((size - 1) >> 1)];
    low += ((size + 1) >> 1) & -(+(value < bound) | (inclusive & +(value === bound)));
  }
  return low;
}

/**
 * Merges from both ends at once, without branches: each step waits for the one before it, and two such chains run side
 * by side. `| 0` spares the overflow checks. Returns where the output ends.
 */
function mergeTwo(
  space: Float64Array,
  aStart: number,
  aEnd: number,
  bStart: number,
  bEnd: number,
  out: number,
): number {
  const end = out + aEnd - aStart + bEnd - bStart;
  let a = aStart | 0;
  let b = bStart | 0;
  let aLast = (aEnd - 1) | 0;
  let bLast = (bEnd - 1) | 0;
  let front = out | 0;
  let back = (end - 1) | 0;
  while (a <= aLast && b <= bLast && space[b] < space[aLast]) {
    // Neither end can run off either input in this many steps.
    for (const stop = front + Math.min(aLast - a, bLast - b); front <= stop; ) {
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
  while (a <= aLast) space[front++] = space[a++];
  while (b <= bLast) space[front++] = space[b++];
  return end;
}
