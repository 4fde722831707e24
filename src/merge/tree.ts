import { before, type Comparer, countSorted, endsInLongRun, LONG_RUN, NONE, play, replay } from "./matches.js";
import type { Windows } from "./windows.js";

/**
 * A loser tree over the slots of `Windows`. Node n has the children 2n and 2n + 1, and holds the slot that lost the
 * match there; node 0 holds the winner, and the sources are the leaves. Replacing the winner replays only its own
 * path, one comparison a level.
 */
interface Tree {
  /**
   * Writes up to `limit` slots into the first half of `order`, and returns how many: none once every source has ended.
   * It stops at the end of a window and before a value out of order, and needs `replace()` before it runs again.
   */
  run(limit: number): number;
  /** Gives the source of the last slot written its next slot, or NONE. */
  replace(source: number, head: number): void;
}

export function createTree(
  { shift, ends, compare, keys }: Windows,
  firstHeads: number[],
  order: Int32Array,
  assumeSorted?: boolean,
): Tree {
  /** For each source, the node above its leaf. */
  const parents = new Int32Array(ends.length);
  const losers = new Int32Array(ends.length);
  let size = 0;
  let live = 0;
  let inLongRun = false;

  const build = (heads: number[]): void => {
    const winners = heads.concat(heads);
    live = size = heads.length;
    for (let leaf = 0; leaf < size; leaf++) parents[heads[leaf] >> shift] = (size + leaf) >> 1;
    for (let node = size - 1; node > 0; node--) {
      const left = winners[2 * node];
      const right = winners[2 * node + 1];
      winners[node] = play(compare, keys, left, right);
      losers[node] = left ^ right ^ winners[node];
    }
    losers[0] = winners[1];
  };

  const run = (room: number): number => {
    if (live === 0) return 0;
    const winner = losers[0];
    const copies = inLongRun || live === 1;
    let count = Math.min(room, order.length >> 1);
    if (copies) {
      const most = Math.min(ends[winner >> shift] - winner, count);
      count = copyRun(compare, keys, order, most, losers, parents[winner >> shift]);
      inLongRun = count === most || count >= LONG_RUN;
    } else {
      count = (live === 2 ? playPair : playTree)(compare, keys, order, count, losers, ends, shift, parents);
      inLongRun = endsInLongRun(order, count, order[count - 1]);
    }
    const sorted = assumeSorted ? count : countSorted(compare, keys, order, count);
    if (!copies || sorted === count) return sorted;
    // A search among values out of order proves nothing.
    inLongRun = true;
    return run(sorted);
  };

  build(firstHeads);
  return {
    run,
    replace(source, head) {
      if (head === NONE && (--live <= 2 || live * 2 <= size)) {
        build([...losers].filter((slot, node) => node > 0 && node < size && slot !== NONE));
      } else losers[0] = replay(compare, keys, losers, parents[source], head);
    },
  };
}

function playTree(
  compare: Comparer,
  keys: unknown[],
  order: Int32Array,
  limit: number,
  losers: Int32Array,
  ends: Int32Array,
  shift: number,
  parents: Int32Array,
): number {
  const most = limit | 0;
  const bits = shift | 0;
  for (let count = 1, slot = losers[0]; ; count = (count + 1) | 0) {
    order[(count - 1) | 0] = slot;
    const next = (slot + 1) | 0;
    if (count === most || next === ends[slot >> bits] || endsInLongRun(order, count, slot)) return count;
    slot = replay(compare, keys, losers, parents[slot >> bits], next);
  }
}

function playPair(
  compare: Comparer,
  keys: unknown[],
  order: Int32Array,
  limit: number,
  losers: Int32Array,
  ends: Int32Array,
  shift: number,
): number {
  const most = limit | 0;
  let earlier = Math.min(losers[0], losers[1]);
  let later = Math.max(losers[0], losers[1]);
  const earlierEnd = ends[earlier >> shift];
  const laterEnd = ends[later >> shift];
  for (let count = 1, laterWins = +(losers[0] === later); ; count = (count + 1) | 0) {
    const slot = earlier ^ ((earlier ^ later) & -laterWins);
    order[(count - 1) | 0] = slot;
    later = (later + laterWins) | 0;
    earlier = (earlier + (laterWins ^ 1)) | 0;
    if (count === most || earlier === earlierEnd || later === laterEnd || endsInLongRun(order, count, slot)) {
      losers[1] = laterWins ? earlier : later;
      return count;
    }
    laterWins = before(compare, keys, later, earlier);
  }
}

/** Takes, by binary search, up to `most` values of the winning source that beat the best of the others. */
function copyRun(
  compare: Comparer,
  keys: unknown[],
  order: Int32Array,
  most: number,
  losers: Int32Array,
  parent: number,
): number {
  const winner = losers[0];
  let rival = NONE;
  for (let node = parent; node > 0 && most > 1; node >>= 1) rival = play(compare, keys, rival, losers[node]);
  let count = 1;
  // The last slot is tried first: a long run usually fills the window.
  for (let high = most, probe = most - 1; count < high; probe = (count + high) >> 1) {
    if (play(compare, keys, winner + probe, rival) === rival) high = probe;
    else count = probe + 1;
  }
  for (let i = 0; i < count; i++) order[i] = winner + i;
  return count;
}
