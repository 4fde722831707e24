import { invalidOption } from "../common/errors.js";
import type { Entry } from "./binding.js";
import { type Bytes, copyBytes, parseWhole } from "./options.js";
import { type FamilyView, type ReadAhead, readPage, readPages } from "./pages.js";

/** Whether a seek lands on the first key at or after its target, or on the last key at or before it. */
export type SeekMode = "atOrAfter" | "atOrBefore";

export interface ScanRange {
  /** Default: "default". */
  family?: string;
  gt?: Bytes;
  gte?: Bytes;
  lt?: Bytes;
  lte?: Bytes;
  /** Only keys that start with this. */
  prefix?: Bytes;
  /** Where to start, within the bounds. */
  seek?: Bytes;
  /** Default: "atOrAfter", or "atOrBefore" in reverse. */
  seekMode?: SeekMode;
}

export interface ScanSettings {
  reverse?: boolean;
  /** The most entries to give. */
  limit?: number;
  /** About how many bytes one native call fetches. Default: 1 MiB. */
  readAheadBytes?: number;
  /** The most entries that one native call fetches. Default: 1,024. */
  readAheadEntries?: number;
  signal?: AbortSignal;
}

/** The keys from `gte` up to but not including `lt`. Every kind of bound comes down to this. */
interface Interval {
  gte: Buffer;
  lt: Buffer | undefined;
}

interface Seek {
  target: Buffer;
  atOrAfter: boolean;
}

export const SCAN_RANGE_OPTIONS = ["family", "gt", "gte", "lt", "lte", "prefix", "seek", "seekMode"];
export const SCAN_SETTINGS_OPTIONS = ["reverse", "limit", "readAheadBytes", "readAheadEntries"];

const FIRST_KEY = Buffer.alloc(0);
const MAX_READ_AHEAD_ENTRIES = 2 ** 16;

export function parseReadAhead(settings: ScanSettings, scanCount = 1): ReadAhead {
  const bytes = parseWhole(settings.readAheadBytes, "readAheadBytes", Math.min(2 ** 20, 2 ** 24 / scanCount), 1);
  const byDefault = Math.min(1024, Math.ceil(MAX_READ_AHEAD_ENTRIES / scanCount));
  const entries = parseWhole(settings.readAheadEntries, "readAheadEntries", byDefault, 1);
  return { bytes, entries: Math.min(entries, MAX_READ_AHEAD_ENTRIES, settings.limit || entries) };
}

export function parseInterval({ gt, gte, lt, lte, prefix }: ScanRange): Interval {
  let interval: Interval = { gte: FIRST_KEY, lt: undefined };
  if (gte !== undefined) interval = from(interval, copyBytes(gte, "gte"));
  if (gt !== undefined) interval = from(interval, successor(copyBytes(gt, "gt")));
  if (lt !== undefined) interval = below(interval, copyBytes(lt, "lt"));
  if (lte !== undefined) interval = below(interval, successor(copyBytes(lte, "lte")));
  if (prefix === undefined) return interval;

  const start = copyBytes(prefix, "prefix");
  interval = from(interval, start);
  const end = Buffer.from(start.subarray(0, start.findLastIndex((byte) => byte < 0xff) + 1));
  if (end.length === 0) return interval;
  end[end.length - 1]++;
  return below(interval, end);
}

export function parseSeek({ seek, seekMode }: ScanRange, reverse: boolean): Seek | undefined {
  if (seekMode !== undefined && seekMode !== "atOrAfter" && seekMode !== "atOrBefore") {
    throw invalidOption(`seekMode takes "atOrAfter" or "atOrBefore", not "${seekMode}"`);
  }
  if (seek === undefined) return undefined;
  return { target: copyBytes(seek, "seek"), atOrAfter: seekMode ? seekMode === "atOrAfter" : !reverse };
}

/** A seek that finds no key within the bounds leaves the scan empty. */
export async function* scanPages(
  view: FamilyView,
  bounds: Interval,
  seek: Seek | undefined,
  reverse: boolean,
  readAhead: ReadAhead,
): AsyncGenerator<Entry[], void> {
  let interval = bounds;
  if (seek) {
    interval = startingAt(bounds, seek.target, !seek.atOrAfter);
    if (seek.atOrAfter === reverse && !isEmpty(interval)) {
      // The seek looks one way and the scan runs the other.
      const [found] = await readPage(view, { ...interval, reverse: !reverse }, 1);
      if (!found) return;
      interval = startingAt(bounds, found.key, reverse);
    }
  }
  if (!isEmpty(interval)) yield* readPages(view, { ...interval, reverse }, readAhead);
}

function startingAt(interval: Interval, key: Buffer, reverse: boolean): Interval {
  return reverse ? below(interval, successor(key)) : from(interval, key);
}

function from({ gte, lt }: Interval, key: Buffer): Interval {
  return { gte: key.compare(gte) > 0 ? key : gte, lt };
}

function below({ gte, lt }: Interval, key: Buffer): Interval {
  return { gte, lt: lt && lt.compare(key) < 0 ? lt : key };
}

function isEmpty({ gte, lt }: Interval): boolean {
  return lt !== undefined && gte.compare(lt) >= 0;
}

function successor(key: Buffer): Buffer {
  return Buffer.concat([key], key.length + 1);
}
