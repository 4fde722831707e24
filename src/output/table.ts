import { escapeControls } from "../common/escape-controls.js";

/** Columns are fitted to this many rows, so that a long result can start to show. */
const FITTED_ROWS = 1000;
/** One long cell does not widen its column past this. */
const WIDEST_PADDING = 60;
const BAR_CELLS = 40;
const EIGHTHS = " ▏▎▍▌▋▊▉";
const NUMBER = /^-?\d+(\.\d+)?$/;

type Row = (string | null)[];

/** Lays rows out in aligned columns, for people to read. */
export class Table {
  readonly #names: string[];
  readonly #chartColumn: number | undefined;
  #waiting: Row[] = [];
  #columns: { width: number; isNumeric: boolean }[] | undefined;
  #largest = 0;
  #measure = (text: string): number => text.length;

  /** With `chartColumn`, each row ends in a bar for that value; every row must then be seen before the first is shown. */
  constructor(names: string[], chartColumn?: number) {
    this.#names = names;
    this.#chartColumn = chartColumn;
  }

  async add(rows: Row[]): Promise<string> {
    this.#waiting = this.#waiting.concat(rows);
    const isReady = this.#columns || (this.#waiting.length >= FITTED_ROWS && this.#chartColumn === undefined);
    return isReady ? this.end() : "";
  }

  /** Returns the text of all the rows that have not been shown. */
  async end(): Promise<string> {
    const escaped = (row: Row): string[] => row.map((cell) => escapeControls(cell ?? ""));
    const names = escaped(this.#names);
    const rows = this.#waiting.map(escaped);
    this.#waiting = [];
    if ([names, ...rows].some((row) => row.some((cell) => /[^ -~]/.test(cell)))) {
      this.#measure = (await import("string-width")).default;
    }
    const heading = this.#columns ? "" : this.#fit(names, rows);
    return heading + rows.map((row) => this.#line(row, this.#barOf(row))).join("");
  }

  #fit(names: string[], rows: string[][]): string {
    const fitted = rows.slice(0, FITTED_ROWS);
    this.#columns = names.map((name, place) => ({
      width: Math.max(this.#measure(name), ...fitted.map((row) => Math.min(this.#measure(row[place]), WIDEST_PADDING))),
      isNumeric: fitted.every((row) => row[place] === "" || NUMBER.test(row[place])),
    }));
    for (const row of rows) this.#largest = Math.max(this.#largest, this.#sizeOf(row));
    return this.#line(names) + this.#line(this.#columns.map(({ width }) => "-".repeat(width)));
  }

  #line(cells: string[], bar = ""): string {
    const padded = (this.#columns ?? []).map(({ width, isNumeric }, place) => {
      const padding = " ".repeat(Math.max(width - this.#measure(cells[place]), 0));
      return isNumeric ? padding + cells[place] : cells[place] + padding;
    });
    return `${[...padded, bar].join("  ").trimEnd()}\n`;
  }

  #sizeOf(row: string[]): number {
    return this.#chartColumn === undefined
      ? 0
      : Math.min(Math.abs(Number(row[this.#chartColumn])) || 0, Number.MAX_VALUE);
  }

  /** A negative value's bar is hatched. */
  #barOf(row: string[]): string {
    if (this.#largest === 0) return "";
    const eighths = Math.round((this.#sizeOf(row) / this.#largest) * BAR_CELLS * 8);
    if (row[this.#chartColumn as number].startsWith("-")) return "░".repeat(Math.ceil(eighths / 8));
    return "█".repeat(eighths >> 3) + EIGHTHS[eighths & 7];
  }
}
