// Where a delimited file's table starts, and whether it starts with names.
import { countNames, isBlankRow, MAX_TITLE_ROWS, usualWidth } from "./delimiter.js";
import type { HeadRow, Probe } from "./probe.js";

const COMPARED_ROWS = 20;

/** What a row looks like beside the rows below it. */
export type Look = "header" | "data" | "unclear";

export function lookOf(probe: Probe, rows: HeadRow[], place: number): Look {
  const below = rows.slice(place + 1, place + 1 + COMPARED_ROWS);
  let look: Look = "unclear";
  for (const [column, cell] of (rows[place]?.cells ?? []).entries()) {
    if (probe.isMissing(cell)) continue;
    const values = below.map((row) => row.cells[column] ?? "").filter((value) => !probe.isMissing(value));
    const numberCount = values.filter((value) => probe.isNumber(value)).length;
    if (numberCount * 2 < values.length) continue;
    if (probe.isNumber(cell)) look = "data";
    else if (numberCount > 0) return "header";
  }
  return look;
}

/**
 * Counts the rows above the table: `#` lines, and titles. `rows` has no blank ones. A row is a title only when a header
 * follows, so that a short first record is an error and not lost.
 */
export function countRowsAbove(
  probe: Probe,
  rows: HeadRow[],
  head: Buffer,
  names: string[],
  header: boolean | undefined,
): {
  count: number;
  titleCount: number;
} {
  const isHashLine = (row: HeadRow): boolean => head[row.start] === 0x23;
  const others = rows.filter((row) => !isHashLine(row));
  const { width } = usualWidth(others.length > 0 ? others : rows);
  const isNarrow = ({ cells }: HeadRow): boolean =>
    cells.length * 2 <= width || (width > 1 && cells.slice(1).every((cell) => cell === ""));

  let hashCount = 0;
  while (hashCount < rows.length && isHashLine(rows[hashCount])) hashCount++;
  // `#id,name` is a header and `#ff0000,3` is a record, unless a header follows them.
  const lacksHeader = header === false || hashCount === rows.length || !isHeaderAt(hashCount);
  while (lacksHeader && hashCount > 0 && fitsTable(rows[hashCount - 1])) hashCount--;
  if (header === false) return { count: hashCount, titleCount: 0 };

  const candidates = rows.slice(hashCount, hashCount + MAX_TITLE_ROWS);
  const named = candidates.findIndex((row) => names.length > 0 && countNames(row, names) === names.length);
  const firstWide = candidates.findIndex((row) => !isNarrow(row) && !isHashLine(row));
  const isTitle = (row: HeadRow): boolean => isNarrow(row) || isHashLine(row) || row.cells.length !== width;
  let titleCount = 0;
  if (named >= 0) {
    // Below a title, the header is the first row with the names; below anything else, that row is a record.
    if (candidates.slice(0, named).every((row) => isTitle(row) || lookOf(probe, rows, hashCount + named) === "header"))
      titleCount = named;
  } else if (firstWide > 0 && lookOf(probe, rows, hashCount + firstWide) === "header") {
    titleCount = firstWide;
  }
  return { count: hashCount + titleCount, titleCount };

  function isHeaderAt(place: number): boolean {
    return countNames(rows[place], names) > 0 || lookOf(probe, rows, place) === "header";
  }

  function fitsTable(row: HeadRow): boolean {
    return (
      row.cells.length === width && (countNames(row, names) > 0 || (!isNarrow(row) && !/^#+\s/.test(row.cells[0])))
    );
  }
}

/** The number of fields, and whether rows may end in one more delimiter. The first row is the header, if there is one. */
export function measureRows(rows: HeadRow[], hasHeader: boolean): { fieldCount: number; trailingDelimiter: boolean } {
  const [first, ...below] = rows.filter((row) => !isBlankRow(row));
  const width = first?.cells.length ?? 1;
  const endsEmpty = (row: HeadRow, length: number): boolean =>
    row.cells.length === length && row.cells[length - 1] === "";
  if (!hasHeader) return { fieldCount: width, trailingDelimiter: false };
  if (width > 1 && endsEmpty(first, width) && below.every((row) => row.cells.length < width || endsEmpty(row, width))) {
    return { fieldCount: width - 1, trailingDelimiter: true };
  }
  return { fieldCount: width, trailingDelimiter: below.length > 0 && below.every((row) => endsEmpty(row, width + 1)) };
}
