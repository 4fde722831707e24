import { invalidOption } from "../common/errors.js";
import { checkCompression } from "../common/output-name.js";
import { parseCount, parseSize } from "../common/units.js";
import { MAX_RECORD_BYTES } from "../kernel/abi.js";
import { checkTimezone } from "../kernel/calendar.js";
import { toReadingPattern } from "../query/time-patterns.js";

export type InputFormat = "csv" | "tsv" | "jsonl" | "lines";

/** Something that was left out or assumed, which the user should hear of. */
export interface Notice {
  kind: "skipped-records" | "skipped-title" | "text-order";
  count: number;
  message: string;
}

/** How files are written. Whatever is left out is found from a sample of each file. */
export interface FormatOptions {
  inputFormat?: InputFormat;
  /** One ASCII character, or `tab`. */
  delimiter?: string;
  header?: boolean;
  /** With false, a double quote in a delimited file is ordinary text. */
  quoting?: boolean;
  /** How many lines to pass over at the top of each input. */
  skip?: number;
  /** Lines that start with this character are ignored. */
  comment?: string;
  /** What to do with a last row that looks like totals, which otherwise is an error. */
  totals?: "skip" | "keep";
  decimal?: "." | ",";
  /** Any label that `TextDecoder` knows. A byte order mark takes precedence. */
  encoding?: string;
  /** The zone of times that give no offset, and of time buckets. UTC by default. */
  timezone?: string;
  /** A `strptime` pattern, or `dmy` or `mdy` to give only the order of day and month. */
  dateFormat?: string;
  onNotice?(notice: Notice): void;
}

export interface ReadOptions extends FormatOptions {
  /** Whether a bad record ends the job, which is the default, or is left out. */
  onError?: "fail" | "skip";
  /** A file for the records that were left out; implies `onError: "skip"`. */
  rejects?: string;
  /** How many bytes a thread takes at a time. */
  chunkSize?: number | string;
}

export const FORMAT_OPTIONS = [
  "inputFormat",
  "delimiter",
  "header",
  "quoting",
  "skip",
  "comment",
  "totals",
  "decimal",
  "encoding",
  "timezone",
  "dateFormat",
  "onNotice",
] satisfies (keyof FormatOptions)[];

/** The options, checked. */
export interface ReadSettings extends Omit<ReadOptions, "onError" | "chunkSize"> {
  skip: number;
  timezone: string;
  /** Empty unless `dateFormat` is a pattern. */
  datePattern: string;
  skipsBadRecords: boolean;
  chunkBytes: number;
}

const DEFAULT_CHUNK_BYTES = 512 * 1024;
export function checkReadOptions(options: ReadOptions): ReadSettings {
  const { inputFormat, delimiter, comment, decimal, dateFormat, encoding, onError, rejects } = options;
  checkChoice(inputFormat, "--input-format", ["csv", "tsv", "jsonl", "lines"]);
  checkChoice(options.totals, "--totals", ["skip", "keep"]);
  checkChoice(decimal, "--decimal", [".", ","]);
  checkChoice(onError, "--on-error", ["fail", "skip"]);
  if (rejects !== undefined && onError === "fail") throw invalidOption("--rejects needs --on-error skip");
  if (rejects !== undefined) checkCompression(rejects);
  if (encoding !== undefined) checkEncoding(encoding);
  return {
    ...options,
    delimiter: delimiter === "tab" || delimiter === "\\t" ? "\t" : checkMark(delimiter, "--delimiter"),
    comment: checkMark(comment, "--comment"),
    skip: parseCount(options.skip ?? 0, "--skip"),
    timezone: options.timezone === undefined ? "UTC" : checkTimezone(options.timezone),
    datePattern: dateFormat === undefined || dateFormat === "dmy" || dateFormat === "mdy" ? "" : toPattern(dateFormat),
    skipsBadRecords: onError === "skip" || rejects !== undefined,
    chunkBytes: Math.min(parseSize(options.chunkSize ?? DEFAULT_CHUNK_BYTES, "--chunk-size"), MAX_RECORD_BYTES),
  };
}

export function checkChoice(value: string | undefined, option: string, choices: readonly string[]): void {
  if (value === undefined || choices.includes(value)) return;
  throw invalidOption(`${option} takes one of ${choices.map((choice) => `"${choice}"`).join(", ")}, not "${value}"`);
}

function checkMark(mark: string | undefined, option: string): string | undefined {
  if (mark === undefined || (mark.length === 1 && mark < "\x80" && !/[\r\n"a-z\d]/i.test(mark))) return mark;
  throw invalidOption(
    `${option} takes one ASCII character other than a letter, digit, quote or line end, not "${mark}"`,
  );
}

function checkEncoding(encoding: string): void {
  try {
    new TextDecoder(encoding);
  } catch {
    throw invalidOption(`--encoding takes a name such as windows-1252, utf-16le or shift_jis, not "${encoding}"`);
  }
}

function toPattern(dateFormat: string): string {
  const pattern = toReadingPattern(dateFormat, (directive) =>
    invalidOption(`--date-format has no directive "${directive}"`),
  );
  if (pattern.includes("%")) return pattern;
  throw invalidOption(`--date-format takes dmy, mdy or a pattern such as "%d/%m/%Y %H:%M", not "${dateFormat}"`);
}
