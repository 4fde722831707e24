// Whether two contenders wrote the same result. Numbers may differ by a peer's rounding.
import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { parse } from "csv-parse/sync";

type SameLine = (ours: string, theirs: string) => boolean;

/** Whether two CSV files hold the same rows below their headers. */
export function sameRows(one: string, other: string): Promise<boolean> {
  return sameLines(one, other, 1, (ours, theirs) => {
    const [a, b]: string[][] = [ours, theirs].map((line) => parse(line)[0] ?? []);
    const sameCell = (cell: string, place: number): boolean =>
      cell === b[place] || (cell !== "" && b[place] !== "" && isClose(Number(cell), Number(b[place])));
    return a.length === b.length && a.every(sameCell);
  });
}

/** Whether two JSON Lines files hold the same flat objects. A number is never equal to a string. */
export function sameObjects(one: string, other: string): Promise<boolean> {
  return sameLines(one, other, 0, (ours, theirs) => {
    const [a, b] = [JSON.parse(ours), JSON.parse(theirs)];
    const keys = Object.keys(a);
    // An empty cell of text is an empty string for millrace, and null for DuckDB.
    const sameValue = (key: string): boolean => a[key] === b[key] || (a[key] === "" && b[key] === null);
    return keys.length === Object.keys(b).length && keys.every(sameValue);
  });
}

function isClose(a: number, b: number): boolean {
  return Math.abs(a - b) <= 1e-9 * (Math.abs(a) + 1);
}

/** Reads line by line, since a result can be larger than a string. Two results with no rows prove nothing, and fail. */
async function sameLines(one: string, other: string, headerLines: number, sameLine: SameLine): Promise<boolean> {
  const streams = [createReadStream(one), createReadStream(other)];
  const [ours, theirs] = streams.map((input) => createInterface({ input })[Symbol.asyncIterator]());
  try {
    for (let count = 0; ; count++) {
      const [a, b] = [await ours.next(), await theirs.next()];
      if (a.done || b.done) return a.done === b.done && count > headerLines;
      if (count >= headerLines && a.value !== b.value && !sameLine(a.value, b.value)) return false;
    }
  } finally {
    for (const stream of streams) stream.destroy();
  }
}
