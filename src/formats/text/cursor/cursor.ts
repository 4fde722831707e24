// Reads text in order, on one thread: for merging, for cutting it into parts, and for users' own tasks.
import { LF } from "../../../common/bytes.js";
import type { MillraceError } from "../../../common/errors.js";
import { MAX_RECORD_BYTES } from "../../../kernel/abi.js";
import type { Address, Kernel } from "../../../kernel/kernel.js";
import { type Diagnosis, failureError, RECORD_TOO_LONG, UNCLOSED_QUOTE } from "../../bad-records/record-errors.js";
import { roomFor } from "../record-room.js";
import type { TextInput } from "../text-plan.js";
import { describeInput } from "../use-input.js";
import type { InputText, TextRead } from "./input-text.js";

/** A piece of an input in the kernel's memory. Its whole records end at `end`, and what was read at `limit`. */
export interface Piece extends Omit<TextRead, "length"> {
  start: Address;
  end: Address;
  limit: Address;
  lineCount: number;
}

/** Reads pieces of any input into one buffer, and finds their records. */
export class PieceScanner {
  /** It holds the records of the last piece. */
  readonly scanner: Address;
  readonly #kernel: Kernel;
  readonly #buffer: Address;
  readonly #messages = new WeakMap<TextInput, Uint8Array>();
  #current: TextInput | undefined;

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
    this.scanner = kernel.call.newScanner();
    this.#buffer = kernel.call.newBuffer(1 << 16);
  }

  /** With `isMidLine`, the text up to the first line feed is passed over. */
  scan(input: TextInput, text: InputText, bytes: number, isMidLine = false): Piece {
    const kernel = this.#kernel;
    const { call } = kernel;
    if (input !== this.#current) this.#use(input);
    const start = call.reserve(this.#buffer, roomFor(bytes + 1)) >>> 0;
    const target = kernel.view(start, bytes + 1);
    const { length, isLast, hasGrown, hasUnendedLine } = text.read(target, bytes);
    const skipped = isMidLine ? Math.min(target.indexOf(LF) + 1 || length, length) : 0;
    const end = call.scan(this.scanner, start + skipped, start + length) >>> 0;
    return {
      start,
      end,
      limit: start + length,
      lineCount: call.scannedLines(this.scanner),
      isLast,
      hasGrown,
      hasUnendedLine,
    };
  }

  #use(input: TextInput): void {
    if (!this.#messages.has(input)) this.#messages.set(input, describeInput(input));
    this.#kernel.call.useInput(...this.#kernel.put(this.#messages.get(input) as Uint8Array));
    this.#current = input;
  }
}

/** A place between two records of an input. Until it has ended: await `gather`, `read` a piece, and `advance` past it. */
export class TextCursor {
  readonly input: TextInput;
  readonly text: InputText;
  line: number;
  hasEnded = false;
  readonly #usualBytes: number;
  #bytes: number;

  constructor(input: TextInput, text: InputText, line: number, pieceBytes: number) {
    [this.input, this.text, this.line] = [input, text, line];
    this.#usualBytes = Math.min(pieceBytes, MAX_RECORD_BYTES);
    this.#bytes = this.#usualBytes;
  }

  /** Only a stream has to be waited for. */
  gather(): Promise<void> | undefined {
    return this.text.gather?.(this.#bytes);
  }

  read(scanner: PieceScanner): Piece {
    return scanner.scan(this.input, this.text, this.#bytes);
  }

  advance({ start, end, limit, lineCount, isLast, hasGrown }: Piece): void {
    this.text.offset += end - start;
    this.line += lineCount;
    this.hasEnded = isLast;
    // In a file that has grown, the quote may be closed further on.
    if (isLast && end < limit && !hasGrown) throw this.error(UNCLOSED_QUOTE);
    if (isLast || end > start) this.#bytes = this.#usualBytes;
    else if (this.#bytes > MAX_RECORD_BYTES) throw this.error(RECORD_TOO_LONG);
    // Doubling keeps the cost of a long record linear.
    else this.#bytes = Math.min(this.#bytes * 2, MAX_RECORD_BYTES + 2);
  }

  error(diagnosis: Diagnosis, linesOn = 0): MillraceError {
    return failureError({ ...diagnosis, line: this.line + linesOn }, this.input.name);
  }
}
