import { invalidOption } from "../common/errors.js";
import { type Output, pathOf } from "../io/output/write-output.js";
import { checkChoice } from "./options.js";
import type { Dialect } from "./text/dialect.js";
import { formatOfName } from "./text/sniff/syntax.js";

const OUTPUT_FORMATS = ["table", "csv", "tsv", "jsonl", "excel"] as const;
const OTHER_FORMAT =
  /\.(arrows?|avro|db|dta|duckdb|feather|html?|ipc|ods|orc|parq|parquet|pdf|pq|sav|sqlite3?|xls[bmx]?|xml|ya?ml)(\.gz)?$/i;

export type OutputFormat = (typeof OUTPUT_FORMATS)[number];

export interface OutputOptions {
  output: Output;
  /** By default, the format that the output's extension names, a table on a terminal, or else CSV. */
  format?: OutputFormat;
}

/** Records that can be copied to the output as they are. */
export interface CopiedRecords extends Pick<Dialect, "syntax" | "delimiter"> {
  /** The name of their file, if they have one. */
  name?: string;
}

/**
 * The format that `format` or else the output's name asks for. It is undefined where that leaves the choice to the
 * command, and where `records` already have that format or suit the name.
 */
export function chooseFormat({ output, format }: OutputOptions, records?: CopiedRecords): OutputFormat | undefined {
  checkChoice(format, "--format", OUTPUT_FORMATS);
  const path = pathOf(output);
  if (format !== undefined) return records && ownFormatOf(records) === format ? undefined : format;
  if (path === undefined) return undefined;
  if (OTHER_FORMAT.test(path)) throw invalidOption(`cannot write ${path}: use .csv, .tsv or .jsonl`);
  const named = formatOfName(path);
  if (named !== "csv" && named !== "tsv" && named !== "jsonl") return undefined;
  return records && suits(records, named) ? undefined : named;
}

function ownFormatOf({ syntax, delimiter }: CopiedRecords): string | undefined {
  return syntax === "delimited" ? { ",": "csv", "\t": "tsv" }[delimiter] : syntax;
}

function suits(records: CopiedRecords, format: OutputFormat): boolean {
  const named = formatOfName(records.name ?? "");
  // A table or JSON that is read as whole lines is still a table or JSON.
  if (records.syntax === "lines") return named === format;
  // Files named .csv have all kinds of delimiters.
  if (records.syntax === "delimited" && format === "csv" && named !== "tsv") return true;
  return ownFormatOf(records) === format;
}
