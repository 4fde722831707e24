import { checkOptions } from "../common/check-options.js";
import { invalidOption, throwIfAborted } from "../common/errors.js";
import { compareUtf8 } from "../merge/index.js";
import { closedError } from "../rocksdb/binding.js";
import { readOnlyError } from "../rocksdb/database.js";
import { checkPath } from "../rocksdb/files.js";
import { parseFlag } from "../rocksdb/options.js";
import { type ClosableIterator, type OpenReaders, Reader } from "../rocksdb/reader.js";
import { backUp } from "./backup.js";
import { loadCatalog } from "./catalog.js";
import { openStoreWritable } from "./folder.js";
import { parseQuery, parseTopics, parseTrim } from "./query.js";
import { startRead } from "./read.js";
import { ReadOnlyStore } from "./read-only-store.js";
import type { Source } from "./source.js";
import { describeTopic } from "./topic.js";
import {
  ALL_TOPICS,
  type NewEvent,
  type ReadOptions,
  type StoredEvent,
  type StoreOptions,
  type TopicInfo,
  type Topics,
  type TrimOptions,
} from "./types.js";
import { Writer } from "./writer.js";

/** Opens the store in a folder. A writer creates it if need be; only one at a time can have it open. */
export async function openStore(path: string, options: StoreOptions = {}): Promise<Store> {
  checkPath(path);
  checkOptions(options, ["readOnly", "create", "sync", "salvage"]);
  const sync = parseFlag(options.sync, "sync", true);
  const readOnly = parseFlag(options.readOnly, "readOnly", false);
  const create = parseFlag(options.create, "create", true);
  const settings = { salvage: parseFlag(options.salvage, "salvage", false), signal: options.signal };
  if (readOnly) return new Store(path, await ReadOnlyStore.open(path, settings));
  const folder = await openStoreWritable(path, create, settings);
  try {
    return new Store(path, new Writer(folder, await loadCatalog(folder.binding, options.signal), sync));
  } catch (error) {
    await folder.close();
    throw error;
  }
}

export class Store implements AsyncDisposable {
  readonly #path: string;
  readonly #source: Source;
  readonly #readers: OpenReaders = new Set();
  readonly #backups = new Set<Promise<void>>();
  #closing: Promise<void> | undefined;

  constructor(path: string, source: Source) {
    this.#path = path;
    this.#source = source;
  }

  /** Stores all of the events or none, and returns their ids. Their data is copied before this returns. */
  async append(events: readonly NewEvent[]): Promise<number[]> {
    if (!Array.isArray(events)) throw invalidOption("append takes an array of events, such as [{ topic, data }]");
    return this.#writer().append(events);
  }

  /** The events of some topics as they are at the call, merged by id. */
  read(topics: Topics, options?: ReadOptions): ClosableIterator<StoredEvent> {
    return this.#openReader(topics, options).items();
  }

  /** The same events as `read`, in arrays that are never empty. */
  readBatches(topics: Topics, options?: ReadOptions): ClosableIterator<StoredEvent[]> {
    return this.#openReader(topics, options).batches();
  }

  /** Those of the topics that have ever had an event, in the order of their UTF-8 bytes. */
  async topics(topics: Topics = ALL_TOPICS): Promise<TopicInfo[]> {
    this.#throwIfClosed();
    const snapshot = await this.#source.snapshot(parseTopics(topics));
    snapshot.release();
    return snapshot.topics.map(describeTopic).sort((a, b) => compareUtf8(a.topic, b.topic));
  }

  /** Removes the oldest events of some topics, and returns how many. Their ids are never used again. */
  async trim(topics: Topics, options: TrimOptions): Promise<number> {
    return this.#writer().trim(parseTopics(topics), parseTrim(options), options.signal);
  }

  /** Rewrites the store's files, which gives back the space of trimmed events at once instead of in time. */
  async compact({ signal }: { signal?: AbortSignal } = {}): Promise<void> {
    throwIfAborted(signal);
    return this.#writer().compact();
  }

  /** Copies the store as it is at the call to a folder that is missing or empty. The copy is whole or absent. */
  async backup(folder: string, { signal }: { signal?: AbortSignal } = {}): Promise<void> {
    this.#throwIfClosed();
    checkPath(folder);
    const backup = this.#source.snapshot([]).then(({ view, release }) => backUp(view, folder, signal).finally(release));
    this.#backups.add(backup);
    return backup.finally(() => this.#backups.delete(backup));
  }

  /** Finishes the appends and backups that were asked for. Reads that are still open fail with CLOSED. */
  close(): Promise<void> {
    for (const reader of this.#readers) reader.fail(closedError(this.#path));
    this.#closing ??= Promise.allSettled(this.#backups).then(() => this.#source.close());
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #openReader(topics: Topics, options: ReadOptions = {}): Reader<StoredEvent> {
    this.#throwIfClosed();
    const selection = parseTopics(topics);
    const query = parseQuery(options);
    const { produce, release } = startRead(this.#source, selection, query);
    return new Reader(produce, { readers: this.#readers, release, limit: query.limit, signal: options.signal });
  }

  #writer(): Writer {
    this.#throwIfClosed();
    if (this.#source instanceof Writer) return this.#source;
    throw readOnlyError(this.#path);
  }

  #throwIfClosed(): void {
    if (this.#closing) throw closedError(this.#path);
  }
}
