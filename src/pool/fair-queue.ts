import { nowMs } from "../common/clock.js";

/** A job's account of the threads' time. */
export interface Share {
  runningCount: number;
  /** On the queue's clock, so that a newcomer is neither owed the past nor behind it. */
  usedMs: number;
}

/** Picks the next job to serve: the one with the fewest parts running, then the one that has used the least time. */
export class FairQueue<Entry extends Share> {
  readonly entries = new Set<Entry>();
  #clockMs = 0;

  add(entry: Entry): void {
    entry.usedMs = this.#clockMs;
    this.entries.add(entry);
  }

  next(isReady: (entry: Entry) => boolean): Entry | undefined {
    let best: Entry | undefined;
    for (const entry of this.entries) {
      const lead = best ? best.runningCount - entry.runningCount || best.usedMs - entry.usedMs : 1;
      if (lead > 0 && isReady(entry)) best = entry;
    }
    return best;
  }

  /** Notes that a part starts, and returns what to call when it ends. */
  start(entry: Entry): () => void {
    // A job earns no credit while it has nothing to run.
    entry.usedMs = this.#clockMs = Math.max(entry.usedMs, this.#clockMs);
    entry.runningCount++;
    const startMs = nowMs();
    return () => {
      const elapsedMs = nowMs() - startMs;
      entry.runningCount--;
      entry.usedMs += elapsedMs;
      // Without this, a stream of one-part jobs would hold the clock still and starve the older ones.
      this.#clockMs += elapsedMs / this.entries.size;
    };
  }
}
