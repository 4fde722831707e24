import { ABSENT, DayOrder, List, Parsed, TwelveDigits, ValueClass } from "../../../kernel/abi.js";
import type { ClassCounts } from "../../../kernel/evidence.js";
import { type Address, Kernel } from "../../../kernel/kernel.js";
import { Assembler } from "../../../kernel/program.js";
import { type Dialect, PLAIN_LINES } from "../dialect.js";
import type { DecimalMark } from "../text-plan.js";
import { useInput } from "../use-input.js";

export interface SampleRow {
  cells: string[];
  /** The offsets in the sample of its start, and of what follows its line end. */
  start: number;
  end: number;
  /** Whether it has text after a closing quote. */
  isFaulty: boolean;
}

export type TimeStyle = Partial<Pick<Dialect, "datePattern" | "dayOrder" | "twelveDigits" | "latestMonth">>;

const ANY_TIME: Dialect = {
  ...PLAIN_LINES,
  dayOrder: DayOrder.Unknown,
  twelveDigits: TwelveDigits.Unknown,
  latestMonth: 2000 * 12 + 11,
};

/** Puts questions about an input's sample to the same scanner and parsers that will read all of it. */
export class Probe {
  readonly kernel: Kernel;
  readonly #scanner: Address;

  constructor(timezone?: string) {
    this.kernel = new Kernel(new Assembler().toProgram(timezone));
    this.#scanner = this.kernel.call.newScanner();
  }

  /** The complete records from `start` on. */
  split(sample: Buffer, start: number, dialect: Dialect, mostRows: number): SampleRow[] {
    const printed = this.#print<string[]>(sample.subarray(start), dialect, () =>
      this.kernel.call.listFields(this.#scanner, mostRows),
    );
    let previousEnd = start;
    return printed.map((cells) => {
      const signedEnd = cells.pop() as unknown as number;
      const row = { cells, start: previousEnd, end: start + Math.abs(signedEnd), isFaulty: signedEnd < 0 };
      previousEnd = row.end;
      return row;
    });
  }

  /** One field of those records. */
  column(sample: Buffer, start: number, dialect: Dialect, mostRows: number, field: number): string[] {
    return this.#print(sample.subarray(start), dialect, () =>
      this.kernel.call.listColumn(this.#scanner, mostRows, field),
    );
  }

  #print<Item>(text: Buffer, dialect: Dialect, list: () => void): Item[] {
    const { kernel } = this;
    useInput(kernel, { dialect });
    const [address, length] = kernel.put(text);
    kernel.call.scan(this.#scanner, address, address + length);
    list();
    return JSON.parse(`[${kernel.take(List.Answer).toString().slice(0, -1)}]`);
  }

  countLines(text: Buffer, dialect: Dialect): number {
    useInput(this.kernel, { dialect });
    // A CR at the very end must not meet an LF left over from something else.
    const [address, length] = this.kernel.put(Buffer.concat([text, Buffer.alloc(1)]));
    return this.kernel.call.linesBetween(address, address + length);
  }

  isMissing(text: string): boolean {
    return this.#parseNumber(text, ".") === Parsed.Missing;
  }

  /** With no mark given, either will do. */
  isNumber(text: string, mark?: DecimalMark): boolean {
    return mark ? this.#parseNumber(text, mark) === Parsed.Value : this.isNumber(text, ".") || this.isNumber(text, ",");
  }

  /** A date with marks or spaces in it, in any of the usual spellings. */
  isTime(text: string): boolean {
    return /\d[-/. ]|[-/. ]\d/.test(text) && this.countTimes([text]) === 1;
  }

  countTimes(texts: string[], style?: TimeStyle): number {
    if (texts.length === 0) return 0;
    useInput(this.kernel, { dialect: { ...ANY_TIME, ...style } });
    return texts.filter((text) => [Parsed.Value, Parsed.Ambiguous].includes(this.#parseTime(text)[0])).length;
  }

  /** As kernel/order/keys.ts lays it out. */
  timeKey(text: string, style: TimeStyle): Buffer | undefined {
    useInput(this.kernel, { dialect: { ...ANY_TIME, ...style } });
    const [parsed, key] = this.#parseTime(text);
    return parsed === Parsed.Value ? Buffer.from(key) : undefined;
  }

  countClasses(cells: string[], datePattern: string): ClassCounts {
    const counts: number[] = new Array(ValueClass.Count).fill(0);
    useInput(this.kernel, { dialect: { ...ANY_TIME, datePattern } });
    for (const cell of cells) {
      const valueClass = this.kernel.call.probeClass(...this.kernel.put(cell));
      if (valueClass !== ABSENT) counts[valueClass]++;
    }
    return counts;
  }

  #parseNumber(text: string, mark: DecimalMark): Parsed {
    return this.kernel.call.probeNumber(...this.kernel.put(text), mark.charCodeAt(0));
  }

  #parseTime(text: string): [Parsed, key: Buffer] {
    return [this.kernel.call.probeTime(...this.kernel.put(text)), this.kernel.take(List.Answer)];
  }
}
