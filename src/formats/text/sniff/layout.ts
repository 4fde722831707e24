import type { Source } from "../../../io/input/source.js";
import { monthOf } from "../../../kernel/calendar.js";
import type { NameHint } from "../../../query/query.js";
import type { ReadSettings } from "../../options.js";
import type { Dialect } from "../dialect.js";
import type { TotalsRule } from "../totals-row.js";
import type { JsonSample } from "./json-sample.js";
import type { Probe } from "./probe.js";

export const SAMPLE_ROWS = 256;

/** What a sample from an input's start shows. */
export interface Layout {
  file: string;
  dialect: Dialect;
  /** Where the first record starts in the text, and on which line. */
  start: number;
  firstLine: number;
  /** The length of the text, if the sample held all of it. */
  textBytes: number | undefined;
  /** The header's names, or the paths in the first JSON records. */
  names: string[] | undefined;
  /** The header as it is written, with its line end. */
  headerBytes: Uint8Array | undefined;
  /** The first records' fields; for plain text, the whole line comes last. */
  rows(): string[][];
  /** One field of each of those. */
  column(field: number): string[];
  json?: JsonSample;
  totals: TotalsRule | undefined;
  /** Whether it has neither a header nor a record. */
  isEmpty: boolean;
}

export interface LayoutRequest {
  probe: Probe;
  settings: ReadSettings;
  hints: NameHint[];
  /** An earlier input of the same job, which decides what this one's sample leaves open. */
  model: Layout | undefined;
  /** Whether any column is read as a number or a time, whose spelling the first rows must show. */
  readsValues: boolean;
}

/** With a month to spare, for a log written in a zone that is ahead. */
export function latestMonthOf({ stats }: Source): number {
  return monthOf(stats?.mtime ?? new Date()) + 1;
}
