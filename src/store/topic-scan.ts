import { type FamilyView, inAdvance, nextPageCount } from "../rocksdb/pages.js";
import { fetchBlocks, firstIdSince, openBlock } from "./blocks.js";
import { decodeRun, headOf, joinRuns, type Run, restOf, sizeOf, sliceRun, totalSize } from "./run.js";
import { BLOCK_BYTES } from "./stage.js";
import type { Extent, Topic } from "./topic.js";
import type { StoredEvent } from "./types.js";

/** The ids to read from one topic, all within its extent. */
export interface Span {
  topic: Topic;
  extent: Extent;
  low: number;
  high: number;
}

/** What the scans of one read have in common. */
export interface ScanPlan {
  view: FamilyView;
  since: number;
  until: number;
  reverse: boolean;
  limit: number;
  /** About how many bytes each topic may hold. */
  pageBytes: number;
  /** Whether the next page is fetched while this one is handed out. */
  readsAhead: boolean;
  /** About how many events are decoded at a time. Until then they stay bytes, which cost the collector nothing. */
  batchEvents: number;
  /** Runs work that opens a native iterator, when few enough others have one. */
  gate<Result>(work: () => Promise<Result>): Promise<Result>;
}

const MAX_PAGE_BLOCKS = 256;

/** Reads one span, a page of blocks at a time. Between pages it holds nothing native, so any number can be under way. */
export class TopicScan {
  readonly #topic: Topic;
  readonly #extent: Extent;
  readonly #plan: ScanPlan;
  /** The ids that have yet to be fetched. */
  #low: number;
  #high: number;
  #wanted: number;
  #pageBlocks = 1;
  /** An id that is known to end a block. A reverse scan can start only from such an id. */
  #blockEnd: number;

  constructor({ topic, extent, low, high }: Span, plan: ScanPlan) {
    this.#topic = topic;
    this.#extent = extent;
    this.#plan = plan;
    this.#low = low;
    this.#high = high;
    this.#wanted = plan.limit;
    this.#blockEnd = topic.record.lastId;
  }

  async *batches(): AsyncGenerator<StoredEvent[], void> {
    const { gate, since, until, readsAhead, batchEvents } = this.#plan;
    if (since > this.#extent.firstTime || until <= this.#extent.lastTime) await gate(() => this.#narrowByTime());
    let next: Promise<Run[]> | undefined;
    while (next || this.#hasMore()) {
      const runs = await (next ?? this.#nextPage());
      next = readsAhead && this.#hasMore() ? inAdvance(this.#nextPage()) : undefined;
      for (let start = 0, end = 0; start < runs.length; start = end) {
        for (let count = 0; end < runs.length && count < batchEvents; end++) count += runs[end].count;
        yield this.#decode(runs, start, end);
      }
    }
  }

  #hasMore(): boolean {
    return this.#low <= this.#high && this.#wanted > 0;
  }

  async #narrowByTime(): Promise<void> {
    const { view, since, until } = this.#plan;
    this.#low = Math.max(this.#low, await firstIdSince(view, this.#topic, this.#extent, since));
    this.#high = Math.min(this.#high, (await firstIdSince(view, this.#topic, this.#extent, until)) - 1);
  }

  /** The next runs, in the order of the read. */
  async #nextPage(): Promise<Run[]> {
    const { record, tail } = this.#topic;
    if (!tail || (this.#plan.reverse ? this.#high : this.#low) <= record.lastId) {
      return this.#plan.gate(() => this.#fetch());
    }
    const runs: Run[] = [];
    this.#take(tail, runs);
    // The tail is the store's own memory, and callers may write to what they are given.
    return copyRuns(runs);
  }

  async #fetch(): Promise<Run[]> {
    const { view, reverse, pageBytes } = this.#plan;
    const topic = this.#topic;
    const backward = reverse && this.#high === this.#blockEnd;
    const count = reverse === backward ? Math.min(this.#pageBlocks, this.#wanted) : 1;
    const page = await fetchBlocks(view, topic, reverse ? this.#high : this.#low, backward, count);
    this.#pageBlocks = nextPageCount(page, { bytes: pageBytes, entries: MAX_PAGE_BLOCKS });

    const runs: Run[] = [];
    for (const entry of page) {
      const block = openBlock(view, topic, entry, reverse ? this.#high : this.#low);
      this.#blockEnd = block.baseId;
      if (!this.#take(block, runs)) return copyRuns(runs);
      if (!this.#hasMore()) break;
    }
    return runs;
  }

  /**
   * Adds what is wanted of a block to `runs`, in pieces of a batch at most. Among thousands of topics, a block is more
   * than one topic's share: then this stops early and returns false, and the block is fetched again for the rest.
   */
  #take(block: Run, runs: Run[]): boolean {
    const { reverse, batchEvents, pageBytes } = this.#plan;
    const pieces: Run[] = [];
    for (let rest = sliceRun(block, this.#low, this.#high); rest.count > 0; ) {
      const piece = headOf(rest, Infinity, Infinity, batchEvents);
      pieces.push(piece);
      if (piece === rest) break;
      rest = restOf(rest, piece);
    }
    if (reverse) pieces.reverse();

    let room = pageBytes < BLOCK_BYTES ? pageBytes - totalSize(runs) : Infinity;
    for (const piece of pieces) {
      if (room <= 0 || this.#wanted <= 0) return false;
      runs.push(piece);
      room -= sizeOf(piece);
      this.#wanted -= piece.count;
      this.#pass(piece);
    }
    this.#pass(block);
    return pageBytes >= BLOCK_BYTES || 2 * totalSize(pieces) >= sizeOf(block);
  }

  #pass(run: Run): void {
    if (this.#plan.reverse) this.#high = run.baseId;
    else this.#low = run.lastId + 1;
  }

  #decode(runs: readonly Run[], start: number, end: number): StoredEvent[] {
    const { name } = this.#topic;
    const events: StoredEvent[] = [];
    if (this.#plan.reverse) {
      for (let index = end - 1; index >= start; index--) decodeRun(runs[index], name, events);
      return events.reverse();
    }
    for (let index = start; index < end; index++) decodeRun(runs[index], name, events);
    return events;
  }
}

/** Moves runs to memory of their own, which lets go of the blocks that they were cut from. */
function copyRuns(runs: readonly Run[]): Run[] {
  const bytes = Buffer.allocUnsafeSlow(totalSize(runs));
  let at = 0;
  return runs.map((run) => {
    at += sizeOf(run);
    return joinRuns([run], bytes, at - sizeOf(run));
  });
}
