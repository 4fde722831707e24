import { headerOf, type RowFormat } from "../records/row-format.js";
import type { OutputFormat } from "./choose-format.js";
import type { Write } from "./sink.js";
import { Table } from "./table.js";

interface RowOutputOptions {
  chartColumn?: number;
  /** With false, CSV and TSV get no header, as their input had none. */
  hasHeader?: boolean;
}

/** Takes rows as the kernel writes them in `rowFormat`, and writes them under their header. */
export class RowOutput {
  readonly rowFormat: RowFormat;
  readonly #write: Write;
  readonly #table: Table | undefined;
  #needsHeader: boolean;

  constructor(
    format: OutputFormat,
    names: string[],
    write: Write,
    { chartColumn, hasHeader = true }: RowOutputOptions = {},
  ) {
    this.rowFormat = format === "table" ? { style: "arrays", names, quoteNumbers: true } : { style: format, names };
    this.#table = format === "table" ? new Table(names, write, chartColumn) : undefined;
    this.#write = write;
    this.#needsHeader = hasHeader || format === "excel";
  }

  /** Records such as `{}` have no columns, and so nothing to show. */
  get #isBlank(): boolean {
    return this.rowFormat.names.length === 0;
  }

  async add(rows: Uint8Array): Promise<void> {
    if (this.#isBlank) return;
    if (this.#table) return this.#table.add(rows);
    if (this.#needsHeader) await this.#write(headerOf(this.rowFormat));
    this.#needsHeader = false;
    await this.#write(rows);
  }

  async end(): Promise<void> {
    if (this.#isBlank) return;
    await (this.#table ? this.#table.end() : this.add(new Uint8Array(0)));
  }
}
