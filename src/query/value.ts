// What the binder makes of an expression: a type, and how the kernel computes it.
import { invalidOption, type MillraceError } from "../common/errors.js";
import { Storage } from "../kernel/abi.js";
import type { ClassCounts } from "../kernel/evidence.js";
import { call, type Expression } from "../kernel/expression.js";
import { errorAt, type Spot } from "./ast.js";
import type { Steps } from "./steps.js";

/** A double may be stored as the decimal that it prints as. A date is the time of its midnight. */
export type Type = "text" | "number" | "double" | "time" | "date" | "boolean" | "null";

/** What the cells of a text file can be read as. */
export type Kind = "text" | "number" | "time";

export type Reading = "parse_text" | "parse_decimal" | "parse_time" | "parse_bool" | "json_number";

export interface Typed {
  type: Type;
  expression: Expression;
  /** Set for a constant as it was written or passed in. It takes the type of what it meets. */
  literal?: { text: string; toSeconds?(): string | undefined };
}

/** Cells, which have no type until something reads them. */
export interface Untyped {
  type: "untyped";
  cell: Expression;
  /** The setting is a CastMode, or TextFlags for text. */
  read(reading: Reading, setting: number): Expression;
  /** What the user said that it holds, as with `:num`. */
  hint?: Kind;
  /** What it must hold, if the job is to succeed at all. */
  knownKind?: Kind;
  /** The inputs' cells that show its kind, and where they are counted. */
  origins: Origin[];
  steps: Steps;
  textFlags: number;
}

export interface Origin {
  name: string;
  cell: Expression;
  sample(): ClassCounts;
}

export interface Interval {
  type: "interval";
  parts: { count: Expression; unit: "second" | "day" | "month" }[];
}

export type Value = (Typed | Untyped | Interval) & { spot?: Spot };

export function typed(type: Type, expression: Expression): Typed {
  return { type, expression };
}

export function nullOf(storage: Storage): Expression {
  return call("literal", storage, [], [1]);
}

export const NULL: Typed = typed("null", nullOf(Storage.Text));

export function numberOf(digits: string | number): Expression {
  return call("literal", Storage.Decimal, [], [], String(digits));
}

export function textOf(text: string): Expression {
  return call("literal", Storage.Text, [], [], text);
}

export function readsNumbers(routine: string | undefined): boolean {
  return routine === "parse_decimal" || routine === "json_number";
}

export function readCell(cell: Expression, reading: Reading, setting: number): Expression {
  return call(
    reading,
    reading === "parse_text" || reading === "json_number" ? Storage.Text : Storage.Decimal,
    [cell],
    [setting],
  );
}

/** Makes each reading once, so that a choice among choices stays as small as it was written. */
export function remembered(read: Untyped["read"]): Untyped["read"] {
  const known: Record<string, Expression> = {};
  return (reading, setting) => (known[reading + setting] ??= read(reading, setting));
}

export function valueError({ spot }: Value, text: string): MillraceError {
  return spot ? errorAt(spot, text) : invalidOption(text);
}

/** For an argument that must be the same in every row. */
export function literalText(value: Value, what: string): string {
  if ("literal" in value && value.literal) return value.literal.text;
  throw valueError(value, `expected ${what}, as a constant`);
}
