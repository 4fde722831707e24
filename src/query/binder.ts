import { invalidOption, type MillraceError } from "../common/errors.js";
import { MAX_PLACES } from "../kernel/abi.js";
import { type Ast, type Call, errorAt, type Spot, textOf as sourceOf, unwrap, type Whole } from "./ast.js";
import { type ColumnName, nearestNames, parseColumnName } from "./column-names.js";
import { looksLikeNumber, toBoolean } from "./convert.js";
import { checkArgumentCount, type FunctionContext, type FunctionEntry, nameOf } from "./functions/entry.js";
import { findStatistic, STATISTICS } from "./functions/statistics.js";
import { FUNCTIONS } from "./functions/table.js";
import { applyOperator, withHint } from "./operators.js";
import { isNotTrue, not } from "./routines.js";
import type { Guard } from "./steps.js";
import { NULL, numberOf, textOf, typed, type Value } from "./value.js";

export type Param = string | number | bigint | boolean | Date | null;
/** Values for `$name`. An array may follow `in`. */
export type Params = Readonly<Record<string, Param | readonly Param[]>>;

/** What names mean in one part of a query. */
export interface Scope {
  find(name: ColumnName): Value | undefined;
  /** For a name that `find` does not know. It throws, unless the name may still turn up. */
  assume(name: ColumnName, spot: Spot): Value;
  /** Hears of text that is read as something else, although a column may turn out to have that name. */
  watchKey?(text: string): void;
  /** Once `bind` has given a condition to `guard`, what it binds is computed only where that holds. */
  guarded?<Result>(bind: (guard: Guard) => Result): Result;
  /** The value that a whole expression already stands for. */
  match?(ast: Ast): Value | undefined;
  statistic(call: Call): Value;
}

export interface BindContext extends FunctionContext {
  params: Params;
  /** Whether text keeps its outer spaces and its Unicode composition. */
  isExact: boolean;
  /** The seconds since 1970 of a time that the user wrote. */
  parseTime(text: string): string | undefined;
}

