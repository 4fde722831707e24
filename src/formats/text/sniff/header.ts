// Where a delimited file's table starts, and whether it starts with names. No row here is blank.
import type { Kind } from "../../../query/value.js";
import { countNames, findNames, MAX_TITLE_ROWS, usualWidth } from "./delimiter.js";
import type { Probe, SampleRow } from "./probe.js";

const COMPARED_ROWS = 20;
const VALUE_KINDS = ["number", "time"] as const;
const YEAR = /^(19|20)\d\d$/;

/** What a row looks like beside the rows below it. */
export type Look = "header" | "data" | "unclear";

/** Above columns of numbers or times, a header has something else and a record has more of the same. */
export function lookOf(probe: Probe, row: SampleRow | undefined, below: SampleRow[]): Look {
  const cells = row?.cells ?? [];
  const compared = below.slice(0, COMPARED_ROWS);
  const kindOf = (cell: string): Kind => (probe.isNumber(cell) ? "number" : probe.isTime(cell) ? "time" : "text");
  const lookOfCell = (cell: string, column: number): Look => {
    if (probe.isMissing(cell)) return "unclear";
    const others = compared.map((other) => other.cells[column] ?? "").filter((other) => !probe.isMissing(other));
    // With nothing below it, a cell is compared with itself.
    const kinds = (others.length > 0 ? others : [cell]).map(kindOf);
    const usual = VALUE_KINDS.find((kind) => kinds.filter((other) => other === kind).length * 2 >= kinds.length);
    return usual === undefined ? "unclear" : kindOf(cell) === usual ? "data" : "header";
  };
  const hasName = cells.some((cell, column) => lookOfCell(cell, column) === "header");
  const hasValue = cells.some((cell, column) => kindOf(cell) !== "text" && lookOfCell(cell, column) === "data");
  if (hasName === hasValue) return "unclear";
  if (hasName) return "header";
  return hasRunOfYears(cells) && !compared.some((other) => hasRunOfYears(other.cells)) ? "unclear" : "data";
}

/** As in `region,2025,2026`. */
function hasRunOfYears(cells: string[]): boolean {
  return cells.some((cell, place) => YEAR.test(cell) && Math.abs(Number(cells[place + 1]) - Number(cell)) === 1);
}

export interface TableStartClues {
  probe: Probe;
  /** The columns that were asked for by name. */
  names: string[];
  header: boolean | undefined;
  isHashLine(row: SampleRow): boolean;
}

/** Counts the rows above the table: `#` lines, and then titles. A row that looks like a record is never one of them. */
export function countRowsAbove(rows: SampleRow[], { probe, names, header, isHashLine }: TableStartClues): number {
  const others = rows.filter((row) => !isHashLine(row));
  const { width } = usualWidth(others.length > 0 ? others : rows);
  const lookAt = (place: number, firstBelow = place + 1): Look => lookOf(probe, rows[place], rows.slice(firstBelow));
  const isFull = ({ cells }: SampleRow): boolean => cells.length === width;
  // A spreadsheet pads a title with empty cells.
  const isPadded = ({ cells }: SampleRow): boolean => width > 1 && cells.slice(1).every((cell) => cell === "");
  const isNarrow = (row: SampleRow): boolean => row.cells.length * 2 <= width || isPadded(row);
  const isOutOfShape = (row: SampleRow): boolean => isNarrow(row) || isHashLine(row) || !isFull(row);

  const hashCount = countHashLines();
  return header === false ? hashCount : findHeader(hashCount);

  /** `#id,name` is a header and `#ff0000,3` is a record, unless the header comes after them. */
  function countHashLines(): number {
    let count = 0;
    while (count < rows.length && isHashLine(rows[count])) count++;
    if (count === 0 || (header !== false && count < rows.length && countNames(rows[count], names) > 0)) return count;
    const mayPrecedeHeader = header !== false && count < rows.length && lookAt(count) === "header";
    const firstBelow = count + 1;
    const isInTable = (place: number): boolean => {
      const row = rows[place];
      if (!isFull(row)) return false;
      if (countNames(row, names) > 0) return true;
      if (isNarrow(row) || /^#+\s/.test(row.cells[0])) return false;
      return !mayPrecedeHeader || lookAt(place, firstBelow) === "data";
    };
    while (count > 0 && isInTable(count - 1)) count--;
    return count;
  }

  /** Rows are titles only when a header follows them, so that a short first record is an error and not lost. */
  function findHeader(first: number): number {
    const candidates = rows.slice(first, first + MAX_TITLE_ROWS);
    const named = findNames(candidates, names);
    if (named.count > 0) {
      const place = first + named.place;
      const isTitle = (row: SampleRow, above: number): boolean =>
        isOutOfShape(row) || (lookAt(place) === "header" && lookAt(first + above, place + 1) !== "data");
      return rows.slice(first, place).every(isTitle) ? place : first;
    }
    const place = first + candidates.findIndex((row) => !isOutOfShape(row));
    if (place <= first || isHashLine(rows[first])) return first;
    const lacksOnlyTrailingDelimiter = rows[first].cells.length === width - 1 && rows[place].cells.at(-1) === "";
    if (lacksOnlyTrailingDelimiter) return first;
    const look = lookAt(place);
    if (look !== "unclear") return look === "header" ? place : first;
    const isPlainlyTitle = (row: SampleRow): boolean => (header ? isNarrow(row) : width > 2 && isFull(row));
    return rows.slice(first, place).every(isPlainlyTitle) ? place : first;
  }
}

/** The number of fields, and whether rows may end in one more delimiter. The first row is the header, if there is one. */
export function measureRows(rows: SampleRow[], hasHeader: boolean): { fieldCount: number; trailingDelimiter: boolean } {
  // The first record is no likelier to be right than the others.
  if (!hasHeader) return { fieldCount: usualWidth(rows).width, trailingDelimiter: false };
  const [header, ...below] = rows;
  const width = header.cells.length;
  const endsEmpty = ({ cells }: SampleRow, length: number): boolean => cells.length === length && cells.at(-1) === "";
  if (
    width > 1 &&
    endsEmpty(header, width) &&
    below.every((row) => row.cells.length < width || endsEmpty(row, width))
  ) {
    return { fieldCount: width - 1, trailingDelimiter: true };
  }
  const trailingCount = below.filter((row) => endsEmpty(row, width + 1)).length;
  return { fieldCount: width, trailingDelimiter: trailingCount * 2 > below.length };
}
