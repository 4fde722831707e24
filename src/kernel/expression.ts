import { invalidOption } from "../common/errors.js";
import type { Storage } from "./abi.js";
import type { Pattern } from "./patterns.js";

/** The kernel evaluates an expression by recursion. */
const MAX_DEPTH = 2000;

/** What the kernel computes for each row: a column, or a call of one of the routines in kernel/expr. */
export interface Expression {
  /** Undefined for a column, whose `text` then tells it from the others. */
  readonly routine: string | undefined;
  readonly storage: Storage;
  readonly args: readonly Expression[];
  readonly settings: readonly number[];
  readonly text: string | readonly string[];
  readonly pattern?: Pattern;
  readonly isConstant: boolean;
  readonly depth: number;
}

export function column(storage: Storage, key: string): Expression {
  return { routine: undefined, storage, args: [], settings: [], text: key, isConstant: false, depth: 0 };
}

export function call(
  routine: string,
  storage: Storage,
  args: readonly Expression[],
  settings: readonly number[] = [],
  text: Expression["text"] = "",
): Expression {
  const depth = 1 + args.reduce((most, arg) => Math.max(most, arg.depth), 0);
  if (depth > MAX_DEPTH) throw invalidOption(`an expression is more than the limit of ${MAX_DEPTH} operations deep`);
  return { routine, storage, args, settings, text, isConstant: args.every((arg) => arg.isConstant), depth };
}

/** These expressions and all that they are made of, each object once. */
export function partsOf(roots: Iterable<Expression | undefined>): Set<Expression> {
  const parts = new Set(roots);
  parts.delete(undefined);
  for (const part of parts) for (const arg of part?.args ?? []) parts.add(arg);
  return parts as Set<Expression>;
}

/** Numbers expressions, so that those which compute the same have the same number. */
export class Interner {
  readonly #known = new WeakMap<Expression, number>();
  readonly #ids = new Map<string, number>();

  idOf(expression: Expression): number {
    let id = this.#known.get(expression);
    if (id !== undefined) return id;
    const { routine, storage, args, settings, text, pattern } = expression;
    const detail = typeof text === "string" && !pattern ? text : JSON.stringify([text, pattern]);
    const key = `${routine} ${storage} ${args.map((arg) => this.idOf(arg))} ${settings} ${detail}`;
    id = this.#ids.get(key) ?? this.#ids.size;
    this.#ids.set(key, id);
    this.#known.set(expression, id);
    return id;
  }
}
