import { MAX_RECORD_BYTES } from "../../kernel/abi.js";

const USUAL_BYTES = 2 ** 20;

/**
 * How much of a kernel's buffer to reserve for this much text. A buffer that grows leaves its old place behind, while
 * room that is never written to costs nothing. So a long record gets room for the longest at once.
 */
export function roomFor(bytes: number): number {
  return bytes > USUAL_BYTES ? Math.max(bytes, MAX_RECORD_BYTES + USUAL_BYTES) : bytes;
}