/** Names may stand for expressions, so this is not bounded by the depth of one. */
const MAX_DEPTH = 1200;
const HYPHENATED = /^(?!\d)[^\s()'"+*/%|:]+$/;
const HINTED = /^(.+):(num|text|time)$/is;
/** What sets a faulty expression apart from a mistyped name. */
const GRAMMAR =
  /[()'"`\u2018-\u201f]|(^|\s)[-+*/%|<>=!&]|[-+*/|<>=](\s|$)|\s(and|or|not|is|in|i?like|between|when)(\s|$)/i;

/** Gives expressions their meaning: it resolves names in a scope, and applies operators and functions. */
export class Binder {
  readonly #scope: Scope;
  readonly #context: BindContext;
  #depth = 0;

  constructor(scope: Scope, context: BindContext) {
    this.#scope = scope;
    this.#context = context;
  }

  bind(ast: Ast): Value {
    if (++this.#depth > MAX_DEPTH) throw errorAt(ast, `the limit is ${MAX_DEPTH} operators in a row`);
    const value = this.#scope.match?.(ast) ?? this.#bind(ast);
    this.#depth--;
    return { ...value, spot: ast };
  }

  /** As `bind`, where a bare whole number is a column's position. */
  bindColumn(ast: Ast): Value {
    const name = parseColumnName(sourceOf(ast));
    const isLiteral = unwrap(ast).kind === "number" || unwrap(ast).kind === "text";
    const found = isLiteral
      ? (this.#scope.find(name) ?? (name.number !== undefined && this.#scope.assume(name, ast)))
      : undefined;
    return found ? { ...found, spot: ast } : this.bind(ast);
  }

  #bind(ast: Ast): Value {
    switch (ast.kind) {
      case "name":
        return this.#name(ast);
      case "number":
        if (!looksLikeNumber(ast.digits)) throw errorAt(ast, `the limit is ${MAX_PLACES} digits`);
        return this.#literal("number", ast.digits);
      case "text":
        return this.#literal("text", ast.value);
      case "call":
        return this.#call(ast);
      case "whole":
        return this.#whole(ast);
      case "operator": {
        const text = ast.name === "-" ? sourceOf(ast) : "";
        return (
          (HYPHENATED.test(text) && this.#findOrWatch(text)) || applyOperator(ast, this.#operands(ast.name, ast.args))
        );
      }
    }
  }

  #operands(operator: string, args: Ast[]): Value[] {
    if (operator === "hint") return [this.bindColumn(args[0])];
    // As in `interval 5m`.
    if (operator === "interval" && args[0].kind === "name" && /^\d/.test(args[0].name)) return [this.#words(args[0])];
    if (operator === "and" || operator === "or" || operator === "case") return this.#branches(operator, args);
    return args.flatMap((arg, place) => {
      const list = operator === "in" && place > 0 ? this.#paramOf(arg) : undefined;
      return Array.isArray(list) ? list.map((member) => this.#constant(member, arg)) : this.bind(arg);
    });
  }

  /** A guess about a column's kind goes by the values that reach it, so each operand is bound behind those before it. */
  #branches(operator: "and" | "or" | "case", args: Ast[]): Value[] {
    const guarded = <Result>(bind: (guard: Guard) => Result): Result =>
      this.#scope.guarded ? this.#scope.guarded(bind) : bind(() => {});
    let last: Value;
    return guarded((guard) =>
      args.map((arg, place) => {
        if (operator === "case" && place % 2 === 1) {
          const condition = toBoolean(last);
          const value = guarded((guardBranch) => {
            guardBranch(condition);
            return this.bind(arg);
          });
          guard(isNotTrue(condition));
          return value;
        }
        if (operator !== "case" && place > 0)
          guard(isNotTrue(operator === "or" ? toBoolean(last) : not(toBoolean(last))));
        last = this.bind(arg);
        return last;
      }),
    );
  }

  #name(ast: Ast & { kind: "name" }): Value {
    const param = this.#paramOf(ast);
    if (param !== undefined) return this.#constant(param, ast);
    const name = ast.isQuoted ? { text: ast.name } : parseColumnName(ast.name);
    const constant = ast.isQuoted ? undefined : /^(null|true|false)$/i.exec(ast.name)?.[0].toLowerCase();
    return (
      this.#scope.find(name) ?? (constant ? this.#constant(JSON.parse(constant), ast) : this.#scope.assume(name, ast))
    );
  }

  #whole(ast: Whole): Value {
    const { parsed } = ast;
    if (!(parsed instanceof Error) && parsed.kind !== "call" && parsed.kind !== "operator") return this.bind(parsed);
    const text = sourceOf(ast);
    const [, bare = text, hint] = HINTED.exec(text) ?? [];
    const hinted = (value: Value): Value => (hint ? withHint(value, hint) : value);
    const found = this.#findOrWatch(text);
    const foundBare = hint ? this.#findOrWatch(bare) : undefined;
    if (foundBare || found) return foundBare ? hinted(foundBare) : (found as Value);
    if (!(parsed instanceof Error)) return this.bind(parsed);
    if (GRAMMAR.test(bare)) throw parsed;
    return hinted(this.#scope.assume({ text: bare }, ast));
  }

  #findOrWatch(text: string): Value | undefined {
    const found = this.#scope.find({ text });
    if (!found && !GRAMMAR.test(text)) this.#scope.watchKey?.(text);
    return found;
  }

  #call(call: Call): Value {
    if (findStatistic(call.name)) return this.#scope.statistic(call);
    const entry = FUNCTIONS.get(call.name);
    if (!entry) throw unknownFunction(call);
    if (call.isDistinct || call.filter) throw errorAt(call, `only a statistic takes "distinct" or "filter"`);
    checkArgumentCount(entry, call, call.args.length);
    return entry.bind(this.#arguments(entry, call.args), this.#context);
  }

  #arguments({ takes }: FunctionEntry, args: Ast[]): Value[] {
    if (takes === "branches") return this.#branches("case", args);
    if (takes === "column and words") return [this.bindColumn(args[0]), this.#words(args[1])];
    return args.map((arg) => this.bind(arg));
  }

  /** Text that needs no quotes, such as a bucket's width. */
  #words(ast: Ast): Value {
    const inner = unwrap(ast);
    if (inner.kind === "text" || this.#paramOf(inner) !== undefined) return this.bind(inner);
    return { ...this.#literal("text", sourceOf(ast)), spot: ast };
  }

  #paramOf(ast: Ast): Params[string] | undefined {
    const { params } = this.#context;
    const name = ast.kind === "name" && !ast.isQuoted && ast.name.startsWith("$") ? ast.name.slice(1) : "";
    if (name === "" || !Object.hasOwn(params, name)) return undefined;
    if (params[name] === undefined) throw invalidOption(`params.${name} is undefined`);
    return params[name];
  }

  #constant(value: Params[string], spot: Spot): Value {
    if (value === null) return { ...NULL, spot };
    if (typeof value === "boolean")
      return { ...typed("boolean", numberOf(Number(value))), literal: { text: `${value}` }, spot };
    if (typeof value === "string") return { ...this.#literal("text", value), spot };
    const isDate = value instanceof Date;
    const digits = isDate ? `${value.getTime()}e-3` : typeof value === "object" ? "" : String(value);
    if (looksLikeNumber(digits))
      return { ...(isDate ? typed("time", numberOf(digits)) : this.#literal("number", digits)), spot };
    throw errorAt(
      spot,
      'its value must be text, a finite number, a boolean, a valid Date, null, or after "in" an array of those',
    );
  }

  #literal(type: "text" | "number", written: string): Value {
    const { isExact, parseTime } = this.#context;
    const text = isExact ? written : written.normalize();
    const literal = { text, toSeconds: () => parseTime(text) };
    return { type, expression: type === "text" ? textOf(text) : numberOf(text), literal };
  }
}

function unknownFunction(call: Call): MillraceError {
  const names = [...FUNCTIONS.keys(), ...STATISTICS.map(nameOf)];
  return errorAt(call, `there is no function "${call.name}"; the nearest are ${nearestNames(call.name, names, 3)}`);
}
