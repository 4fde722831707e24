import { readSync } from "node:fs";
import { LF } from "../../../common/bytes.js";
import { MAX_RECORD_BYTES } from "../../../kernel/abi.js";
import type { Dialect } from "../dialect.js";

const WINDOW_BYTES = 64 * 2 ** 10;

/**
 * A line's start at or after `offset` that is probably also a record's. It is a guess, which the caller verifies: a
 * wrong one costs only time. Both neighbours of a boundary find the same place.
 */
export function findSplitBoundary(descriptor: number, offset: number, fileEnd: number, dialect: Dialect): number {
  const buffer = Buffer.allocUnsafe(WINDOW_BYTES);
  const read = (at: number): Buffer =>
    buffer.subarray(0, readSync(descriptor, buffer, 0, Math.min(WINDOW_BYTES, fileEnd - at), at));
  // A longer line is refused by the range that it starts in, wherever it is cut.
  const limit = Math.min(offset + MAX_RECORD_BYTES + WINDOW_BYTES, fileEnd);
  for (let at = offset - 1; at < limit; at += WINDOW_BYTES) {
    const lineEnd = read(at).indexOf(LF);
    if (lineEnd < 0) continue;
    const line = at + lineEnd + 1;
    const hasQuotes = dialect.syntax === "delimited" && dialect.quoting;
    return hasQuotes ? line + skipQuotedLines(read(line).toString("latin1"), dialect.delimiter) : line;
  }
  return limit;
}

/** A line starts inside a field if the next lone quote looks like a closing one. */
function skipQuotedLines(text: string, delimiter: string): number {
  let line = 0;
  for (const { 0: quotes, index } of text.matchAll(/"+/g)) {
    if (index < line || quotes.length % 2 === 0) continue;
    const after = index + quotes.length;
    if (![delimiter, "\r", "\n"].includes(text[after])) break;
    line = text.indexOf("\n", after) + 1;
    if (line === 0) break;
  }
  return line;
}
