import { PLAIN_LINES } from "../formats/text/dialect.js";
import { convertRecords, type RowFormat } from "../formats/text/row-format.js";
import { WHOLE_LINE } from "../kernel/abi.js";
import type { Workload } from "./workload.js";

/** Rewrites a workload's rows in another format. */
export function convertRows(
  bytes: Uint8Array,
  { syntax, delimiter, columns }: Workload,
  format: RowFormat,
): Uint8Array {
  const table = syntax === "delimited" ? { delimiter, quoting: true, fieldCount: columns.length } : {};
  const fields = columns.map((name, field) => ({
    field: syntax === "lines" ? WHOLE_LINE : field,
    jsonPath: syntax === "jsonl" ? name.split(".") : undefined,
  }));
  return convertRecords(bytes, { ...PLAIN_LINES, syntax, ...table }, fields, format);
}
