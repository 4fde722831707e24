import { invalidOption } from "../common/errors.js";
import { parseCount } from "../common/units.js";
import type { OutputFormat } from "../output/choose-format.js";
import type { Output } from "../output/sink.js";
import { itemsOf, type Suffixed, takeSuffixes } from "../records/expression.js";
import { checkChoice, type ReadOptions } from "../records/options.js";
import { JOB_OPTIONS } from "../records/read/with-inputs.js";
import type { ResourceOptions } from "../records/workspace.js";

interface OrderOptions extends ReadOptions, ResourceOptions {
  /** Columns, each with an optional `:num`, `:text` or `:time`, and `:desc`. With none, the whole record is the key. */
  by?: string | readonly string[];
  /** Turns every key's direction round. Records with equal keys keep their order. */
  reverse?: boolean;
  /** Gives one record for each key: the first, unless this or `keep` says `last`. */
  unique?: boolean | "first" | "last";
  /** Implies `unique`. */
  keep?: "first" | "last";
  limit?: number | string;
  /** By default, the format that the output's extension names. Without one, records keep their bytes. */
  format?: OutputFormat;
}

export type SortFilesOptions = OrderOptions &
  (
    | { output: Output; check?: false }
    /** `check` only verifies that each input is in order, and with `unique` that it repeats no key. */
    | { output?: undefined; check: true }
  );

export interface MergeFilesOptions extends OrderOptions {
  output: Output;
  /** Orders the lines of logs by the time found in each. Lines with none stay with the record above. */
  byTime?: boolean;
  /** Marks each record with its file. */
  label?: boolean;
  /** A time, or a duration before now such as `2h`. `since` is included and `until` is not. */
  since?: string | Date;
  until?: string | Date;
  /** How late a record may come in its input, such as `5s`. */
  window?: string;
}

export const ORDER_OPTIONS = ["by", "reverse", "unique", "keep", "limit", "output", "format", ...JOB_OPTIONS];

export interface OrderSummary {
  /** The records written, or checked. */
  rowCount: number;
  /** The bad records that were left out. */
  skippedCount: number;
}

/** The enum of kernel/sort/emitter.ts. */
export const KEEP = { all: 0, first: 1, last: 2 } as const;

/** An order as it was asked for, checked, before any input is seen. */
export interface Terms {
  keys: Suffixed[];
  reverse: boolean;
  keep: keyof typeof KEEP;
  limit: number;
  format: OutputFormat | undefined;
  isMerge?: boolean;
  byTime?: boolean;
  label?: boolean;
  /** Whether the first key must be a rising time. */
  needsTime?: boolean;
  isCheck?: boolean;
}

export function parseTerms(options: OrderOptions): Terms {
  const { unique = false, format, limit } = options;
  if (options.executor && !options.executor.inProcess)
    throw invalidOption("sort and merge run on this machine's threads, not on a cluster");
  const kept = options.keep ?? (typeof unique === "boolean" ? undefined : unique);
  checkChoice(kept, "--keep", ["first", "last"]);
  return {
    keys: itemsOf(options.by, "--by").map(takeSuffixes),
    reverse: options.reverse ?? false,
    keep: kept ?? (unique ? "first" : "all"),
    limit: limit === undefined ? Infinity : parseCount(limit, "--limit"),
    format,
  };
}
