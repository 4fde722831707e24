import { checkOptions } from "../common/check-options.js";
import { invalidOption, MillraceError } from "../common/errors.js";
import { type Binding, closedError, type NativeSnapshot, type Operation } from "./binding.js";
import { checkPath } from "./files.js";
import { openReadOnly, openWritable } from "./folder.js";
import { type Bytes, copyBytes, parseFlag } from "./options.js";
import { type FamilyOption, Snapshot, View } from "./view.js";
import type { WritableFolder } from "./writable-folder.js";

export interface DatabaseOptions {
  /** Column families to create if they are missing. Those that exist are always opened. */
  families?: readonly string[];
  /** Opens the database as it is now, beside any writer. Default: false. */
  readOnly?: boolean;
  /** Whether a missing database is created. Default: true, unless `readOnly`. */
  create?: boolean;
  /** Whether a write is on disk when it resolves. Default: true. */
  sync?: boolean;
  /** Opens in spite of a damaged write-ahead log, giving up the writes from the damage on. Default: false. */
  salvage?: boolean;
  signal?: AbortSignal;
}

export interface Pair extends FamilyOption {
  key: Bytes;
  value: Bytes;
}

export type Change =
  | ({ type: "put" } & Pair)
  | ({ type: "delete"; key: Bytes } & FamilyOption)
  | ({ type: "deleteRange"; gte: Bytes; lt: Bytes } & FamilyOption);

export async function openDatabase(path: string, options: DatabaseOptions = {}): Promise<Database> {
  checkPath(path);
  checkOptions(options, ["families", "readOnly", "create", "sync", "salvage"]);
  const { families = [], signal } = options;
  if (!Array.isArray(families) || !families.every((name) => typeof name === "string" && /^\P{Cc}+$/u.test(name))) {
    throw invalidOption("families takes an array of names, without control characters");
  }
  const readOnly = parseFlag(options.readOnly, "readOnly", false);
  const sync = parseFlag(options.sync, "sync", true);
  const create = parseFlag(options.create, "create", true);
  const settings = {
    families,
    signal,
    salvage: parseFlag(options.salvage, "salvage", false),
    blockCache: true,
    tableBlockSize: 8 * 2 ** 10,
    writeBufferSize: 64 * 2 ** 20,
  };
  if (readOnly) return new Database(await openReadOnly(path, settings), undefined, sync);
  const writable = await openWritable(path, { ...settings, create });
  return new Database(writable.binding, writable, sync);
}

export class Database extends View implements AsyncDisposable {
  /** Absent if the database is read-only. */
  readonly #writable: WritableFolder | undefined;
  readonly #syncsEachWrite: boolean;
  /** The last write that was asked for. Each waits for the one before, since the binding's threads keep no order. */
  #lastWrite: Promise<unknown> = Promise.resolve();
  #closing: Promise<void> | undefined;

  constructor(binding: Binding, writable: WritableFolder | undefined, sync: boolean) {
    super({ binding, families: binding.families, readers: new Set() });
    this.#writable = writable;
    this.#syncsEachWrite = sync;
  }

  get families(): string[] {
    return [...this.context.families.keys()];
  }

  snapshot(): Snapshot {
    this.#throwIfClosed();
    return new Snapshot(this.context);
  }

  put(key: Bytes, value: Bytes, options?: FamilyOption): Promise<void> {
    return this.write([{ type: "put", key, value }], options);
  }

  delete(key: Bytes, options?: FamilyOption): Promise<void> {
    return this.write([{ type: "delete", key }], options);
  }

  /** Deletes the keys from `gte` up to but not including `lt`. */
  deleteRange(gte: Bytes, lt: Bytes, options?: FamilyOption): Promise<void> {
    return this.write([{ type: "deleteRange", gte, lt }], options);
  }

  /** Writes all of the pairs or none, in one native call. A pair's own family overrides the option. */
  async putMany(pairs: Iterable<Pair>, options: FamilyOption = {}): Promise<void> {
    return this.#apply(Array.from(pairs, (pair) => this.#put(pair, options)));
  }

  /** Applies all of the changes in order or none, in one native call. */
  async write(changes: Iterable<Change>, options: FamilyOption = {}): Promise<void> {
    return this.#apply(Array.from(changes, (change) => this.#operation(change, options)));
  }

  /** Resolves once every earlier write is on disk. Needed only with `sync: false`. */
  async sync(): Promise<void> {
    return this.#inTurn(({ log }) => log.sync());
  }

  /** Rewrites the table files, which gives back the space of deleted keys. */
  async compact(): Promise<void> {
    return this.#inTurn(async () => {
      for (const name of this.families) await this.context.binding.compact(name);
    });
  }

  /** Finishes the writes that were asked for. Scans that are still open fail with CLOSED. */
  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  protected acquire(): NativeSnapshot {
    this.#throwIfClosed();
    return this.context.binding.snapshot();
  }

  #put({ key, value, family }: Pair, options: FamilyOption): Operation {
    const handle = this.family(family ?? options.family);
    return this.context.binding.put(handle, copyBytes(key, "a key"), copyBytes(value, "a value"));
  }

  #operation(change: Change, options: FamilyOption): Operation {
    if (change.type === "put") return this.#put(change, options);
    const { binding } = this.context;
    const family = this.family(change.family ?? options.family);
    if (change.type === "delete") return binding.delete(family, copyBytes(change.key, "a key"));
    if (change.type !== "deleteRange") throw invalidOption('a change has the type "put", "delete" or "deleteRange"');
    const [gte, lt] = [copyBytes(change.gte, "gte"), copyBytes(change.lt, "lt")];
    // RocksDB would refuse it only after logging it, and then take no more writes.
    if (gte.compare(lt) > 0) throw invalidOption("the range to delete ends before it starts");
    return binding.deleteRange(family, gte, lt);
  }

  async #apply(operations: Operation[]): Promise<void> {
    await this.#inTurn(async ({ binding, recorder }) => {
      await binding.write(operations);
      if (!this.#syncsEachWrite) await recorder.record();
    });
    if (this.#syncsEachWrite) await this.#writable?.log.sync();
  }

  #inTurn(work: (writable: WritableFolder) => Promise<void>): Promise<void> {
    this.#throwIfClosed();
    const writable = this.#writable;
    if (!writable) throw readOnlyError(this.context.binding.folder);
    const turn = this.#lastWrite.then(() => work(writable));
    this.#lastWrite = turn.catch(() => {});
    return turn;
  }

  #throwIfClosed(): void {
    if (this.#closing) throw closedError(this.context.binding.folder);
  }

  async #close(): Promise<void> {
    const { binding, readers } = this.context;
    for (const reader of readers) reader.fail(closedError(binding.folder));
    await this.#lastWrite;
    if (!this.#writable) return binding.close();
    try {
      await this.#writable.log.sync();
      // If this fails, the writes are safe in the log, and the next opening recovers them as after a crash.
      await this.#writable.finish().catch(() => {});
    } finally {
      await this.#writable.close();
    }
  }
}

export function readOnlyError(folder: string): MillraceError {
  return new MillraceError("READ_ONLY", `${folder} was opened read-only`, { position: { file: folder } });
}
