// The only code that calls rocksdb-native. Its JavaScript classes open and close a database. Reads and writes go to the
// addon beneath them, because the classes cannot size each read of a scan or let one batch span column families.
import { createRequire } from "node:module";
import { MillraceError } from "../common/errors.js";
import { importOptional } from "../common/import-optional.js";
import type { Addon, Handle, NativeError, PageCallback, Session, SessionConstructor } from "./binding-types.js";
import { explainNoBuild, nativeError } from "./native-error.js";
import { withSeekErrors } from "./reverse-cursor.js";
import { Shared } from "./shared.js";

export interface Entry {
  key: Buffer;
  value: Buffer;
}

/** A bound must not be empty: the addon takes an empty one as absent. */
export interface KeyRange {
  gte?: Uint8Array;
  lt?: Uint8Array;
  lte?: Uint8Array;
  reverse?: boolean;
  /** Gives empty values. */
  keysOnly?: boolean;
}

export interface Cursor {
  /** One call at a time. Fewer entries than `count` means that the range has ended. */
  read(count: number): Promise<Entry[]>;
  /** Never rejects, and waits for a read that is under way. */
  close(): Promise<void>;
}

export type Family = Handle;
export type NativeSnapshot = Shared<Handle>;
/** Made by `put`, `delete` and `deleteRange`. Its bytes must not change until the write has settled. */
export type Operation = object;

export interface BindingOptions {
  readOnly: boolean;
  /** Beside "default". */
  families: string[];
  salvage: boolean;
  blockCache: boolean;
  tableBlockSize: number;
  writeBufferSize: number;
}

const PACKAGE = "rocksdb-native";
const NO_BYTES = Buffer.alloc(0);
const UNBOUNDED = NO_BYTES;
const RECOVER_PAST_TORN_TAIL = 0;
const RECOVER_UP_TO_DAMAGE = 2;
const FORCE_BOTTOMMOST = 2;

/** Call it before making a folder, so that a missing package or build leaves nothing behind. */
export async function loadPackage(): Promise<SessionConstructor> {
  return (await importOptional(`${PACKAGE}@3.18.1`, () => import(PACKAGE)).catch(explainNoBuild)).default;
}

export class Binding {
  readonly folder: string;
  readonly #addon: Addon;
  readonly #session: Session;
  readonly #db: Handle;
  /** One reference for being open, and one for each call and cursor that is under way. */
  readonly #use: Shared<undefined>;
  readonly #unused: Promise<void>;
  readonly #cursors = new Set<Cursor>();
  readonly #closingCursors = new Set<Promise<void>>();
  readonly #snapshots = new Set<Handle>();
  #closing: Promise<void> | undefined;

  static async open(folder: string, { readOnly, families, salvage, ...tuning }: BindingOptions): Promise<Binding> {
    const Session = await loadPackage();
    const addon: Addon = createRequire(createRequire(import.meta.url).resolve(PACKAGE))("./binding.js");
    const session = new Session(folder, {
      ...tuning,
      readOnly,
      createIfMissing: !readOnly,
      columnFamilies: families,
      walRecoveryMode: salvage ? RECOVER_UP_TO_DAMAGE : RECOVER_PAST_TORN_TAIL,
      maxWriteBufferNumber: 4,
      tableCacheIndexAndFilterBlocks: tuning.blockCache,
      // The newest that the `ldb` of common Linux distributions reads.
      tableFormatVersion: 5,
    });
    await session.ready().catch((cause) => Promise.reject(nativeError("open", folder, cause)));
    return new Binding(folder, addon, session);
  }

