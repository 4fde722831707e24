import type { MillraceError } from "../common/errors.js";
import { Storage, TextFlag } from "../kernel/abi.js";
import { column, type Expression } from "../kernel/expression.js";
import { type Ast, type Call, ExpressionError, errorAt, hasSecret, type Spot, textOf, unwrap } from "./ast.js";
import { type BindContext, Binder, type Scope } from "./binder.js";
import { type ColumnName, matchName } from "./column-names.js";
import { toBoolean } from "./convert.js";
import type { Item } from "./items.js";
import type { Plan } from "./plan/plan.js";
import type { InputColumn, Schema } from "./schema.js";
import { type Findings, type Guard, Steps } from "./steps.js";
import { readCell, type Untyped, type Value } from "./value.js";

export interface PlanContext extends BindContext {
  schema: Schema;
  findings: Findings;
  /** Whether the output is JSON or objects, where values have types. */
  isJsonOutput: boolean;
}

/** The names that expressions on records may use: the inputs' columns, and after those the names that --select gives. */
export class InputScope implements Scope {
  readonly context: PlanContext;
  readonly binder: Binder;
  readonly steps: Steps;
  readonly #aliased: Item[];
  readonly #aliases: string[];
  /** Null while one is being bound, so that it cannot stand for itself. */
  readonly #aliasValues = new Map<Item, Value | null>();
  readonly #possibleKeys: Plan["possibleKeys"] = new Map();
  readonly #assumed: Plan["assumed"] = new Map();

  constructor(context: PlanContext, select: Item[] = []) {
    this.context = context;
    this.binder = new Binder(this, context);
    this.steps = new Steps(context.findings);
    this.#aliased = select.filter(({ alias }) => alias !== undefined);
    this.#aliases = this.#aliased.map(({ alias }) => alias as string);
  }

  /** What a plan must have checked by the records. */
  get guesses(): Pick<Plan, "steps" | "possibleKeys" | "assumed"> {
    const possibleKeys = new Map([...this.#possibleKeys].filter(([, { text }]) => !this.#assumed.has(text)));
    return { steps: this.steps, possibleKeys, assumed: this.#assumed };
  }

  /** Each part of an `and` is a step of its own, so that it sees only the records that the earlier parts have kept. */
  addFilters(conditions: Ast[]): void {
    for (const condition of conditions) {
      if (condition.kind === "operator" && condition.name === "and") this.addFilters(condition.args);
      else this.steps.filter(toBoolean(this.binder.bind(condition)));
      this.#aliasValues.clear();
    }
  }

  /** Also gives the item, since what looked like its alias or direction may be part of a column's name. */
  bindItem(item: Item): [Value, Item] {
    const { ast, fullText } = item;
    const whole = fullText === textOf(ast) ? undefined : this.findColumn({ text: fullText });
    return whole ? [whole, { ...item, alias: fullText, descending: false }] : [this.binder.bindColumn(ast), item];
  }

  /** As `bindItem`, for a key. Text in single quotes would be one key for all records, which nobody means. */
  bindKey(item: Item): [Value, Item] {
    const bound = this.bindItem(item);
    if (bound[0].type !== "text" || unwrap(item.ast).kind !== "text") return bound;
    throw errorAt(
      item.ast,
      "this is text, and the same for every record; a column's name goes in double quotes, or in none",
    );
  }

  findColumn(name: ColumnName): Untyped | undefined {
    const { schema, findings } = this.context;
    const found = schema.find(name) ?? (findings.keys.has(name.text) ? schema.assume(name) : undefined);
    return found && this.cellsOf(found);
  }

  cellsOf(input: InputColumn): Untyped {
    const cell = cellOf(input);
    return {
      type: "untyped",
      cell,
      read: (reading, setting) => readCell(cell, reading, setting),
      origins: [{ ...input, cell }],
      steps: this.steps,
      textFlags: this.context.isExact ? TextFlag.KeepsSpaces : TextFlag.Composes,
    };
  }

  find(name: ColumnName): Value | undefined {
    const found = this.findColumn(name);
    const item = found || name.number !== undefined ? undefined : this.#aliased[matchName(this.#aliases, name.text)[0]];
    if (!item) return found;
    if (!this.#aliasValues.has(item)) {
      this.#aliasValues.set(item, null);
      this.#aliasValues.set(
        item,
        this.steps.unguarded(() => this.binder.bindColumn(item.ast)),
      );
    }
    const value = this.#aliasValues.get(item) ?? undefined;
    if (value) this.watchKey(name.text);
    return value;
  }

  assume(name: ColumnName, spot: Spot): Value {
    const { schema } = this.context;
    const assumed = schema.assume(name);
    if (!assumed) throw markedAt(schema.unknown(name), spot);
    this.#assumed.set(assumed.key, spot);
    return this.cellsOf(assumed);
  }

  watchKey(text: string): void {
    const assumed = this.context.schema.assume({ text });
    if (assumed) this.#possibleKeys.set(text, cellOf(assumed));
  }

  guarded<Result>(bind: (guard: Guard) => Result): Result {
    return this.steps.guarded(bind);
  }

  statistic(call: Call): Value {
    const advice =
      call.option === "--where" ? "to test a statistic, give --having" : "it belongs in agg, outside any other";
    throw errorAt(call, `${call.name} is a statistic of many records: ${advice}`);
  }
}

function cellOf({ key }: InputColumn): Expression {
  return column(Storage.Raw, key);
}

export function markedAt(error: MillraceError, spot: Spot): MillraceError {
  if (hasSecret(spot)) return errorAt(spot, error.message);
  const text = textOf(spot);
  const advice = /\s(asc|desc)$|:\w+$/i.test(text) ? "; a sort key may end in :num, :text or :time, and :desc" : "";
  const isCompared = /([=<>]|\b(like|contains|with))\s*$/i.test(
    spot.source.slice(Math.max(spot.start - 20, 0), spot.start),
  );
  const isParam = /^\$\D/.test(text);
  const quoting = isCompared ? `; in ${spot.option}, text goes in single quotes` : advice;
  const summary = error.message + (isParam ? "; nor is it among the params" : quoting);
  return new ExpressionError(error.code, summary, spot, error.position);
}
