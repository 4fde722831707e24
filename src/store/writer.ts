import { setImmediate as nextTurn } from "node:timers/promises";
import { MillraceError, messageOf, throwIfAborted } from "../common/errors.js";
import type { Binding, Family, NativeSnapshot } from "../rocksdb/binding.js";
import { DEFAULT_FAMILY } from "../rocksdb/folder.js";
import type { WritableFolder } from "../rocksdb/writable-folder.js";
import { Arena } from "./bytes.js";
import { type Catalog, familyOf } from "./catalog.js";
import { type Selection, type Snapshot, type Source, selectTopics, type Watch } from "./source.js";
import { Stage } from "./stage.js";
import type { Topic } from "./topic.js";
import type { NewEvent } from "./types.js";
import { type TrimBounds, Update } from "./update.js";
import { Watchers } from "./watchers.js";

/** The journal is packed at either size. They bound the memory of the tails, and the time that opening takes. */
const JOURNAL_BYTES = 16 * 2 ** 20;
const JOURNAL_ENTRIES = 8192;
/** Packing and trimming do this many topics a write, and let appends in between. */
const TOPICS_PER_WRITE = 256;

/** Makes every change to a store, one write at a time. Appends that come during one write share the next. */
export class Writer implements Source {
  readonly #folder: WritableFolder;
  readonly #binding: Binding;
  readonly #family: Family;
  readonly #catalog: Catalog;
  readonly #stage: Stage;
  readonly #syncsEachWrite: boolean;
  readonly #arena = new Arena();
  readonly #watchers = new Watchers();
  #lastTurn: Promise<unknown> = Promise.resolve();
  /** The commit that will take what is staged. */
  #nextCommit: Promise<void> | undefined;
  #packing: Promise<void> | undefined;
  /** The trims and compactions that are under way. */
  readonly #chores = new Set<Promise<unknown>>();
  /** While a write is under way, the store before it: reads must see nothing that is not yet on disk. */
  #beforeWrite: NativeSnapshot | undefined;
  /** After a failed write, ids and tails are ahead of the disk. Only opening the store again puts that right. */
  #failure: MillraceError | undefined;

  constructor(folder: WritableFolder, catalog: Catalog, sync: boolean) {
    this.#folder = folder;
    this.#binding = folder.binding;
    this.#family = familyOf(folder.binding);
    this.#catalog = catalog;
    this.#stage = new Stage(catalog.topics);
    this.#syncsEachWrite = sync;
  }

