import { PLAIN_LINES } from "../records/dialect.js";
import { Kernel } from "../records/kernel/kernel.js";
import { formatRows, type RowFormat } from "../records/row-format.js";
import { Probe } from "../records/sniff/probe.js";
import type { Workload } from "./workloads.js";

/** Rewrites a workload's rows in another format. */
export function convertRows(bytes: Uint8Array, workload: Workload, format: RowFormat): Uint8Array {
  const text = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return formatRows(format, workload.syntax === "delimited" ? splitTable(text, workload) : splitLines(text, workload));
}

function splitTable(text: Buffer, { syntax, delimiter }: Workload): string[][] {
  const kernel = new Kernel();
  const rows = new Probe(kernel).split(text, 0, { ...PLAIN_LINES, syntax, delimiter, quoting: true }, text.length);
  kernel.release();
  return rows.map(({ cells }) => cells);
}

function splitLines(text: Buffer, { syntax, columns }: Workload): (string | number)[][] {
  const lines = text.toString().split("\n").slice(0, -1);
  if (syntax === "lines") return lines.map((line) => [line]);
  const paths = columns.map((column) => column.split("."));
  return lines.map((line) => {
    const record = JSON.parse(line);
    return paths.map((path) => path.reduce((value, key) => value[key], record) ?? "");
  });
}
