import type { Entry } from "../rocksdb/binding.js";
import { nextPageCount } from "../rocksdb/pages.js";
import { type BlockFetcher, MAX_PAGE_BLOCKS } from "./block-fetcher.js";
import { fetchBlocks, firstIdSince, openBlock } from "./blocks.js";
import type { EventQueue } from "./event-queue.js";
import { damagedError } from "./format.js";
import { copyRun, headOf, type Run, restOf, sizeOf, sliceRun } from "./run.js";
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
  fetcher: BlockFetcher;
  since: number;
  until: number;
  reverse: boolean;
  limit: number;
  /** About how many bytes of a topic to hold for each fetch. */
  pageBytes: number;
}

/** Reads one span, a page of blocks at a time. */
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
    const { fetcher, since, until } = this.#plan;
    if (since > this.#extent.firstTime || until <= this.#extent.lastTime)
      await fetcher.inTurn(() => this.#narrowByTime());
    while (this.#hasMore()) {
      const ids = queue.add(await this.#nextPage());
      if (!ids) throw damagedError(fetcher.view.binding.folder, `a block of topic "${this.#topic.name}" is malformed`);
      yield ids;
    }
  }

  #hasMore(): boolean {
    return this.#low <= this.#high && this.#wanted > 0;
  }

  async #narrowByTime(): Promise<void> {
    const {
      fetcher: { view },
      since,
      until,
    } = this.#plan;
    this.#low = Math.max(this.#low, await firstIdSince(view, this.#topic, this.#extent, since));
    this.#high = Math.min(this.#high, (await firstIdSince(view, this.#topic, this.#extent, until)) - 1);
  }

  /** The next runs, in the order of the read. */
  async #nextPage(): Promise<Run[]> {
    const { record, tail } = this.#topic;
    if (!tail || (this.#plan.reverse ? this.#high : this.#low) <= record.lastId) {
      return this.#plan.fetcher.inTurn(() => this.#fetch());
    }
    // The tail is the store's own memory, and callers may write to what they are given.
    const run = this.#pass(tail, sliceRun(tail, this.#low, this.#high));
    return run.count > 0 ? [copyRun(run)] : [];
  }

  async #fetch(): Promise<Run[]> {
    const { fetcher, reverse, pageBytes } = this.#plan;
    const page = await this.#fetchBlocks();
    this.#pageBlocks = nextPageCount(page, { bytes: pageBytes, entries: MAX_PAGE_BLOCKS });
    this.#unfinished = undefined;

    const isCrowded = pageBytes < BLOCK_BYTES;
    const runs: Run[] = [];
    let room = pageBytes;
    for (const entry of page) {
      const block = openBlock(fetcher.view, this.#topic, entry, reverse ? this.#high : this.#low);
      const wanted = sliceRun(block, this.#low, this.#high);
      const kept = this.#pass(block, wanted, isCrowded ? this.#shareOf(wanted, room) : wanted);
      if (kept.count > 0) runs.push(2 * sizeOf(kept) < sizeOf(block) ? copyRun(kept) : kept);
      room -= sizeOf(kept);
      if (kept !== wanted) this.#unfinished = block.lastId;
      this.#blockEnd = block.baseId;
      if (kept === wanted && (room > 0 || !isCrowded) && this.#hasMore()) continue;
      if (kept !== wanted || entry !== page.at(-1)) fetcher.forget(this.#topic);
      break;
    }
    return runs;
  }

  async #fetchBlocks(): Promise<Entry[]> {
    const { fetcher, reverse } = this.#plan;
    const topic = this.#topic;
    const id = reverse ? this.#high : this.#low;
    const known = this.#unfinished ?? (id >= topic.record.lastBlockFrom ? topic.record.lastId : undefined);
    if (known !== undefined) return [await fetcher.block(topic, known)];
    if (reverse && id !== this.#blockEnd) return fetchBlocks(fetcher.view, topic, id, false, 1);
    return fetcher.page(topic, id, reverse, Math.min(this.#pageBlocks, this.#wanted));
  }

  /** Among thousands of topics, a block is more than one topic may hold: it keeps a part, and fetches the block again. */
  #shareOf(run: Run, room: number): Run {
    // A span's last page may have the room of the one that would follow it.
    const isLast = this.#plan.reverse ? run.baseId < this.#low : run.lastId >= this.#high;
    if (isLast && sizeOf(run) <= room + this.#plan.pageBytes) return run;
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
