import { checkOptions } from "../common/check-options.js";
import { invalidOption, MillraceError } from "../common/errors.js";
import { mergeBatchesAsync } from "../merge/index.js";
import type { Entry } from "./binding.js";
import { parseFlag, parseWhole } from "./options.js";
import type { ClosableIterator, Reader } from "./reader.js";
import {
  parseInterval,
  parseReadAhead,
  parseSeek,
  SCAN_RANGE_OPTIONS,
  SCAN_SETTINGS_OPTIONS,
  type ScanRange,
  type ScanSettings,
  scanPages,
} from "./scan.js";
import { OPEN_READER, View } from "./view.js";

/** The part of the key to order by: all of it, what follows its first bytes, or its last bytes. */
export type KeyOrder = "key" | { afterPrefix: number } | { suffix: number };

/** The read-ahead is for each scan. By default, many scans share 16 MiB and 65,536 entries. */
export interface MergeScansOptions extends ScanSettings {
  /** Default: "key". */
  orderBy?: KeyOrder;
}

export interface MergedEntry extends Entry {
  /** The index of the scan that the entry came from. */
  scan: number;
}

/** Merges scans of a database or a snapshot, all from one moment. Ties go to the earlier scan. */
export function mergeScans(
  from: View,
  scans: readonly ScanRange[],
  options: MergeScansOptions = {},
): ClosableIterator<MergedEntry> {
  return openMerge(from, scans, options).items();
}

/** The same entries as `mergeScans`, in arrays. */
export function mergeScanBatches(
  from: View,
  scans: readonly ScanRange[],
  options: MergeScansOptions = {},
): ClosableIterator<MergedEntry[]> {
  return openMerge(from, scans, options).batches();
}

function openMerge(from: View, scans: readonly ScanRange[], options: MergeScansOptions): Reader<MergedEntry> {
  if (!(from instanceof View) || !Array.isArray(scans)) {
    throw invalidOption("mergeScans takes a database or a snapshot, then an array of ranges");
  }
  checkOptions(options, [...SCAN_SETTINGS_OPTIONS, "orderBy"]);
  const reverse = parseFlag(options.reverse, "reverse", false);
  const readAhead = parseReadAhead(options, scans.length);
  const { length, isSuffix } = parseOrder(options.orderBy);
  for (const scan of scans) checkOptions(scan, SCAN_RANGE_OPTIONS);
  const starts = scans.map((scan) => ({ bounds: parseInterval(scan), seek: parseSeek(scan, reverse) }));
  // Latin-1 has a character a byte, so these strings compare as the bytes do, without a native call.
  const key = ({ key }: MergedEntry): string => key.toString("latin1", isSuffix ? key.length - length : length);

  return from[OPEN_READER](scans, options, (views) => () => {
    const sources = starts.map(({ bounds, seek }, scan) =>
      labelled(scanPages(views[scan], bounds, seek, reverse, readAhead), scan, length),
    );
    // The scans read ahead themselves.
    return mergeBatchesAsync(sources, { key, descending: reverse, prefetch: 0 });
  });
}

function parseOrder(order: KeyOrder = "key"): { length: number; isSuffix: boolean } {
  if (order === "key") return { length: 0, isSuffix: false };
  const { afterPrefix, suffix } = (order ?? {}) as { afterPrefix?: number; suffix?: number };
  if ((afterPrefix === undefined) === (suffix === undefined)) {
    throw invalidOption('orderBy takes "key", { afterPrefix: length } or { suffix: length }');
  }
  return { length: parseWhole(afterPrefix ?? suffix, "the length in orderBy", 0), isSuffix: suffix !== undefined };
}

async function* labelled(
  pages: AsyncIterable<Entry[]>,
  scan: number,
  leastKeyLength: number,
): AsyncGenerator<MergedEntry[], void> {
  for await (const page of pages) {
    const short = page.findIndex(({ key }) => key.length < leastKeyLength);
    yield (short < 0 ? page : page.slice(0, short)).map(({ key, value }) => ({ key, value, scan }));
    if (short < 0) continue;
    const problem = `the key 0x${page[short].key.toString("hex")} is shorter than the ${leastKeyLength} bytes in orderBy`;
    throw new MillraceError("NOT_COMPARABLE", `scan ${scan}: ${problem}`, { position: { source: scan } });
  }
}