  private constructor(folder: string, addon: Addon, session: Session) {
    this.folder = folder;
    this.#addon = addon;
    this.#session = session;
    this.#db = session._state._handle;
    let onUnused: () => void;
    this.#unused = new Promise((resolve) => {
      onUnused = resolve;
    });
    this.#use = new Shared(undefined, () => onUnused());
  }

  get families(): Map<string, Family> {
    return new Map(this.#session._state.columnFamilies.map(({ name, _handle }) => [name, _handle]));
  }

  put(columnFamily: Family, key: Uint8Array, value: Uint8Array): Operation {
    return { type: this.#addon.PUT, columnFamily, key, value };
  }

  delete(columnFamily: Family, key: Uint8Array): Operation {
    return { type: this.#addon.DELETE, columnFamily, key };
  }

  deleteRange(columnFamily: Family, start: Uint8Array, end: Uint8Array): Operation {
    return { type: this.#addon.DELETE_RANGE, columnFamily, start, end };
  }

  /** Applies all of the operations or none. They reach the operating system, but are not synced. */
  write(operations: Operation[]): Promise<void> {
    return this.#call("write to", (resolve, reject) => {
      const request = this.#addon.writeInit();
      const retained = [request, operations, this.#addon.writeBuffer(request, operations.length)];
      this.#addon.write(this.#db, request, operations, retained, (error) => (error ? reject(error) : resolve()));
    });
  }

  async getMany(columnFamily: Family, keys: Uint8Array[], snapshot?: NativeSnapshot): Promise<(Buffer | undefined)[]> {
    snapshot?.retain();
    try {
      return await this.#call("read", (resolve, reject) => {
        const request = this.#addon.readInit();
        const operations = keys.map((key) => ({ type: this.#addon.GET, columnFamily, key }));
        const retained = [request, operations, this.#addon.readBuffer(request, keys.length)];
        this.#addon.read(this.#db, request, operations, snapshot?.value, false, true, retained, (errors, values) => {
          const error = errors.find(Boolean);
          if (error) reject(error);
          else resolve(values.map((value) => (value ? Buffer.from(value) : undefined)));
        });
      });
    } finally {
      snapshot?.release();
    }
  }

  snapshot(): NativeSnapshot {
    this.throwIfClosed();
    const handle = this.#addon.snapshotCreate(this.#db);
    this.#snapshots.add(handle);
    return new Shared(handle, () => this.#freeSnapshot(handle));
  }

  /** `maxCount` is the most that one `read` will ask for. */
  cursor(family: Family, range: KeyRange, snapshot: NativeSnapshot, maxCount: number): Cursor {
    const cursor = this.#nativeCursor(family, range, snapshot, maxCount);
    if (!range.reverse) return cursor;
    return withSeekErrors(cursor, range, this.folder, (bounds) => this.#nativeCursor(family, bounds, snapshot, 1));
  }

  #nativeCursor(family: Family, range: KeyRange, snapshot: NativeSnapshot, maxCount: number): Cursor {
    this.throwIfClosed();
    snapshot.retain();
    const addon = this.#addon;
    const { gte = UNBOUNDED, lt = UNBOUNDED, lte = UNBOUNDED, reverse = false, keysOnly = false } = range;
    const iterator = addon.iteratorInit();
    const retained = [iterator, gte, lt, lte, addon.iteratorBuffer(iterator, maxCount)];
    let onPage: PageCallback;
    let onClosed: () => void;
    let closing: Promise<void> | undefined;

    const opening = new Promise<NativeError | undefined>((opened) => {
      const closed = (): void => onClosed();
      const read: PageCallback = (error, keys, values) => onPage(error, keys, values);
      // biome-ignore format: one line for what to scan, one for what to call
      addon.iteratorOpen(this.#db, iterator, family, UNBOUNDED, gte, lt, lte, reverse, keysOnly, snapshot.value,
        retained, opened, closed, read);
    });
    let busy: Promise<unknown> = opening;

    const readPage = (count: number): Promise<Entry[]> =>
      this.#call("read", (resolve, reject) => {
        onPage = (error, keys, values) => {
          if (error) reject(error);
          else
            resolve(
              keys.map((key, index) => ({
                key: Buffer.from(key),
                value: keysOnly ? NO_BYTES : Buffer.from(values[index]),
              })),
            );
        };
        addon.iteratorRead(iterator, count);
      });
    const close = async (): Promise<void> => {
      await busy.catch(() => {});
      await new Promise<void>((resolve) => {
        onClosed = resolve;
        addon.iteratorClose(iterator);
      });
      this.#cursors.delete(cursor);
      this.#closingCursors.delete(closing as Promise<void>);
      snapshot.release();
      this.#use.release();
    };
    const cursor: Cursor = {
      read: (count) => {
        const page = opening.then((error) =>
          error ? Promise.reject(nativeError("read", this.folder, error)) : readPage(count),
        );
        busy = page;
        return page;
      },
      close: () => {
        if (!closing) {
          closing = close();
          this.#closingCursors.add(closing);
        }
        return closing;
      },
    };
    this.#cursors.add(cursor);
    this.#use.retain();
    return cursor;
  }

  /** The number of the write-ahead log that writes now go to. */
  currentLog(): Promise<number> {
    return this.#call("sync", (resolve, reject) => {
      this.#session.currentWalFile().then(({ number }) => resolve(number), reject);
    });
  }

  /** Rises whenever a family's memtables or tables are replaced, as they are when a new log starts. */
  layoutVersion(): number {
    this.throwIfClosed();
    let sum = 0;
    for (const { _handle } of this.#session._state.columnFamilies) {
      sum += Number(this.#addon.propertyGet(this.#db, _handle, "rocksdb.current-super-version-number"));
    }
    return sum;
  }

  /** Moves a family's recent writes from the log to a table file. */
  flush(family: string): Promise<void> {
    return this.#inFamily("flush", family, (session) => session.flush());
  }

  /** Rewrites all of a family's tables, even the last level's, where deleted keys stay if a snapshot could see them. */
  compact(family: string): Promise<void> {
    return this.#inFamily("compact", family, async (session) => {
      // A scan that has just ended keeps its snapshot until its cursor has closed.
      await Promise.all(this.#closingCursors);
      await session.compact({ bottommostLevelCompaction: FORCE_BOTTOMMOST });
    });
  }

  /** Ends every cursor and waits for the calls that are under way. */
  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  throwIfClosed(): void {
    if (this.#closing) throw closedError(this.folder);
  }

  async #close(): Promise<void> {
    for (const cursor of this.#cursors) void cursor.close();
    this.#use.release();
    await this.#unused;
    // After a cursor has failed to open, the addon frees no snapshots, and RocksDB then stays open and keeps its lock.
    for (const handle of this.#snapshots) this.#freeSnapshot(handle);
    await this.#session.close();
  }

  #freeSnapshot(handle: Handle): void {
    if (this.#snapshots.delete(handle)) this.#addon.snapshotDestroy(handle);
  }

  #inFamily(action: string, family: string, work: (session: Session) => Promise<void>): Promise<void> {
    return this.#call(action, (resolve, reject) => {
      const session = this.#session.columnFamily(family);
      work(session)
        .finally(() => session.close())
        .then(resolve, reject);
    });
  }

  async #call<Result = void>(
    action: string,
    start: (resolve: (result: Result) => void, reject: (error: unknown) => void) => void,
  ): Promise<Result> {
    this.throwIfClosed();
    this.#use.retain();
    try {
      return await new Promise(start);
    } catch (cause) {
      throw nativeError(action, this.folder, cause);
    } finally {
      this.#use.release();
    }
  }
}

export function closedError(folder: string): MillraceError {
  return new MillraceError("CLOSED", `${folder} has been closed`, { position: { file: folder } });
}
