import { CR, LF } from "../../common/bytes.js";
import { MAX_RECORD_BYTES } from "../../kernel/abi.js";

/** The length of the text up to and with its last line end. */
export function wholeLinesLength(text: Uint8Array): number {
  let length = text.length;
  while (length > 0 && text[length - 1] !== LF && text[length - 1] !== CR) length--;
  return length;
}

/** Passes text on, except that a last line with no line end follows only if `keepsLast` then says so. */
export async function* wholeLines(
  pieces: AsyncIterable<Uint8Array>,
  keepsLast: () => boolean,
): AsyncGenerator<Uint8Array> {
  let held: Uint8Array[] = [];
  let heldBytes = 0;
  for await (const piece of pieces) {
    // A line that is too long for a record goes on to be refused.
    const length = heldBytes > MAX_RECORD_BYTES ? piece.length : wholeLinesLength(piece);
    if (length > 0) {
      yield* held;
      yield piece.subarray(0, length);
      [held, heldBytes] = [[], 0];
    }
    if (length < piece.length) held.push(Buffer.from(piece.subarray(length)));
    heldBytes += piece.length - length;
  }
  if (heldBytes > 0 && keepsLast()) yield* held;
}
