// A spreadsheet's last row is often a label and the sums of the rows above, which would then count twice. But Total may
// also be a name, so such a row is left out only when the user says so.
import { CR, LF } from "../../common/bytes.js";
import { MillraceError } from "../../common/errors.js";
import type { Source } from "../../io/input/source.js";
import type { Dialect } from "./dialect.js";

// The build escapes the letters of a string, but not of a pattern, and Node loads an ASCII file sooner.
const LABELS = "(?:grand )?totals?|totale|totaal|sum|summe|gesamt|итого|合計|合计";
const CURRENCIES = "円元";
const LABEL = new RegExp(`^(${LABELS})[ :]*$`, "i");
/** Letters that figures may have: an exponent, or a currency. */
const LETTER_OF_FIGURE = new RegExp(`(?<=\\d)(?:e[-+]?\\d|[${CURRENCIES}])`, "gi");
const TAIL_BYTES = 4096;
const QUOTED_CHARACTERS = 60;

/** How one input's last row is judged; it is sent to workers, so it holds no functions. */
export interface TotalsRule {
  file: string;
  delimiter: string;
  comment: string | undefined;
  skips: boolean;
  /** Labels that the first records have too, and so are ordinary values. */
  ordinary: string[];
}

/** Also takes totals out of the sampled rows, where their label would make a column look like text. */
export function findTotalsRule(
  file: string,
  { dialect, rows }: { dialect: Dialect; rows: string[][] },
  totals: "skip" | "keep" | undefined,
): TotalsRule | undefined {
  if (totals === "keep" || dialect.syntax !== "delimited" || rows.length < 2) return undefined;
  const ordinary = labelsIn(rows.slice(0, -1));
  if (isTotals(rows[rows.length - 1], ordinary)) rows.pop();
  return { file, delimiter: dialect.delimiter, comment: dialect.comment, skips: totals === "skip", ordinary };
}

/** The offset at which an input's records end. A stream's is not known. */
export async function recordsEnd(source: Source, start: number, rule: TotalsRule | undefined): Promise<number> {
  if (!source.isSeekable) return Infinity;
  const size = source.stats?.size as number;
  return rule ? size - bytesToSkip(await source.tail(Math.min(size - start, TAIL_BYTES)), rule) : size;
}

/** An input's records from an offset on. A piece is valid until the next is asked for. */
export function recordsText(source: Source, start: number, rule: TotalsRule | undefined): AsyncGenerator<Uint8Array> {
  return rule ? withoutTotals(source.text(start), rule) : source.text(start);
}

/** Holds each last row back until it is known whether it is the end. */
async function* withoutTotals(pieces: AsyncIterable<Uint8Array>, rule: TotalsRule): AsyncGenerator<Uint8Array> {
  let tail = Buffer.alloc(0);
  let held = tail;
  for await (const piece of pieces) {
    tail = Buffer.concat([tail, piece.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
    const lastRow = tail.subarray(lastRowStart(tail, rule));
    const passedBytes = held.length + piece.length - lastRow.length;
    if (held.length > 0 && passedBytes > 0) yield held.subarray(0, passedBytes);
    if (passedBytes > held.length) yield piece.subarray(0, passedBytes - held.length);
    held = lastRow;
  }
  if (bytesToSkip(tail, rule) === 0) yield held;
}

/** Of the last line that is neither blank nor a comment. Where the tail does not hold its start, this is the tail's end. */
function lastRowStart(tail: Buffer, { delimiter, comment }: Pick<Dialect, "delimiter" | "comment">): number {
  const blanks = ` \t"${delimiter}`;
  let isFilled = false;
  for (let at = tail.length - 1; at >= 0; at--) {
    if (tail[at] !== LF && tail[at] !== CR) isFilled ||= !blanks.includes(String.fromCharCode(tail[at]));
    else if (isFilled && tail[at + 1] !== comment?.charCodeAt(0)) return at + 1;
    else isFilled = false;
  }
  return tail.length;
}

/** False for a file whose last row is surely a record. `head` is the start of its text, and `start` that of its records. */
export async function mayEndInTotals(source: Source, head: Buffer, start: number, dialect: Dialect): Promise<boolean> {
  if (!source.isSeekable) return true;
  const size = source.stats?.size as number;
  const tail =
    head.length === size
      ? head.subarray(Math.max(size - TAIL_BYTES, start))
      : await source.tail(Math.min(size - start, TAIL_BYTES));
  const [row] = tail.toString("utf8", lastRowStart(tail, dialect)).split(/[\r\n]/, 1);
  return isTotals(cellsOf(row, dialect.delimiter), []);
}

function cellsOf(line: string, delimiter: string): string[] {
  return line
    .replace(/"[^"]*"/g, (quoted) => quoted.replaceAll(delimiter, "\0"))
    .split(delimiter)
    .map((cell) => cell.replaceAll('"', "").trim());
}

function bytesToSkip(tail: Buffer, rule: TotalsRule): number {
  const { file, delimiter, skips, ordinary } = rule;
  const start = lastRowStart(tail, rule);
  const rest = tail.toString("utf8", start);
  const [row] = rest.split(/[\r\n]/, 1);
  const cells = cellsOf(row, delimiter);
  // An odd quote closes a field that began on an earlier line.
  if (!isTotals(cells, ordinary) || rest.split('"').length % 2 === 0) return 0;
  const above = tail.toString("utf8", 0, start).split(/[\r\n]/);
  if (!isTotals(cells, labelsIn(above.map((line) => cellsOf(line, delimiter))))) return 0;
  if (skips) return tail.length - start;
  const text = row.length > QUOTED_CHARACTERS ? `${row.slice(0, QUOTED_CHARACTERS)}…` : row;
  const advice = "give --totals skip to leave it out, or --totals keep if it is a record";
  throw new MillraceError("AMBIGUOUS_INPUT", `${file} ends in "${text}", which looks like a row of totals: ${advice}`, {
    position: { file },
  });
}

function isTotals(cells: string[], ordinary: string[]): boolean {
  const [first = "", ...others] = cells.filter((cell) => cell !== "");
  const label = labelOf(first);
  if (label === undefined || ordinary.includes(label)) return false;
  const figures = others.join(" ").replace(LETTER_OF_FIGURE, "");
  return /\d/.test(figures) && !/\p{L}/u.test(figures);
}

function labelsIn(rows: string[][]): string[] {
  const labels = new Set<string>();
  for (const cells of rows) for (const cell of cells) if (LABEL.test(cell)) labels.add(labelOf(cell) as string);
  return [...labels];
}

function labelOf(cell: string): string | undefined {
  return LABEL.exec(cell)?.[1];
}
