import type { Address } from "./kernel/exports.js";
import { Kernel } from "./kernel/kernel.js";

/** How the kernel writes rows. `objects` and `arrays` are JSON values with a comma after each, for `parseRows`. */
export interface RowFormat {
  style: "csv" | "tsv" | "excel" | "jsonl" | "objects" | "arrays";
  names: string[];
  /** Whether JSON carries numbers as their exact text. */
  quoteNumbers?: boolean;
  /** For `csv`, in place of a comma and a line feed. */
  delimiter?: string;
  lineEnd?: string;
}

const KERNEL_FORMATS = { csv: 0, tsv: 1, excel: 2, jsonl: 3, objects: 3, arrays: 3 };

export function newRowWriter(kernel: Kernel, format: RowFormat): Address {
  const writer = kernel.call.newRowWriter(KERNEL_FORMATS[format.style], format.quoteNumbers ?? false);
  if (format.delimiter) kernel.call.setDelimiter(writer, format.delimiter.charCodeAt(0));
  for (const separator of separatorsOf(format)) kernel.call.addSeparator(writer, ...kernel.put(separator));
  return writer;
}

/** The text before each cell, and after the last. */
function separatorsOf({ style, names, delimiter = ",", lineEnd = "\n" }: RowFormat): string[] {
  const between = (first: string, other: string, last: string, label = (_name: string): string => ""): string[] => [
    ...names.map((name, place) => (place === 0 ? first : other) + label(name)),
    last,
  ];
  const key = (name: string): string => `${JSON.stringify(name)}:`;
  switch (style) {
    case "csv":
      return between("", delimiter, lineEnd);
    case "tsv":
      return between("", "\t", "\n");
    case "excel":
      return between("", ",", "\r\n");
    case "jsonl":
      return between("{", ",", "}\n", key);
    case "objects":
      return between("{", ",", "},", key);
    case "arrays":
      return between("[", ",", "],");
  }
}

/** Writes rows that the host has made. */
export function formatRows(format: RowFormat, rows: (string | number)[][]): Buffer {
  const kernel = new Kernel();
  const writer = newRowWriter(kernel, format);
  for (const row of rows) {
    for (const cell of row) kernel.call.writeCell(writer, ...kernel.put(String(cell)), typeof cell === "number");
    kernel.call.endRow(writer);
  }
  const bytes = Buffer.from(kernel.take(kernel.call.writtenRows(writer)));
  kernel.release();
  return bytes;
}

/** What goes above the rows. Without a byte order mark, a spreadsheet would not read UTF-8. */
export function headerOf(format: RowFormat): Buffer {
  if (format.style !== "csv" && format.style !== "tsv" && format.style !== "excel") return Buffer.alloc(0);
  return Buffer.concat([Buffer.from(format.style === "excel" ? "\ufeff" : ""), formatRows(format, [format.names])]);
}

export function parseRows<Row>(bytes: Uint8Array): Row[] {
  return JSON.parse(`[${Buffer.from(bytes.buffer, bytes.byteOffset, Math.max(bytes.length - 1, 0)).toString()}]`);
}
