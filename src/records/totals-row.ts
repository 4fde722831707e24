// A spreadsheet's last row is often a label and the sums of the rows above, which would then count twice. But Total may
// also be a name, so such a row is left out only when the user says so.
import { MillraceError } from "../common/errors.js";
import type { Source } from "./input/source.js";
import type { ReadSettings } from "./options.js";
import type { Layout } from "./sniff/layout.js";

const LABEL = "(?:grand )?totals?|totale|totaal|sum|summe|gesamt|итого|合計|合计";
const IS_LABEL = new RegExp(`^(?:${LABEL})$`, "i");
const TAIL_BYTES = 4096;
const QUOTED_CHARACTERS = 60;

/** How one input's last row is judged; it can be cloned. */
export interface TotalsRule {
  file: string;
  delimiter: string;
  skips: boolean;
  /** Labels that the first records have too, and so are ordinary values. */
  ordinary: string[];
}

export function totalsRuleOf(
  file: string,
  { dialect, rows }: Layout,
  { totals }: ReadSettings,
): TotalsRule | undefined {
  if (totals === "keep" || dialect.syntax !== "delimited" || rows.length < 2) return undefined;
  const ordinary = rows.slice(0, -1).flatMap((cells) => cells.filter((cell) => IS_LABEL.test(cell)));
  return { file, delimiter: dialect.delimiter, skips: totals === "skip", ordinary };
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

/** Holds the last bytes back until it is known whether they are the end. */
async function* withoutTotals(pieces: AsyncIterable<Uint8Array>, rule: TotalsRule): AsyncGenerator<Uint8Array> {
  let tail = Buffer.alloc(0);
  for await (const piece of pieces) {
    const excess = Math.max(tail.length + piece.length - TAIL_BYTES, 0);
    const fromPiece = Math.max(excess - tail.length, 0);
    if (excess > fromPiece) yield tail.subarray(0, excess);
    if (fromPiece > 0) yield piece.subarray(0, fromPiece);
    tail = Buffer.concat([tail.subarray(excess), piece.subarray(fromPiece)]);
  }
  yield tail.subarray(0, tail.length - bytesToSkip(tail, rule));
}

function bytesToSkip(tail: Buffer, { file, delimiter, skips, ordinary }: TotalsRule): number {
  const mark = `\\x${Buffer.from(delimiter).toString("hex")}`;
  const shape = `[ "${mark}]*(${LABEL})[ :"]*${mark}([^a-z\\ufffd\\r\\n]*)`;
  const lastRow = new RegExp(`[\\r\\n]((${shape})[\\s"${mark}]*)$`, "i");
  const [, rowToEnd, row, label, figures] = lastRow.exec(tail.toString()) ?? [];
  // An odd quote closes a field that began on an earlier line.
  if (!row || !/\d/.test(figures) || row.split('"').length % 2 === 0 || ordinary.includes(label)) return 0;
  if (skips) return Buffer.byteLength(rowToEnd);
  const text = row.length > QUOTED_CHARACTERS ? `${row.slice(0, QUOTED_CHARACTERS)}…` : row;
  const advice = "give --totals skip to leave it out, or --totals keep if it is a record";
  throw new MillraceError("AMBIGUOUS_INPUT", `${file} ends in "${text}", which looks like a row of totals: ${advice}`, {
    position: { file },
  });
}
