import { LF } from "../records/dialect.js";
import type { Address } from "../records/kernel/exports.js";
import type { ArrangedInput } from "./arrange.js";
import type { InputText, TextRead } from "./input-text.js";
import type { OrderKernel } from "./order-kernel.js";

/** A piece of an input in the kernel's memory. Its whole records end at `end`, and what was read at `limit`. */
export interface Piece extends Omit<TextRead, "length"> {
  start: Address;
  end: Address;
  limit: Address;
  lineCount: number;
}

/** Reads pieces of any input into one buffer, and readies their records. */
export class PieceScanner {
  readonly #kernel: OrderKernel;
  readonly #scanner: Address;
  readonly #buffer: Address;

  constructor(kernel: OrderKernel) {
    this.#kernel = kernel;
    this.#scanner = kernel.call.newScanner();
    this.#buffer = kernel.call.newByteList(1 << 16);
  }

  /** With `isMidLine`, the text up to the first line feed is passed over. */
  scan(input: ArrangedInput, text: InputText, bytes: number, isMidLine = false): Piece {
    const kernel = this.#kernel;
    const { call } = kernel;
    kernel.useInput(input);
    const start = call.reserve(this.#buffer, bytes + 1) >>> 0;
    const target = kernel.view(start, bytes + 1);
    const { length, isLast, hasGrown, hasUnendedLine } = text.read(target, bytes);
    const skipped = isMidLine ? Math.min(target.indexOf(LF) + 1 || length, length) : 0;
    const end = call.scan(this.#scanner, start + skipped, start + length) >>> 0;
    call.beginRecords(this.#scanner, 0, 0);
    return {
      start,
      end,
      limit: start + length,
      lineCount: call.scannedLines(this.#scanner),
      isLast,
      hasGrown,
      hasUnendedLine,
    };
  }
}
