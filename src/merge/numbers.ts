// The loops of the cascade, over ranges of one Float64Array. `| 0` spares the overflow checks.
import type { Comparer } from "./matches.js";
import type { Compare } from "./types.js";

export function negate(numbers: Float64Array): void {
  for (let i = 0, { length } = numbers; i < length; i++) numbers[i] = -numbers[i];
}

// An indexed read is fast while it meets one kind of array, and V8 converts a plain array before reading it once the read
// has met others. So doubles have a loop of their own; `at` takes any array, and boxes each double.

/** Copies values, times `sign`, and tells whether they are numbers that ascend from `floor`. */
export function loadDoubles(to: Float64Array, from: unknown[], offset: number, floor: number, sign: number): boolean {
  for (let i = 0, { length } = to, previous = +floor; i < length; i++) {
    const value = from[offset + i];
    if (typeof value !== "number" || !(previous <= sign * value)) return false;
    to[i] = previous = sign * value;
  }
  return true;
}

/** What is not a number becomes NaN. */
export function copyNumbers(to: Float64Array, from: unknown[], offset: number): void {
  for (let i = 0, { length } = to; i < length; i++) {
    const value = from.at(offset + i);
    to[i] = typeof value === "number" ? value : Number.NaN;
  }
}

/** False also when there is a NaN. */
export function isAscending(numbers: Float64Array, floor: number): boolean {
  for (let i = 0, { length } = numbers, previous = +floor; i < length; i++) {
    const value = numbers[i];
    if (!(previous <= value)) return false;
    previous = value;
  }
  return true;
}

/** Whether `compare` agrees that `a` goes before `b`, or they are the same number. 0 and -0 are left to the tree. */
export function confirms(compare: Compare<unknown>, a: number, b: number): boolean {
  return a === b ? Object.is(a, b) : compare(a, b) < 0;
}

/** Whether `compare`, if there is one, agrees with the numbers' order. A `copy` costs little while its calls run. */
export function confirmsAll(numbers: Float64Array, before: number, compare: Comparer, copy?: number[]): boolean {
  for (let i = 0, { length } = numbers, previous = before; i < length; i++) {
    const value = numbers[i];
    if (copy) copy[i] = value;
    if (compare && !confirms(compare, previous, value)) return false;
    previous = value;
  }
  return true;
}

/** Where the values below `bound` end, or with `inclusive` at 1, those up to it. */
export function findEnd(space: Float64Array, start: number, end: number, bound: number, inclusive: number): number {
  let low = start;
  for (let size = space[start] > bound ? 0 : end - start; size > 0; size >>= 1) {
    const value = space[low + ((size - 1) >> 1)];
    low += ((size + 1) >> 1) & -(+(value < bound) | (inclusive & +(value === bound)));
  }
  return low;
}

/**
 * Merges from both ends at once, without branches: each step waits for the one before it, and two such chains run side
 * by side. Returns where the output ends.
 */
export function mergeTwo(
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
      space[front] = space[(a + Math.imul(b - a, bFirst)) | 0];
      space[back] = space[(bLast + Math.imul(aLast - bLast, aFinal)) | 0];
      a = (a + (bFirst ^ 1)) | 0;
      b = (b + bFirst) | 0;
      aLast = (aLast - aFinal) | 0;
      bLast = (bLast - (aFinal ^ 1)) | 0;
      front = (front + 1) | 0;
      back = (back - 1) | 0;
    }
  }
  space.copyWithin(front, a, aLast + 1).copyWithin(front + aLast + 1 - a, b, bLast + 1);
  return end;
}
