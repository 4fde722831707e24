// The loops that run once a value. They take all that they use as arguments, which stay in registers, and use masks
// in place of branches, which random input would mispredict half the time. `| 0` spares the overflow checks.
import type { Compare } from "./types.js";

/** Stands for a source that has ended, and loses every match. */
export const NONE = -1;
/** After this many wins in a row, a source's run is searched for its end instead of played out. */
export const LONG_RUN = 12;

/** Orders keys; without one, the keys are numbers. */
export type Comparer = Compare<unknown> | undefined;

/** 1 if the key in slot `a` comes strictly before that in slot `b`, else 0. */
export function before(compare: Comparer, keys: unknown[], a: number, b: number): number {
  return compare === undefined ? +((keys[a] as number) < (keys[b] as number)) : +(compare(keys[a], keys[b]) < 0);
}

/** The slot that goes out first. */
export function play(compare: Comparer, keys: unknown[], a: number, b: number): number {
  const both = a ^ b;
  const later = b ^ (both & ((b - a) >> 31));
  const earlier = later ^ both;
  return earlier < 0 ? later : earlier ^ (both & -before(compare, keys, later, earlier));
}

/** Plays `head` from the node `parent` up to the root, and returns the winner. */
export function replay(compare: Comparer, keys: unknown[], losers: Int32Array, parent: number, head: number): number {
  let winner = head | 0;
  for (let node = parent | 0; node > 0; node >>= 1) {
    const rival = losers[node];
    const both = winner ^ rival;
    winner = play(compare, keys, winner, rival);
    losers[node] = winner ^ both;
  }
  return winner;
}

export function endsInLongRun(order: Int32Array, count: number, last: number): boolean {
  return count > LONG_RUN && ((last - order[(count - LONG_RUN - 1) | 0]) | 0) === LONG_RUN;
}

/**
 * How many of the first `count` slots are in order. A value that is less than its predecessor beats all that its
 * predecessor beat, and so goes out straight after it: only a source that wins twice running needs a check.
 */
export function countSorted(compare: Comparer, keys: unknown[], order: Int32Array, count: number): number {
  const end = count | 0;
  // The slots to check are listed after the `count` in use.
  let suspects = end;
  for (let i = 1, previous = order[0]; i < end; i++) {
    const slot = order[i];
    order[suspects] = slot;
    suspects = (suspects + +(((slot - previous) | 0) === 1)) | 0;
    previous = slot;
  }
  for (let i = end; i < suspects; i++) {
    const slot = order[i];
    if (before(compare, keys, slot, (slot - 1) | 0)) return order.indexOf(slot);
  }
  return count;
}
