import { checkOptions } from "../common/check-options.js";
import { invalidOption, MillraceError } from "../common/errors.js";
import type { Binding, Entry, Family, NativeSnapshot } from "./binding.js";
import { DEFAULT_FAMILY } from "./folder.js";
import { type Bytes, copyBytes, parseFlag, parseWhole } from "./options.js";
import type { FamilyView } from "./pages.js";
import { type ClosableIterator, type OpenReaders, type Producer, Reader } from "./reader.js";
import {
  parseInterval,
  parseReadAhead,
  parseSeek,
  SCAN_RANGE_OPTIONS,
  SCAN_SETTINGS_OPTIONS,
  type ScanRange,
  type ScanSettings,
  type SeekMode,
  scanPages,
} from "./scan.js";

export interface FamilyOption {
  /** Default: "default". */
  family?: string;
}

export interface ScanOptions extends ScanRange, ScanSettings {}

export interface Scan<Item> extends ClosableIterator<Item> {
  /** Moves a scan that has not ended to another key within its bounds, backward or forward, under the same snapshot. */
  seek(target: Bytes, mode?: SeekMode): void;
}

/** What a database shares with its snapshots. */
interface Context {
  binding: Binding;
  families: Map<string, Family>;
  readers: OpenReaders;
}

/** Keys the method that `mergeScans` needs and users do not. */
export const OPEN_READER = Symbol("openReader");

/** The reads that a database and a snapshot have in common. */
export abstract class View {
  protected readonly context: Context;

  constructor(context: Context) {
    this.context = context;
  }

  /** A reference to the moment at which to read, for the caller to release. */
  protected abstract acquire(): NativeSnapshot;

  async get(key: Bytes, options?: FamilyOption): Promise<Buffer | undefined> {
    return (await this.getMany([key], options))[0];
  }

  /** The values of many keys, from one moment and in one native call. */
  async getMany(keys: Iterable<Bytes>, options: FamilyOption = {}): Promise<(Buffer | undefined)[]> {
    const family = this.family(options.family);
    const copies = Array.from(keys, (key) => copyBytes(key, "a key"));
    const snapshot = this.acquire();
    return this.context.binding.getMany(family, copies, snapshot).finally(() => snapshot.release());
  }

  /** Entries in key order, as they were at the call. */
  scan(options: ScanOptions = {}): Scan<Entry> {
    return this.#scan(options, (reader) => reader.items());
  }

  /** The same entries as `scan`, an array for each native call. */
  scanBatches(options: ScanOptions = {}): Scan<Entry[]> {
    return this.#scan(options, (reader) => reader.batches());
  }

  /** `plan` gets a view of each family named, all under one snapshot that lasts as long as the reader. */
  [OPEN_READER]<Item>(
    scans: readonly FamilyOption[],
    { limit, signal }: ScanSettings,
    plan: (views: FamilyView[]) => Producer<Item>,
  ): Reader<Item> {
    const { binding, readers } = this.context;
    const families = scans.map(({ family }) => this.family(family));
    const options = { readers, signal, limit: parseWhole(limit, "limit", Infinity), release: () => snapshot.release() };
    const snapshot = this.acquire();
    return new Reader(plan(families.map((family) => ({ binding, family, snapshot }))), options);
  }

  protected family(name = DEFAULT_FAMILY): Family {
    const family = this.context.families.get(name);
    if (family) return family;
    throw invalidOption(`there is no column family "${name}": name it in the "families" option of openDatabase`);
  }

  #scan<Item>(options: ScanOptions, iterate: (reader: Reader<Entry>) => ClosableIterator<Item>): Scan<Item> {
    checkOptions(options, [...SCAN_RANGE_OPTIONS, ...SCAN_SETTINGS_OPTIONS]);
    const reverse = parseFlag(options.reverse, "reverse", false);
    const bounds = parseInterval(options);
    const readAhead = parseReadAhead(options);
    let view: FamilyView;
    const producerFrom = (start: ScanRange): Producer<Entry> => {
      const seek = parseSeek(start, reverse);
      return () => scanPages(view, bounds, seek, reverse, readAhead);
    };
    const first = producerFrom(options);
    const reader = this[OPEN_READER]([options], options, (views) => {
      [view] = views;
      return first;
    });
    return Object.assign(iterate(reader), {
      seek(seek: Bytes, seekMode?: SeekMode): void {
        if (reader.restart(producerFrom({ seek, seekMode }))) return;
        throw new MillraceError("CLOSED", "cannot seek in a scan that has ended: start another with the seek option");
      },
    });
  }
}

/** A database as it was at one moment. Scans that it started outlive its closing. */
export class Snapshot extends View implements AsyncDisposable {
  #snapshot: NativeSnapshot | undefined;

  constructor(context: Context) {
    super(context);
    this.#snapshot = context.binding.snapshot();
  }

  async close(): Promise<void> {
    this.#snapshot?.release();
    this.#snapshot = undefined;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  protected acquire(): NativeSnapshot {
    this.context.binding.throwIfClosed();
    if (!this.#snapshot) throw new MillraceError("CLOSED", "the snapshot has been closed");
    return this.#snapshot.retain();
  }
}
