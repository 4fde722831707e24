import { type Dialect, PLAIN_LINES, useDialect } from "../dialect.js";
import { type Address, type DayOrder, PARSED, type Parsed } from "../kernel/exports.js";
import type { Kernel } from "../kernel/kernel.js";

export interface HeadRow {
  cells: string[];
  /** The offsets in the head of its start, and of what follows its line end. */
  start: number;
  end: number;
  /** Whether it has text after a closing quote. */
  isFaulty: boolean;
}

/** Puts questions about a file's head to the same scanner and parsers that will read the file. */
export class Probe {
  readonly #kernel: Kernel;
  readonly #scanner: Address;
  readonly #printed: Address;

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
    this.#scanner = kernel.call.newScanner();
    this.#printed = kernel.call.newByteList(1 << 18);
  }

  /** The complete records from `start` on. */
  split(head: Buffer, start: number, dialect: Dialect, mostRows: number): HeadRow[] {
    const { call } = this.#kernel;
    useDialect(this.#kernel, dialect);
    const [address, length] = this.#kernel.put(head.subarray(start));
    call.scan(this.#scanner, address, address + length);
    call.printFields(this.#scanner, mostRows, this.#printed);
    const printed: string[][] = JSON.parse(`[${this.#kernel.take(this.#printed).toString().slice(0, -1)}]`);
    let previousEnd = start;
    return printed.map((cells) => {
      const signedEnd = cells.pop() as unknown as number;
      const row = { cells, start: previousEnd, end: start + Math.abs(signedEnd), isFaulty: signedEnd < 0 };
      previousEnd = row.end;
      return row;
    });
  }

  countLines(text: Buffer, dialect: Dialect): number {
    useDialect(this.#kernel, dialect);
    // A CR at the very end must not meet an LF left over from something else.
    const [address, length] = this.#kernel.put(Buffer.concat([text, Buffer.alloc(1)]));
    return this.#kernel.call.countLines(address, address + length);
  }

  number(text: string, decimalMark: "." | ","): Parsed {
    return PARSED[this.#kernel.call.classifyNumber(...this.#kernel.put(text), decimalMark.charCodeAt(0), true)];
  }

  isMissing(text: string): boolean {
    return this.number(text, ".") === "missing";
  }

  /** With either decimal mark. */
  isNumber(text: string): boolean {
    return this.number(text, ".") === "value" || this.number(text, ",") === "value";
  }

  /** A date with marks or spaces in it, in any of the usual spellings. */
  isTime(text: string): boolean {
    return /\d[-/. ]|[-/. ]\d/.test(text) && this.countTimes([text], "", "unknown") === 1;
  }

  countTimes(texts: string[], datePattern: string, dayOrder: DayOrder): number {
    if (texts.length === 0) return 0;
    useDialect(this.#kernel, { ...PLAIN_LINES, datePattern, dayOrder, latestMonth: 2000 * 12 + 11 });
    const isTime = (text: string): boolean =>
      ["value", "ambiguous"].includes(PARSED[this.#kernel.call.classifyTime(...this.#kernel.put(text))]);
    return texts.filter(isTime).length;
  }
}
