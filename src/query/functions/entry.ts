import { type Call, errorAt } from "../ast.js";
import type { Value } from "../value.js";

/** One function or statistic. The reference in docs/expressions.md is made from these. */
export interface Entry<Context> {
  /** Such as `round(number, [decimals])` or `least(value, ...)`. It gives the name, and how many arguments there may be. */
  signature: string;
  help: string;
  bind(args: Value[], context: Context): Value;
}

export interface FunctionContext {
  /** When the job began, in milliseconds since 1970. */
  nowMs: number;
}

export interface FunctionEntry extends Entry<FunctionContext> {
  /** Where its arguments are no plain values: conditions and values as in `case`, or a position and text with no quotes. */
  takes?: "branches" | "column and words";
}

export function nameOf({ signature }: { signature: string }): string {
  return signature.slice(0, signature.indexOf("("));
}

export function checkArgumentCount({ signature }: { signature: string }, call: Call, count: number): void {
  const parameters = signature
    .slice(signature.indexOf("(") + 1, -1)
    .split(", ")
    .filter(Boolean);
  const least = parameters.filter((parameter) => !/^[[.]/.test(parameter)).length;
  const most = parameters.at(-1) === "..." ? Infinity : parameters.length;
  if (count < least || count > most) throw errorAt(call.args[most] ?? call, `expected ${signature}`);
}
