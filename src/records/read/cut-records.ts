import { LF, useDialect } from "../dialect.js";
import type { Kernel } from "../kernel/kernel.js";
import { MAX_RECORD_BYTES } from "../limits.js";
import type { PlannedInput } from "../plan.js";
import { failureError, RECORD_TOO_LONG, UNCLOSED_QUOTE } from "./problems.js";

/** Whole records, from `offset` in their input's text. */
export interface Cut {
  offset: number;
  firstLine: number;
  /** Ends in a line end. Valid until the next cut is asked for. */
  bytes: Buffer;
}

/** Reads one input in order, on this thread, and cuts it at the last record's end in about every `cutBytes`. */
export async function* cutRecords(
  kernel: Kernel,
  text: AsyncIterable<Uint8Array>,
  input: PlannedInput,
  cutBytes: number,
  hasGrown: () => boolean,
): AsyncGenerator<Cut> {
  const { call } = kernel;
  const scanner = call.newScanner();
  const buffer = call.listStart(call.newByteList(MAX_RECORD_BYTES + 4));
  const usualBytes = Math.min(cutBytes, MAX_RECORD_BYTES);
  let { start: offset, firstLine } = input;
  let [length, wanted] = [0, usualBytes];
  useDialect(kernel, input.dialect);

  function* cut(): Generator<Cut> {
    const bytes = call.scan(scanner, buffer, buffer + length) - buffer;
    if (bytes > 0) yield { offset, firstLine, bytes: kernel.view(buffer, bytes) };
    kernel.bytes.copyWithin(buffer, buffer + bytes, buffer + length);
    offset += bytes;
    firstLine += call.scannedLines(scanner);
    length -= bytes;
    if (length > MAX_RECORD_BYTES + 1) throw failureError({ ...RECORD_TOO_LONG, line: firstLine }, input.name);
    // Doubling keeps the cost of a long record linear.
    wanted = Math.min(Math.max(usualBytes, length * 2), MAX_RECORD_BYTES + 2);
  }

  for await (let piece of text) {
    while (piece.length > 0) {
      const taken = piece.subarray(0, wanted - length);
      kernel.bytes.set(taken, buffer + length);
      length += taken.length;
      piece = piece.subarray(taken.length);
      if (length === wanted) yield* cut();
    }
  }
  if (length > 0 && kernel.bytes[buffer + length - 1] !== LF) kernel.bytes[buffer + length++] = LF;
  yield* cut();
  // In a file that has grown, the quote may be closed further on.
  if (length > 0 && !hasGrown()) throw failureError({ ...UNCLOSED_QUOTE, line: firstLine }, input.name);
}
