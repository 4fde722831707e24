import type { MillraceError } from "../common/errors.js";
import type { Entry } from "../rocksdb/binding.js";
import { damagedError } from "../rocksdb/folder-errors.js";
import { nextPageCount } from "../rocksdb/pages.js";
import { type BlockFetcher, MAX_PAGE_BLOCKS } from "./block-fetcher.js";
import { firstIdSince, listBlocks, openBlock } from "./blocks.js";
import { type Run, sliceRun } from "./run.js";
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
  /** About how many bytes of a topic to fetch at once through a cursor. Without it, blocks are looked up one by one. */
  pageBytes: number | undefined;
}

/** A search reads a table block from every level, and a lookup only one. So a search lists ever more blocks ahead. */
const LISTING_GROWTH = 4;
const MOST_LISTED_BLOCKS = 32;
const NO_ENDS: readonly number[] = [];

/** Reads one span, a page of blocks at a time. */
export class TopicScan {
  readonly topic: Topic;
  readonly #plan: ScanPlan;
  /** Kept until the bounds on time have been turned into ids, if they cut the topic. */
  #extent: Extent | undefined;
  /** The ids that have yet to be fetched. */
  #low: number;
  #high: number;
  #pageBlocks = 1;
  #listedBlocks = 1;
  /** The ids that end some consecutive blocks, which hold every id above `#endsAfter` up to the last of them. */
  #ends: readonly number[] = NO_ENDS;
  #endsAfter = Infinity;

  constructor({ topic, extent, low, high }: Span, plan: ScanPlan) {
    this.topic = topic;
    this.#plan = plan;
    this.#extent = plan.since > extent.firstTime || plan.until <= extent.lastTime ? extent : undefined;
    this.#low = low;
    this.#high = high;
  }

  get hasMore(): boolean {
    return this.#low <= this.#high;
  }

  /** No event that is still to come lies before this id, in the order of the read. */
  get nextId(): number {
    return this.#plan.reverse ? this.#high : this.#low;
  }

  /** Goes back to an event that was fetched and not kept. */
  rewind(id: number): void {
    if (this.#plan.reverse) this.#high = id;
    else this.#low = id;
  }

  /** The next runs, in the order of the read. They may be empty, and may lie in the store's own memory. */
  async nextPage(mostBlocks: number): Promise<Run[]> {
    const { fetcher } = this.#plan;
    if (this.#extent) await fetcher.inTurn(() => this.#narrowByTime(this.#extent as Extent));
    if (!this.hasMore) return [];
    const { record, tail } = this.topic;
    return tail && this.nextId > record.lastId ? [this.#pass(tail)] : fetcher.inTurn(() => this.#fetch(mostBlocks));
  }

  malformed(): MillraceError {
    return damagedError(this.#plan.fetcher.view.binding.folder, `a block of topic "${this.topic.name}" is malformed`);
  }

  async #narrowByTime(extent: Extent): Promise<void> {
    const { fetcher, since, until } = this.#plan;
    this.#extent = undefined;
    this.#low = Math.max(this.#low, await firstIdSince(fetcher.view, this.topic, extent, since));
    this.#high = Math.min(this.#high, (await firstIdSince(fetcher.view, this.topic, extent, until)) - 1);
  }

  async #fetch(mostBlocks: number): Promise<Run[]> {
    const { fetcher, reverse } = this.#plan;
    const runs: Run[] = [];
    for (const entry of await this.#fetchBlocks(mostBlocks)) {
      const block = openBlock(fetcher.view, this.topic, entry, this.nextId);
      // Each block names the end of the one before it.
      if (reverse) [this.#endsAfter, this.#ends] = [block.baseId - 1, [block.baseId, block.lastId]];
      runs.push(this.#pass(block));
      if (!this.hasMore) break;
    }
    return runs;
  }

  async #fetchBlocks(mostBlocks: number): Promise<Entry[]> {
    const { fetcher, reverse, pageBytes } = this.#plan;
    const { topic, nextId: id } = this;
    const { lastBlockFrom, lastId } = topic.record;
    const end = id >= lastBlockFrom ? lastId : id > this.#endsAfter ? this.#ends.find((end) => end >= id) : undefined;
    if (pageBytes === undefined || id >= lastBlockFrom || (reverse && id !== end))
      return [await fetcher.block(topic, end ?? (await this.#listFrom(id)))];
    const page = await fetcher.page(topic, id, reverse, Math.min(this.#pageBlocks, mostBlocks));
    this.#pageBlocks = nextPageCount(page, { bytes: pageBytes, entries: MAX_PAGE_BLOCKS });
    return page;
  }

  /** Returns the end of the block that holds `id`. */
  async #listFrom(id: number): Promise<number> {
    this.#ends = await listBlocks(this.#plan.fetcher.view, this.topic, id, this.#listedBlocks);
    this.#endsAfter = id - 1;
    if (!this.#plan.reverse) this.#listedBlocks = Math.min(this.#listedBlocks * LISTING_GROWTH, MOST_LISTED_BLOCKS);
    return this.#ends[0];
  }

  /** Moves on past a block, and returns what was wanted of it. */
  #pass(block: Run): Run {
    const wanted = sliceRun(block, this.#low, this.#high);
    if (this.#plan.reverse) this.#high = block.baseId;
    else this.#low = block.lastId + 1;
    return wanted;
  }
}
