import type { Entry } from "../rocksdb/binding.js";
import { type FamilyView, nextPageCount } from "../rocksdb/pages.js";
import { fetchBlocks, firstIdSince, openBlock, refetchBlock } from "./blocks.js";
import type { EventQueue } from "./event-queue.js";
import { headOf, joinRuns, type Run, restOf, sizeOf, sliceRun } from "./run.js";
import { BLOCK_BYTES } from "./stage.js";
import type { Extent, Topic } from "./topic.js";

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
  /** About how many bytes of a topic to hold for each fetch. */
  pageBytes: number;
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
  /** The last id of a block of which only a part was kept. */
  #unfinished: number | undefined;

  constructor({ topic, extent, low, high }: Span, plan: ScanPlan) {
    this.#topic = topic;
    this.#extent = extent;
    this.#plan = plan;
    this.#low = low;
    this.#high = high;
    this.#wanted = plan.limit;
    this.#blockEnd = topic.record.lastId;
  }

  /** Puts each page's events in the queue, and yields their ids. */
  async *ids(queue: EventQueue): AsyncGenerator<number[], void> {
    const { gate, since, until } = this.#plan;
    if (since > this.#extent.firstTime || until <= this.#extent.lastTime) await gate(() => this.#narrowByTime());
    while (this.#hasMore()) yield queue.add(await this.#nextPage());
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
    // The tail is the store's own memory, and callers may write to what they are given.
    const run = this.#pass(tail, sliceRun(tail, this.#low, this.#high));
    return run.count > 0 ? [copyRun(run)] : [];
  }

  async #fetch(): Promise<Run[]> {
    const { view, reverse, pageBytes } = this.#plan;
    const page = await this.#fetchBlocks();
    this.#pageBlocks = nextPageCount(page, { bytes: pageBytes, entries: MAX_PAGE_BLOCKS });
    this.#unfinished = undefined;

    const runs: Run[] = [];
    let room = pageBytes;
    for (const entry of page) {
      const block = openBlock(view, this.#topic, entry, reverse ? this.#high : this.#low);
      const wanted = sliceRun(block, this.#low, this.#high);
      const kept = this.#pass(block, wanted, pageBytes < BLOCK_BYTES ? this.#shareOf(wanted, room) : wanted);
      if (kept.count > 0) runs.push(2 * sizeOf(kept) < sizeOf(block) ? copyRun(kept) : kept);
      room -= sizeOf(kept);
      if (kept !== wanted) this.#unfinished = block.lastId;
      this.#blockEnd = block.baseId;
      if (kept !== wanted || room <= 0 || !this.#hasMore()) break;
    }
    return runs;
  }

  #fetchBlocks(): Promise<Entry[]> {
    const { view, reverse } = this.#plan;
    if (this.#unfinished !== undefined) return refetchBlock(view, this.#topic, this.#unfinished);
    const count = Math.min(this.#pageBlocks, this.#wanted);
    if (!reverse) return fetchBlocks(view, this.#topic, this.#low, false, count);
    const isBlockEnd = this.#high === this.#blockEnd;
    return fetchBlocks(view, this.#topic, this.#high, isBlockEnd, isBlockEnd ? count : 1);
  }

  /** Among thousands of topics, a block is more than one topic may hold: it keeps a part, and fetches the block again. */
  #shareOf(run: Run, room: number): Run {
    const count = Math.ceil((run.count * room) / sizeOf(run));
    if (run.count === 0 || count >= run.count) return run;
    if (!this.#plan.reverse) return headOf(run, Infinity, Infinity, count);
    return restOf(run, headOf(run, Infinity, Infinity, run.count - count));
  }

  /** Moves on past the events that are kept, or past the block if they are all that was wanted of it. */
  #pass(block: Run, wanted: Run, kept = wanted): Run {
    const passed = kept === wanted ? block : kept;
    if (this.#plan.reverse) this.#high = passed.baseId;
    else this.#low = passed.lastId + 1;
    this.#wanted -= kept.count;
    return kept;
  }
}

/** Moves a run to memory of its own, which lets go of what it was cut from. */
function copyRun(run: Run): Run {
  return joinRuns([run], Buffer.allocUnsafeSlow(sizeOf(run)), 0);
}
