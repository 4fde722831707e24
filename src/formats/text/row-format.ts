import { CellKind, JsonValues, List, Opcode, RowSyntax, Storage } from "../../kernel/abi.js";
import { column } from "../../kernel/expression.js";
import { Kernel } from "../../kernel/kernel.js";
import { Assembler } from "../../kernel/program.js";
import type { Cell } from "../../query/plan/plan.js";
import { type Dialect, PLAIN_LINES } from "./dialect.js";
import { declareColumn, useInput } from "./use-input.js";

/** How the kernel writes rows. `objects` and `arrays` are JSON values with a comma after each. */
export interface RowFormat {
  style: "csv" | "tsv" | "excel" | "jsonl" | "objects" | "arrays";
  names: string[];
  jsonValues?: JsonValues;
  /** For `csv`, in place of a comma and a line feed. */
  delimiter?: string;
  lineEnd?: string;
}

/** Where a column is in a record, and how its cells are written. */
export interface SourceField {
  field: number;
  jsonPath?: string[];
  kind?: CellKind;
}

export function isJsonStyle(style: string | undefined): boolean {
  return style === "jsonl" || style === "objects" || style === "arrays";
}

/** Records that keep their bytes get the format's line end too. */
export function addWriter(assembler: Assembler, format: RowFormat, cells: Cell[]): void {
  const { style, jsonValues = JsonValues.Typed, lineEnd } = format;
  const syntax = isJsonStyle(style) ? RowSyntax.Json : style === "excel" ? RowSyntax.Excel : RowSyntax.Delimited;
  const { first, between, last } = punctuationOf(format);
  const delimiter = syntax === RowSyntax.Json ? '"' : between;
  assembler.add(
    Opcode.Writer,
    [],
    [syntax, delimiter.charCodeAt(0), jsonValues, lineEnd === "\r\n"],
    cells.length > 0 ? last : first + last,
  );
  for (const [place, { expression, kind }] of cells.entries()) {
    const key = first === "{" ? `${JSON.stringify(format.names[place])}:` : "";
    assembler.add(Opcode.Cell, [expression], [kind], (place === 0 ? first : between) + key);
  }
}

function punctuationOf({
  style,
  delimiter = ",",
  lineEnd = "\n",
}: RowFormat): Record<"first" | "between" | "last", string> {
  const [first, between, last] = {
    csv: ["", delimiter, lineEnd],
    tsv: ["", "\t", "\n"],
    excel: ["", ",", "\r\n"],
    jsonl: ["{", ",", "}\n"],
    objects: ["{", ",", "},"],
    arrays: ["[", ",", "],"],
  }[style];
  return { first, between, last };
}

/** Writes some of the fields of whole records, which must be valid, in another format. */
export function convertRecords(
  text: string | Uint8Array,
  dialect: Dialect,
  fields: SourceField[],
  format: RowFormat,
): Buffer {
  const assembler = new Assembler();
  const cells = fields.map(({ jsonPath, kind = CellKind.Text }, place) => {
    const expression = column(Storage.Raw, String(place));
    declareColumn(assembler, expression, jsonPath ? [jsonPath] : []);
    return { expression, kind };
  });
  addWriter(assembler, format, cells);
  const kernel = new Kernel(assembler.add(Opcode.WriteSink, [], [false]).toProgram());
  useInput(kernel, { dialect, fields: fields.map(({ field }) => field) });
  const scanner = kernel.call.newScanner();
  const [start, length] = kernel.put(text);
  kernel.call.scan(scanner, start, start + length);
  kernel.call.consumeRecords(scanner, 0, 0);
  const rows = Buffer.from(kernel.take(List.Rows));
  kernel.release();
  return rows;
}

/** Writes rows that the host has made. */
export function formatRows(format: RowFormat, rows: (string | number)[][]): Buffer {
  // The first field keeps a row of empty cells from being a blank line.
  const lines = rows.map((row) => `x,${row.map((cell) => `"${String(cell).replaceAll('"', '""')}"`)}\n`);
  const [cells = []] = rows;
  const dialect: Dialect = {
    ...PLAIN_LINES,
    syntax: "delimited",
    delimiter: ",",
    quoting: true,
    fieldCount: cells.length + 1,
  };
  const fields = cells.map((cell, place) => ({
    field: place + 1,
    kind: typeof cell === "number" ? CellKind.Number : CellKind.Text,
  }));
  return convertRecords(lines.join(""), dialect, fields, format);
}

/** What goes above the rows. Without a byte order mark, a spreadsheet would not read UTF-8. */
export function headerOf(format: RowFormat): Buffer {
  if (isJsonStyle(format.style)) return Buffer.alloc(0);
  return Buffer.concat([Buffer.from(format.style === "excel" ? "\ufeff" : ""), formatRows(format, [format.names])]);
}

/** Reads JSON values with a comma or a line end after each. */
export function parseRows<Row>(bytes: Uint8Array): Row[] {
  const text = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();
  return JSON.parse(`[${text.endsWith("\n") ? text.slice(0, -1).replaceAll("\n", ",") : text.slice(0, -1)}]`);
}
