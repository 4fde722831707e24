import type { Windows } from "./windows.js";

/** Stands for a source that has ended, and loses every match. */
export const NONE = -1;
/** After this many wins in a row, a source's run is searched for its end instead of played out. */
const LONG_RUN = 12;

/**
 * A loser tree over the slots of `Windows`. Node n has the children 2n and 2n + 1, and holds the slot that lost the
 * match there; the sources are the leaves. Replacing the winner replays only its own path, one comparison a level.
 */
export interface Tree {
  /**
   * Writes up to `limit` slots into `order`, and returns how many: none once every source has ended. It stops at the
   * end of a window and before a value out of order, and needs `replace()` before it runs again.
   */
  run(limit: number): number;
  /** Gives the source of the last slot written its next slot, or NONE. */
  replace(source: number, head: number): void;
}

export function createTree(windows: Windows, firstHeads: number[], order: number[], assumeSorted?: boolean): Tree {
  const { shift, ends, before } = windows;
  /** For each source, the node above its leaf. */
  const parents = ends.slice();
  const suspects: number[] = [];
  let losers: number[];
  let winner: number;
  let live: number;
  let inLongRun = false;

  /** The slot that goes out first. Masks stand in for branches, which random input would mispredict half the time. */
  const play = (a: number, b: number): number => {
    const both = a ^ b;
    const later = b ^ (both & ((b - a) >> 31));
    const earlier = later ^ both;
    return earlier === NONE ? later : earlier ^ (both & -before(later, earlier));
  };

  const build = (heads: number[]): void => {
    const winners = heads.concat(heads);
    live = heads.length;
    losers = heads;
    for (let leaf = 0; leaf < live; leaf++) parents[heads[leaf] >> shift] = (live + leaf) >> 1;
    for (let node = live - 1; node > 0; node--) {
      const left = winners[2 * node];
      const right = winners[2 * node + 1];
      winners[node] = play(left, right);
      losers[node] = left ^ right ^ winners[node];
    }
    losers[0] = NONE;
    winner = winners[1];
  };

  const replay = (source: number, head: number): number => {
    let best = head;
    for (let node = parents[source]; node > 0; node >>= 1) {
      const rival = losers[node];
      const both = best ^ rival;
      best = play(best, rival);
      losers[node] = best ^ both;
    }
    return best;
  };

  const endsInLongRun = (count: number): boolean =>
    count > LONG_RUN && order[count - 1] - order[count - 1 - LONG_RUN] === LONG_RUN;

  const playTree = (limit: number): number => {
    for (let count = 0, slot = winner; ; ) {
      order[count++] = slot;
      const source = slot >> shift;
      if (count === limit || slot + 1 === ends[source] || endsInLongRun(count)) return count;
      slot = replay(source, slot + 1);
    }
  };

  const playPair = (limit: number): number => {
    let earlier = Math.min(winner, losers[1]);
    let later = Math.max(winner, losers[1]);
    const earlierEnd = ends[earlier >> shift];
    const laterEnd = ends[later >> shift];
    for (let count = 0, laterWins = +(winner === later); ; laterWins = before(later, earlier)) {
      order[count++] = earlier ^ ((earlier ^ later) & -laterWins);
      later = (later + laterWins) | 0;
      earlier = (earlier + (laterWins ^ 1)) | 0;
      if (count === limit || earlier === earlierEnd || later === laterEnd || endsInLongRun(count)) {
        losers[1] = laterWins ? earlier : later;
        return count;
      }
    }
  };

  /**
   * How many of the first `count` slots are in order. A value that is less than its predecessor beats all that its
   * predecessor beat, and so goes out straight after it: only a source that wins twice running needs a check.
   */
  const countSorted = (count: number): number => {
    if (assumeSorted) return count;
    let suspectCount = 0;
    for (let i = 1; i < count; i++) {
      suspects[suspectCount] = i;
      suspectCount += +(order[i] === order[i - 1] + 1);
    }
    for (let i = 0; i < suspectCount; i++) {
      const slot = order[suspects[i]];
      if (before(slot, slot - 1)) return suspects[i];
    }
    return count;
  };

  /** Takes, by binary search, all the values of the winning source that beat the best of the others. */
  const copyRun = (limit: number): number => {
    const source = winner >> shift;
    const most = Math.min(ends[source] - winner, limit);
    let rival = NONE;
    for (let node = parents[source]; node > 0 && most > 1; node >>= 1) rival = play(rival, losers[node]);
    let count = 1;
    // The last slot is tried first: a long run usually fills the window.
    for (let high = most, probe = most - 1; count < high; probe = (count + high) >> 1) {
      if (play(winner + probe, rival) === rival) high = probe;
      else count = probe + 1;
    }
    for (let i = 0; i < count; i++) order[i] = winner + i;
    inLongRun = count === most || count >= LONG_RUN;
    const sorted = countSorted(count);
    // A search among values out of order proves nothing.
    return sorted < count ? copyRun(sorted) : count;
  };

  build(firstHeads);
  return {
    run(limit) {
      if (live === 0) return 0;
      if (inLongRun || live === 1) return copyRun(limit);
      const count = live === 2 ? playPair(limit) : playTree(limit);
      inLongRun = endsInLongRun(count);
      return countSorted(count);
    },
    replace(source, head) {
      if (head === NONE && (--live <= 2 || live * 2 <= losers.length)) build(losers.filter((slot) => slot !== NONE));
      else winner = replay(source, head);
    },
  };
}
