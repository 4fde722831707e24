import type { Write } from "../../io/output/write-output.js";
import { RowCursor } from "./row-cursor.js";

/** Columns are fitted to this many rows, so that a long result can start to show. */
const FITTED_ROWS = 1000;
/** One long cell does not widen its column past this. */
const WIDEST_PADDING = 60;
const WIDEST_HEADING = 1024;
/** Finding where characters end takes quadratic time, so the rest of a text counts one place a code unit. */
const MEASURED_LENGTH = 1024;
const GAP = 2;
const BAR_CELLS = 40;
const EIGHTHS = " ▏▎▍▌▋▊▉";
const NUMBER = /^-?\d+(\.\d+)?$/;
const NOT_PRINTABLE_ASCII = /[^ -~]/;
const SPACE = 0x20;
const LF = 0x0a;
const PIECE_BYTES = 256 * 2 ** 10;

/** Lays rows out in aligned columns, for people to read. It takes them as JSON arrays of strings and nulls. */
export class Table {
  readonly #names: string[];
  readonly #write: Write;
  readonly #chartColumn: number | undefined;
  readonly #waiting: Uint8Array[] = [];
  #waitingCount = 0;
  #columns: { width: number; isNumeric: boolean }[] = [];
  #isFitted = false;
  #largest = 0;
  #stringWidth: ((text: string) => number) | undefined;
  /** The text that has yet to be written. All of it past `#length` is spaces. */
  #piece = Buffer.alloc(2 * PIECE_BYTES, SPACE);
  #length = 0;

  /** With `chartColumn`, each row ends in a bar for that value; every row must then be seen before the first is shown. */
  constructor(names: string[], write: Write, chartColumn?: number) {
    this.#names = names;
    this.#write = write;
    this.#chartColumn = chartColumn;
  }

  async add(rows: Uint8Array): Promise<void> {
    if (this.#isFitted) return this.#show(rows);
    this.#waiting.push(Buffer.from(rows));
    if (this.#chartColumn !== undefined) return;
    for (const row = new RowCursor(rows); this.#waitingCount < FITTED_ROWS && row.next(); ) this.#waitingCount++;
    if (this.#waitingCount === FITTED_ROWS) await this.end();
  }

  /** Shows the rows that are waiting. */
  async end(): Promise<void> {
    if (this.#isFitted) return;
    this.#isFitted = true;
    const heading = asRow(this.#names);
    await this.#fit(heading);
    await this.#show(Buffer.concat([heading, asRow(this.#columns.map(({ width }) => "-".repeat(width)))]));
    this.#findLargest();
    for (const rows of this.#waiting.splice(0)) await this.#show(rows);
  }

  async #fit(heading: Buffer): Promise<void> {
    this.#columns = this.#names.map(() => ({ width: 0, isNumeric: true }));
    let count = 0;
    for (const rows of [heading, ...this.#waiting]) {
      for (const row = new RowCursor(rows); count <= FITTED_ROWS && row.next(); count++) {
        if (!row.isPlain) await this.#loadStringWidth();
        for (const [place, column] of this.#columns.entries()) {
          const text = row.text(place);
          const widest = count > 0 ? WIDEST_PADDING : WIDEST_HEADING;
          column.width = Math.max(column.width, Math.min(this.#widthOf(text), widest));
          column.isNumeric &&= count === 0 || text === "" || NUMBER.test(text);
        }
      }
    }
  }

  #findLargest(): void {
    for (const rows of this.#chartColumn === undefined ? [] : this.#waiting) {
      for (const row = new RowCursor(rows); row.next(); ) this.#largest = Math.max(this.#largest, this.#sizeOf(row));
    }
  }

  async #show(rows: Uint8Array): Promise<void> {
    for (const row = new RowCursor(rows); row.next(); ) {
      if (!row.isPlain && !this.#stringWidth) await this.#loadStringWidth();
      this.#addLine(row);
      if (this.#length >= PIECE_BYTES) await this.#flush();
    }
    await this.#flush();
  }

  #addLine(row: RowCursor): void {
    const { bytes, starts, ends } = row;
    const columns = this.#columns;
    let at = this.#length;
    for (let place = 0; place < columns.length; place++) {
      const { width, isNumeric } = columns[place];
      const start = starts[place];
      const end = ends[place];
      const text = row.isPlain ? undefined : row.text(place);
      const piece = this.#reserve(at + (text === undefined ? end - start : Buffer.byteLength(text)) + width + GAP);
      const padding = Math.max(width - (text === undefined ? end - start : this.#widthOf(text)), 0);
      if (isNumeric) at += padding;
      if (text === undefined) for (let from = start; from < end; ) piece[at++] = bytes[from++];
      else at += piece.write(text, at);
      at += isNumeric ? GAP : padding + GAP;
    }
    if (this.#largest > 0) {
      const bar = this.#barOf(row);
      at += this.#reserve(at + Buffer.byteLength(bar) + 1).write(bar, at);
    }
    while (at > this.#length && this.#piece[at - 1] === SPACE) at--;
    this.#piece[at] = LF;
    this.#length = at + 1;
  }

  #reserve(bytes: number): Buffer {
    if (bytes <= this.#piece.length) return this.#piece;
    const larger = Buffer.alloc(2 * bytes, SPACE);
    this.#piece.copy(larger);
    this.#piece = larger;
    return larger;
  }

  async #flush(): Promise<void> {
    const text = this.#piece.subarray(0, this.#length);
    await this.#write(text);
    text.fill(SPACE);
    this.#length = 0;
  }

  async #loadStringWidth(): Promise<void> {
    this.#stringWidth ??= (await import("string-width")).default;
  }

  #widthOf(text: string): number {
    if (!this.#stringWidth || !NOT_PRINTABLE_ASCII.test(text)) return text.length;
    return this.#stringWidth(text.slice(0, MEASURED_LENGTH)) + Math.max(text.length - MEASURED_LENGTH, 0);
  }

  #sizeOf(row: RowCursor): number {
    return Math.min(Math.abs(Number(row.text(this.#chartColumn as number))) || 0, Number.MAX_VALUE);
  }

  /** A negative value's bar is hatched. */
  #barOf(row: RowCursor): string {
    const eighths = Math.round((this.#sizeOf(row) / this.#largest) * BAR_CELLS * 8);
    if (row.text(this.#chartColumn as number).startsWith("-")) return "░".repeat(Math.ceil(eighths / 8));
    return "█".repeat(eighths >> 3) + EIGHTHS[eighths & 7];
  }
}

function asRow(cells: string[]): Buffer {
  return Buffer.from(`${JSON.stringify(cells)},`);
}
