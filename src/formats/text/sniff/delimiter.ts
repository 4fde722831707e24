import { matchName } from "../../../query/column-names.js";
import type { Dialect } from "../dialect.js";
import type { Probe, SampleRow } from "./probe.js";

/** Commas come last, being the likeliest to stand inside fields. */
const CANDIDATES = ["\t", ";", "|", ","];
const SAMPLE_ROWS = 64;
export const MAX_TITLE_ROWS = 20;

interface Fit {
  delimiter: string;
  width: number;
  /** The share of rows that have that width. */
  share: number;
  /** The width of the row that holds the most of the wanted names, and how many those are. */
  namedWidth: number;
  nameCount: number;
}

export function isBlankRow(row: SampleRow): boolean {
  return row.cells.every((cell) => cell === "");
}

/** The commonest number of fields; of two that are as common, the one that comes first. */
export function usualWidth(rows: SampleRow[]): { width: number; count: number } {
  const counts = new Map<number, number>();
  for (const { cells, isFaulty } of rows) if (!isFaulty) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  const [[width, count] = [1, 0]] = [...counts].sort((a, b) => b[1] - a[1] || Number(a[0] === 1) - Number(b[0] === 1));
  return { width, count };
}

export function countNames(row: SampleRow, names: string[]): number {
  return names.filter((name) => matchName(row.cells, name).length > 0).length;
}

/** The first of the rows that hold the most of the names, and how many it holds. */
export function findNames(rows: SampleRow[], names: string[]): { place: number; count: number } {
  let best = { place: 0, count: 0 };
  for (let place = 0; place < rows.length && best.count < names.length; place++) {
    const count = countNames(rows[place], names);
    if (count > best.count) best = { place, count };
  }
  return best;
}

/** Undefined when nothing divides the rows. `names` are the columns that were asked for by name. */
export function findDelimiter(
  probe: Probe,
  sample: Buffer,
  start: number,
  base: Dialect,
  names: string[],
): string | undefined {
  const fits = CANDIDATES.filter((delimiter) => sample.includes(delimiter, start)).map((delimiter): Fit => {
    const rows = probe
      .split(sample, start, { ...base, delimiter }, SAMPLE_ROWS)
      .filter((row) => !isBlankRow(row) && !(row.cells.length === 1 && row.cells[0].startsWith(base.comment ?? "#")));
    const { width, count } = usualWidth(rows);
    const { place, count: nameCount } = findNames(rows.slice(0, MAX_TITLE_ROWS), names);
    const namedWidth = nameCount > 0 ? rows[place].cells.length : 0;
    return { delimiter, width, share: count / rows.length, namedWidth, nameCount };
  });
  const [best, ...others] = fits
    .filter((fit) => (fit.nameCount > 0 ? fit.namedWidth > 1 : fit.width > 1 && fit.share >= 0.5))
    .sort((a, b) => b.nameCount - a.nameCount || b.share - a.share);
  // Decimal commas add at most one to each field, so more commas than that are the delimiter.
  const wider = others.find(
    (fit) => fit.nameCount === best.nameCount && fit.share === best.share && fit.width > best.width + 1,
  );
  const isOneColumn = best?.nameCount === 0 && fits.some((fit) => fit.nameCount > 0);
  return isOneColumn ? undefined : (wider ?? best)?.delimiter;
}
