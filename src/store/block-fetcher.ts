import { setImmediate as nextTurn } from "node:timers/promises";
import { type Cursor, closedError, type Entry } from "../rocksdb/binding.js";
import type { FamilyView } from "../rocksdb/pages.js";
import { blockRange, missingError } from "./blocks.js";
import { blockKey } from "./format.js";
import type { Topic } from "./topic.js";

export const MAX_PAGE_BLOCKS = 256;
/** How many fetches may be under way, and how many lookups share one native call. */
export const MAX_FETCHES = 32;
const LOOKUPS_PER_CALL = 16;

interface Lookups {
  keys: Buffer[];
  values: Promise<(Buffer | undefined)[]>;
}

/**
 * Gets the blocks for the topics of one read, with as few native calls as its number of topics allows. `page` and
 * `block` must be called and awaited within `inTurn`.
 */
export class BlockFetcher {
  readonly view: FamilyView;
  readonly #cursors = new Map<Topic, Cursor>();
  readonly #waiting: (() => void)[] = [];
  #freeTurns = MAX_FETCHES;
  #lookups: Lookups | undefined;
  #isClosed = false;

  constructor(view: FamilyView) {
    this.view = view;
  }

  /**
   * Runs work that fetches blocks, when little enough other such work is under way. A read does not wait long for its
   * fetches when it ends, so work that has begun keeps the snapshot, and the rest is refused.
   */
  async inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.#freeTurns > 0) this.#freeTurns--;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    const snapshot = this.#isClosed ? undefined : this.view.snapshot.retain();
    try {
      if (!snapshot) throw closedError(this.view.binding.folder);
      return await work();
    } finally {
      snapshot?.release();
      const next = this.#waiting.pop();
      if (next) next();
      else this.#freeTurns++;
    }
  }

  /** Up to `count` blocks of a `blockRange`, through a cursor. Each page of a topic must start where the last ended. */
  async page(topic: Topic, id: number, reverse: boolean, count: number): Promise<Entry[]> {
    if (this.#isClosed) throw closedError(this.view.binding.folder);
    const { binding, family, snapshot } = this.view;
    const cursor =
      this.#cursors.get(topic) ?? binding.cursor(family, blockRange(topic, id, reverse), snapshot, MAX_PAGE_BLOCKS);
    this.#cursors.set(topic, cursor);
    const page = await cursor.read(count);
    if (page.length === 0) throw missingError(this.view, topic, id);
    return page;
  }

  /** A block whose last id is known. A lookup by key costs far less than an iterator. */
  async block(topic: Topic, lastId: number): Promise<Entry> {
    const key = blockKey(topic.name, lastId);
    if (!this.#lookups || this.#lookups.keys.length === LOOKUPS_PER_CALL) this.#lookups = this.#gatherLookups();
    const { keys, values } = this.#lookups;
    const place = keys.push(key) - 1;
    const value = (await values)[place];
    if (!value) throw missingError(this.view, topic, lastId);
    return { key, value };
  }

  close(): void {
    this.#isClosed = true;
    for (const cursor of this.#cursors.values()) void cursor.close();
  }

  #gatherLookups(): Lookups {
    const { binding, family, snapshot } = this.view;
    const keys: Buffer[] = [];
    const values = nextTurn().then(() => {
      if (this.#lookups?.keys === keys) this.#lookups = undefined;
      return binding.getMany(family, keys, snapshot);
    });
    return { keys, values };
  }
}
