import { isUtf8 } from "node:buffer";
import { MillraceError } from "../common/errors.js";
import type { Write } from "../io/output/write-output.js";
import { JsonValues } from "../kernel/abi.js";
import { distinctNames } from "../query/column-names.js";
import type { OutputFormat } from "./choose-format.js";
import { Table } from "./table/table.js";
import { headerOf, parseRows, type RowFormat } from "./text/row-format.js";

/** Where a result goes. The kernel writes its rows in `rowFormat`. */
export interface RowOutput {
  readonly rowFormat: RowFormat;
  /** Takes whole rows, which may be overwritten once this resolves. */
  add(rows: Uint8Array): Promise<void>;
  end(): Promise<void>;
}

interface TextOptions extends Pick<RowFormat, "delimiter" | "lineEnd"> {
  chartColumn?: number;
  /** With false, CSV and TSV get no header, as their input had none. */
  hasHeader?: boolean;
}

export function textOutput(format: OutputFormat, names: string[], write: Write, options: TextOptions = {}): RowOutput {
  const { chartColumn, hasHeader = true, ...punctuation } = options;
  // Records such as `{}` have no columns, and so nothing to show.
  if (names.length === 0)
    return outputBelow(
      () => "",
      { style: "csv", names },
      async () => {},
    );
  if (format === "table") {
    const table = new Table(names, write, chartColumn);
    return {
      rowFormat: { style: "arrays", names, jsonValues: JsonValues.AllText },
      add: (rows) => table.add(rows),
      end: () => table.end(),
    };
  }
  const rowFormat = { style: format, names: format === "jsonl" ? distinctNames(names) : names, ...punctuation };
  return outputBelow(() => (hasHeader || format === "excel" ? headerOf(rowFormat) : ""), rowFormat, write);
}

/** The header waits for the first rows, so that a job that fails before them writes nothing. */
export function outputBelow(header: () => Uint8Array | string, rowFormat: RowFormat, write: Write): RowOutput {
  let needsHeader = true;
  const add = async (rows: Uint8Array): Promise<void> => {
    if (needsHeader) await write(header());
    needsHeader = false;
    await write(rows);
  };
  return { rowFormat, add, end: () => add(new Uint8Array(0)) };
}

/** Hands the rows to a program, as objects. */
export function objectOutput(
  names: string[],
  hasExactNumbers: boolean,
  take: (rows: object[]) => void | Promise<void>,
): RowOutput {
  const jsonValues = hasExactNumbers ? JsonValues.ExactNumbers : JsonValues.Typed;
  const add = async (rows: Uint8Array): Promise<void> => {
    // The kernel checks only cells, and JSON records may come whole.
    if (rows.at(-1) === 0x0a && !isUtf8(rows))
      throw new MillraceError("BAD_RECORD", "a record is not UTF-8: name the file's encoding with --encoding");
    if (rows.length > 0) await take(parseRows(rows));
  };
  return { rowFormat: { style: "objects", names: distinctNames(names), jsonValues }, add, end: async () => {} };
}
