import type { Windows } from "./windows.js";

export const NONE = -1;
/** After this many wins in a row, a source's run is searched for its end instead of played out. */
const LONG_RUN = 12;

/**
 * A loser tree over the slots of `Windows`. Node n has the children 2n and 2n + 1, and holds the slot that lost the
 * match there; the sources are the leaves. Replacing the winner replays only its own path, one comparison a level.
 */
export class Tree {
  /** The slots that the last `run()` put in order. */
  readonly order: number[] = [];
  /** How many sources have not ended. */
  live = 0;
  /** The source whose window has run out. It needs `resume()` or `remove()` before the next `run()`. */
  drained = NONE;

  private readonly windows: Windows;
  private readonly checksOrder: boolean;
  private losers: number[] = [];
  /** For each source, the node above its leaf. */
  private readonly parents: number[];
  private winner = NONE;
  private previous = NONE;
  private inLongRun = false;
  private readonly suspects: number[] = [];

  constructor(windows: Windows, heads: number[], checksOrder: boolean) {
    this.windows = windows;
    this.checksOrder = checksOrder;
    this.parents = windows.ends.slice();
    this.build(heads);
  }

  resume(head: number): void {
    this.winner = this.replay(head, this.parents[this.drained]);
    this.drained = NONE;
  }

  remove(): void {
    const { losers } = this;
    let node = this.parents[this.drained];
    this.drained = NONE;
    if (--this.live <= 2 || this.live * 2 <= losers.length) {
      this.build(losers.filter((slot) => slot !== NONE));
      return;
    }
    while (losers[node] === NONE) node >>= 1;
    const head = losers[node];
    losers[node] = NONE;
    this.winner = this.replay(head, node >> 1);
  }

  /** Puts from 1 to `limit` slots in `order`, and returns how many. */
  run(limit: number): number {
    const { windows, order, winner, checksOrder } = this;
    if (checksOrder && winner === this.previous + 1 && windows.before(winner, winner - 1)) {
      throw windows.notSorted(winner);
    }
    let count: number;
    if (this.inLongRun || this.live === 1) count = this.copyRun(limit);
    else {
      count = this.live === 2 ? this.playPair(limit) : this.playTree(limit);
      this.inLongRun = endsInLongRun(order, count);
      const sorted = checksOrder ? this.countSorted(count) : count;
      if (sorted < count) {
        // The next run reports it, once the values before it are out.
        this.winner = order[sorted];
        this.previous = order[sorted - 1];
        return sorted;
      }
    }
    const last = order[count - 1];
    this.previous = last;
    this.drained = last >> windows.shift;
    if (last + 1 < windows.ends[this.drained]) this.resume(last + 1);
    return count;
  }

  private build(heads: number[]): void {
    const size = heads.length;
    const winners = heads.concat(heads);
    this.live = size;
    this.losers = heads.slice();
    if (size === 0) return;
    for (let leaf = 0; leaf < size; leaf++) this.parents[heads[leaf] >> this.windows.shift] = (size + leaf) >> 1;
    for (let node = size - 1; node > 0; node--) {
      const left = winners[2 * node];
      const right = winners[2 * node + 1];
      winners[node] = this.play(left, right);
      this.losers[node] = left ^ right ^ winners[node];
    }
    this.losers[0] = NONE;
    this.winner = winners[1];
  }

  /** The slot that goes out first. Masks stand in for branches, which random input would mispredict half the time. */
  private play(a: number, b: number): number {
    const both = a ^ b;
    const earlier = a ^ (both & ((b - a) >> 31));
    return earlier ^ (both & -this.windows.before(earlier ^ both, earlier));
  }

  private replay(head: number, parent: number): number {
    const { losers } = this;
    let winner = head;
    for (let node = parent; node > 0; node >>= 1) {
      const rival = losers[node];
      if (rival === NONE) continue;
      const both = winner ^ rival;
      winner = this.play(winner, rival);
      losers[node] = winner ^ both;
    }
    return winner;
  }

  private playTree(limit: number): number {
    const { order, parents } = this;
    const { shift, ends } = this.windows;
    let { winner } = this;
    for (let count = 0; ; ) {
      order[count++] = winner;
      const source = winner >> shift;
      if (count === limit || winner + 1 === ends[source] || endsInLongRun(order, count)) return count;
      winner = this.replay(winner + 1, parents[source]);
    }
  }

  private playPair(limit: number): number {
    const { order, windows, winner, losers } = this;
    let earlier = Math.min(winner, losers[1]);
    let later = Math.max(winner, losers[1]);
    const earlierEnd = windows.ends[earlier >> windows.shift];
    const laterEnd = windows.ends[later >> windows.shift];
    let laterWins = +(winner === later);
    for (let count = 0; ; ) {
      order[count++] = earlier ^ ((earlier ^ later) & -laterWins);
      later = (later + laterWins) | 0;
      earlier = (earlier + (laterWins ^ 1)) | 0;
      if (count === limit || earlier === earlierEnd || later === laterEnd || endsInLongRun(order, count)) {
        losers[1] = laterWins ? earlier : later;
        return count;
      }
      laterWins = windows.before(later, earlier);
    }
  }

  /** Takes all the values of the winning source that beat the best of the others. */
  private copyRun(limit: number): number {
    const { order, windows, winner, losers } = this;
    const source = winner >> windows.shift;
    const bound = Math.min(windows.ends[source], winner + limit);
    let rival = NONE;
    for (let node = this.parents[source]; node > 0 && bound > winner + 1; node >>= 1) {
      if (losers[node] !== NONE) rival = rival === NONE ? losers[node] : this.play(rival, losers[node]);
    }
    let end = this.findRunEnd(bound, rival);
    if (this.checksOrder) {
      let sortedEnd = winner + 1;
      while (sortedEnd < end && !windows.before(sortedEnd, sortedEnd - 1)) sortedEnd++;
      // A search among values out of order proves nothing.
      if (sortedEnd < end) end = this.findRunEnd(sortedEnd, rival);
    }
    const count = end - winner;
    for (let i = 0; i < count; i++) order[i] = winner + i;
    this.inLongRun = end === bound || count >= LONG_RUN;
    return count;
  }

  private findRunEnd(bound: number, rival: number): number {
    if (rival === NONE) return bound;
    let low = this.winner + 1;
    let high = bound;
    // The last slot is tried first: a long run usually fills the window.
    for (let probe = high - 1; low < high; probe = (low + high) >> 1) {
      if (this.play(probe, rival) === probe) low = probe + 1;
      else high = probe;
    }
    return low;
  }

  /**
   * How many of the first `count` slots are in order. A value that is less than its predecessor beats all that its
   * predecessor beat, and so goes out straight after it: only a source that wins twice running needs a check.
   */
  private countSorted(count: number): number {
    const { order, suspects, windows } = this;
    let suspectCount = 0;
    for (let i = 1; i < count; i++) {
      suspects[suspectCount] = i;
      suspectCount += +(order[i] === order[i - 1] + 1);
    }
    for (let i = 0; i < suspectCount; i++) {
      const slot = order[suspects[i]];
      if (windows.before(slot, slot - 1)) return suspects[i];
    }
    return count;
  }
}

function endsInLongRun(order: number[], count: number): boolean {
  return count > LONG_RUN && order[count - 1] - order[count - 1 - LONG_RUN] === LONG_RUN;
}
