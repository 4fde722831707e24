import { writeRows } from "millrace";
import { collector } from "../aggregate/support.js";

export const lines = (count, line) => Array.from({ length: count }, (_, n) => `${line(n)}\n`).join("");

export async function rowsText(inputs, options = {}) {
  const { output, text } = collector();
  const summary = await writeRows(inputs, { ...options, output });
  return { text: text(), ...summary };
}

/** A stream whose pieces end in the middle of records. */
export async function* streamOf(content, pieceBytes = 50_021) {
  const bytes = Buffer.from(content);
  for (let start = 0; start < bytes.length; start += pieceBytes) yield bytes.subarray(start, start + pieceBytes);
}

/** A table with no end, which tells how much of it was taken and whether it was let go. */
export function endlessTable() {
  const table = { pulledBytes: 0, isClosed: false, stream: records() };
  async function* records() {
    try {
      yield "id,note\n";
      for (let first = 0; ; first += 500) {
        const piece = lines(500, (n) => `${first + n},${"x".repeat(120)}`);
        table.pulledBytes += piece.length;
        yield piece;
      }
    } finally {
      table.isClosed = true;
    }
  }
  return table;
}