  async append(events: readonly NewEvent[]): Promise<number[]> {
    if (this.#failure) throw this.#failure;
    const ids = this.#stage.add(events);
    this.#nextCommit ??= this.#commit();
    await this.#nextCommit;
    return ids;
  }

  trim(selection: Selection, bounds: TrimBounds, signal: AbortSignal | undefined): Promise<number> {
    return this.#chore(async () => {
      let removed = 0;
      for (const names of slices(selection ?? [...this.#catalog.topics.keys()])) {
        throwIfAborted(signal);
        await this.#inTurn(async () => {
          await this.#write((update) => update.pack(this.#select(names)));
          await this.#write(async (update) => {
            for (const topic of this.#select(names)) removed += await update.trim(topic, bounds);
          });
        });
      }
      return removed;
    });
  }

  compact(): Promise<void> {
    return this.#chore(async () => {
      await this.#packing;
      await this.#pack();
      await this.#binding.compact(DEFAULT_FAMILY);
    });
  }

  async snapshot(selection: Selection): Promise<Snapshot> {
    const snapshot = this.#beforeWrite?.retain() ?? this.#binding.snapshot();
    const view = { binding: this.#binding, family: this.#family, snapshot };
    return { view, topics: this.#select(selection), release: () => snapshot.release() };
  }

  watch(selection: Selection, stop: AbortSignal): Watch {
    return this.#watchers.watch(selection, stop);
  }

  /** Leaves an empty journal and an empty log, so that the next opening has nothing to replay. */
  async close(): Promise<void> {
    await Promise.allSettled([this.#nextCommit, ...this.#chores]);
    await this.#lastTurn;
    await Promise.allSettled([this.#packing]);
    try {
      if (this.#failure) return;
      await this.#pack();
      await this.#folder.finish();
    } finally {
      await this.#folder.close();
    }
  }

  async #commit(): Promise<void> {
    const { topics, journal } = this.#catalog;
    if (this.#journalFill() >= 2) await this.#packing?.catch(() => {});
    await this.#inTurn(async () => {
      // Callers that the last commit has just answered get to join this one.
      await nextTurn();
      this.#nextCommit = undefined;
      const parts = this.#stage.take();
      await this.#write((update) => update.append(parts, topics, journal.nextSequence)).catch((error) =>
        this.#fail(error),
      );
      // If this fails, the next append or closing meets the same fault and reports it.
      if (this.#journalFill() >= 1) this.#pack().catch(() => {});
    });
  }

  #journalFill(): number {
    const { bytes, entries } = this.#catalog.journal;
    return Math.max(bytes / JOURNAL_BYTES, entries / JOURNAL_ENTRIES);
  }

  #pack(): Promise<void> {
    this.#packing ??= this.#packJournal().finally(() => {
      this.#packing = undefined;
    });
    return this.#packing;
  }

  async #packJournal(): Promise<void> {
    const { topics, journal } = this.#catalog;
    const { nextSequence, entries, bytes } = journal;
    if (entries === 0) return;
    const names = [...topics.values()].filter(({ tail }) => tail).map(({ name }) => name);
    for (const slice of slices(names))
      await this.#inTurn(() => this.#write((update) => update.pack(this.#select(slice))));
    await this.#inTurn(() => this.#write((update) => update.dropJournal(nextSequence)));
    journal.entries -= entries;
    journal.bytes -= bytes;
  }

  /** Staged bytes last only until the next `await`, so a `prepare` that uses them is synchronous. */
  async #write(prepare: (update: Update) => void | Promise<void>): Promise<void> {
    if (this.#failure) throw this.#failure;
    const snapshot = this.#binding.snapshot();
    const update = new Update({ binding: this.#binding, family: this.#family, snapshot }, this.#arena);
    this.#beforeWrite = snapshot;
    try {
      const preparing = prepare(update);
      if (preparing) await preparing;
      if (update.operations.length > 0) await this.#store(update);
    } finally {
      this.#arena.reset();
      if (!this.#failure) {
        this.#beforeWrite = undefined;
        snapshot.release();
      }
    }
  }

  async #store(update: Update): Promise<void> {
    let changed: Topic[];
    try {
      // The tails are copied while another thread writes.
      [, changed] = await Promise.all([this.#binding.write(update.operations), update.topicsAfter()]);
      await (this.#syncsEachWrite ? this.#folder.log.sync() : this.#folder.recorder.record());
    } catch (error) {
      this.#fail(error);
    }
    const { topics, journal } = this.#catalog;
    for (const topic of changed) {
      topics.set(topic.name, topic);
      this.#watchers.notify(topic.name);
    }
    journal.nextSequence += update.journaled.entries;
    journal.entries += update.journaled.entries;
    journal.bytes += update.journaled.bytes;
    // From here on, the topics and a new snapshot agree.
    this.#beforeWrite = undefined;
  }

  #fail(cause: unknown): never {
    const { code = "WRITE_FAILED", position } = cause instanceof MillraceError ? cause : {};
    const message = `${messageOf(cause)}; the store takes no more writes until it is opened again`;
    this.#failure ??= new MillraceError(code, message, { cause, position });
    throw this.#failure;
  }

  #select(selection: Selection): Topic[] {
    return selectTopics(this.#catalog.topics, selection);
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    const turn = this.#lastTurn.then(work);
    this.#lastTurn = turn.catch(() => {});
    return turn;
  }

  /** Runs work after the appends that were asked for before it, and makes closing wait for it. */
  #chore<Result>(work: () => Promise<Result>): Promise<Result> {
    const chore = Promise.allSettled([this.#nextCommit, this.#lastTurn]).then(work);
    this.#chores.add(chore);
    return chore.finally(() => this.#chores.delete(chore));
  }
}

function* slices(names: readonly string[]): Generator<string[], void> {
  for (let start = 0; start < names.length; start += TOPICS_PER_WRITE)
    yield names.slice(start, start + TOPICS_PER_WRITE);
}
