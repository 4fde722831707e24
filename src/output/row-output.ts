import { invalidOption } from "../common/errors.js";
import { checkChoice } from "../records/options.js";
import { headerOf, type RowFormat } from "../records/row-format.js";
import { formatOfName } from "../records/sniff/syntax.js";
import { type Output, pathOf, type Write } from "./sink.js";
import { Table } from "./table.js";

const OUTPUT_FORMATS = ["table", "csv", "tsv", "jsonl", "excel"] as const;
export type OutputFormat = (typeof OUTPUT_FORMATS)[number];

export interface OutputOptions {
  output: Output;
  /** By default, the format that the output's extension names, a table on a terminal, or else CSV. */
  format?: OutputFormat;
}

export function chooseFormat({ output, format }: OutputOptions): OutputFormat {
  checkChoice(format, "--format", OUTPUT_FORMATS);
  const path = pathOf(output);
  if (path === undefined) return format ?? ((output as { isTTY?: boolean })?.isTTY ? "table" : "csv");
  if (!format && /\.(xlsx?|parquet)$/i.test(path))
    throw invalidOption(`cannot write ${path}: use .csv, .tsv or .jsonl`);
  const named = formatOfName(path);
  return format ?? (named === "tsv" || named === "jsonl" ? named : "csv");
}

/** Takes rows as the kernel writes them in `rowFormat`, and writes them under their header. */
export class RowOutput {
  readonly rowFormat: RowFormat;
  readonly #write: Write;
  readonly #table: Table | undefined;
  #hasBegun = false;

  constructor(format: OutputFormat, names: string[], write: Write, chartColumn?: number) {
    this.rowFormat = format === "table" ? { style: "arrays", names, quoteNumbers: true } : { style: format, names };
    this.#table = format === "table" ? new Table(names, write, chartColumn) : undefined;
    this.#write = write;
  }

  /** Records such as `{}` have no columns, and so nothing to show. */
  get #isBlank(): boolean {
    return this.rowFormat.names.length === 0;
  }

  async add(rows: Uint8Array): Promise<void> {
    if (this.#isBlank) return;
    if (this.#table) return this.#table.add(rows);
    if (!this.#hasBegun) await this.#write(headerOf(this.rowFormat));
    this.#hasBegun = true;
    await this.#write(rows);
  }

  async end(): Promise<void> {
    if (this.#isBlank) return;
    await (this.#table ? this.#table.end() : this.add(new Uint8Array(0)));
  }
}
