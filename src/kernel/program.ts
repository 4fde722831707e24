import { ABSENT, Opcode } from "./abi.js";
import { type Expression, Interner } from "./expression.js";
import { Message, sizedTexts } from "./message.js";
import type { Pattern } from "./patterns.js";

/** What a kernel is loaded with. Sent to workers, so it holds no functions. */
export interface Program {
  code: Uint8Array;
  patterns: Pattern[];
  timezone: string;
  vectorCount: number;
  tallyCount: number;
  /** The name of each column, for messages. */
  columnNames: string[];
}

/** Writes instructions, as Opcode in kernel/abi.ts describes them. An expression is written once, before its first use. */
export class Assembler {
  /** In the order in which the kernel numbers them. */
  readonly columns: Expression[] = [];
  readonly #code = new Message();
  readonly #patterns: Pattern[] = [];
  readonly #interner = new Interner();
  readonly #places = new Map<number, number>();
  #tallyCount = 0;

  add(
    opcode: Opcode,
    args: readonly (Expression | undefined)[] = [],
    numbers: readonly (number | boolean)[] = [],
    text: string | Uint8Array = "",
  ): this {
    const places = args.map((arg) => (arg ? this.declare(arg) : ABSENT));
    this.#code.numbers([opcode, places.length]).numbers(places).numbers([numbers.length]).numbers(numbers).sized(text);
    if (opcode === Opcode.Tally) this.#tallyCount++;
    return this;
  }

  /** Returns its place. */
  declare(expression: Expression): number {
    const id = this.#interner.idOf(expression);
    if (!this.#places.has(id)) {
      this.#addExpression(expression);
      this.#places.set(id, this.#places.size);
    }
    return this.#places.get(id) as number;
  }

  get code(): Uint8Array {
    return this.#code.toBytes();
  }

  toProgram(timezone = "UTC", columnNames: string[] = []): Program {
    const [vectorCount, tallyCount] = [this.#places.size, this.#tallyCount];
    return { code: this.code, patterns: this.#patterns, timezone, vectorCount, tallyCount, columnNames };
  }

  #addExpression(expression: Expression): void {
    const { routine, storage, args, settings, text, pattern, isConstant } = expression;
    if (routine === undefined) {
      this.columns.push(expression);
      this.add(Opcode.Column, [], [storage]);
      return;
    }
    const numbers = [storage, isConstant, ...(pattern ? [this.#patterns.push(pattern) - 1] : settings)];
    const named =
      typeof text === "string" ? `${routine} ${text}` : Buffer.concat([Buffer.from(`${routine} `), sizedTexts(text)]);
    this.add(Opcode.Call, args, numbers, named);
  }
}
