import { type Ast, type Call, childrenOf, errorAt, type Spot, textOf } from "./ast.js";
import { Binder, type Scope } from "./binder.js";
import { type ColumnName, matchName, parseColumnName } from "./column-names.js";
import { toBoolean } from "./convert.js";
import { checkArgumentCount } from "./functions/entry.js";
import { findStatistic, takesOnlyNumbers } from "./functions/statistics.js";
import type { Grouping } from "./grouping.js";
import type { InputScope } from "./input-scope.js";
import type { Item } from "./items.js";
import { choose } from "./unify.js";
import { NULL, type Value } from "./value.js";

export interface BoundKey {
  heading: string;
  item: Item;
  /** Its value in the records, and in the finished groups. */
  source: Value;
  value: Value;
}

/** The names that expressions on finished groups may use: the keys, and the headings of the result. */
export class GroupScope implements Scope {
  readonly binder: Binder;
  readonly #input: InputScope;
  readonly #grouping: Grouping;
  readonly #keys: BoundKey[];
  readonly #select: Item[];
  readonly #headings: string[];
  /** Null while one is being bound, so that it cannot stand for itself. */
  readonly #values = new Map<Item, Value | null>();
  readonly #keysByText: Map<string, Value>;
  /** The columns that can hold nothing but numbers, since some statistic would fail on anything else. */
  readonly #numeric = new Set<unknown>();

  constructor(input: InputScope, grouping: Grouping, keys: BoundKey[], select: Item[]) {
    [this.#input, this.#grouping, this.#keys, this.#select] = [input, grouping, keys, select];
    this.binder = new Binder(this, input.context);
    this.#headings = [...keys.map(({ heading }) => heading), ...select.map(headingOf)];
    this.#keysByText = new Map(keys.map(({ item, value }) => [squeeze(item.ast), value]));
    for (const { ast } of select) this.#noteNumeric(ast);
  }

  get headings(): string[] {
    return this.#headings;
  }

  /** The value of the result's column at this place. */
  valueAt(place: number): Value | undefined {
    if (place < this.#keys.length) return this.#keys[place].value;
    const item = this.#select[place - this.#keys.length];
    if (!this.#values.has(item)) {
      this.#values.set(item, null);
      this.#values.set(item, this.binder.bindColumn(item.ast));
    }
    return this.#values.get(item) ?? undefined;
  }

  find(name: ColumnName): Value | undefined {
    const [place] = name.number === undefined ? matchName(this.#headings, name.text) : [];
    const result = place === undefined ? undefined : this.valueAt(place);
    if (result) return result;
    const key = this.#input.findColumn(name)?.cell.text;
    return this.#keys.find(({ source }) => key !== undefined && source.type === "untyped" && source.cell.text === key)
      ?.value;
  }

  match(ast: Ast): Value | undefined {
    return this.#keysByText.size === 0 || ast.kind === "number" ? undefined : this.#keysByText.get(squeeze(ast));
  }

  assume({ text }: ColumnName, spot: Spot): Value {
    if (/^count$/i.test(text))
      return this.statistic({
        ...spot,
        kind: "call",
        name: "count",
        args: [],
        isDistinct: false,
        filter: undefined,
        depth: 0,
      });
    const [place] = matchName(this.#headings, text);
    const result = place === undefined ? undefined : this.valueAt(place);
    if (result) return result;
    if (spot.option === "--select")
      throw errorAt(
        spot,
        `"${text}" is no statistic: write one such as sum(amount); a column to group by goes in --by`,
      );
    throw errorAt(
      spot,
      `there is no result column "${text}": there are ${this.#headings.map((heading) => `"${heading}"`).join(", ")}`,
    );
  }

  statistic(call: Call): Value {
    const { binder } = this.#input;
    const isCount = call.name === "count";
    if (call.isDistinct && !isCount) throw errorAt(call, 'only count takes "distinct"');
    // In SQL it counts every record; here it would pass over those with nothing in the first column.
    if (isCount && !call.isDistinct && call.args.length === 1 && textOf(call.args[0]) === "1")
      throw errorAt(
        call,
        "count(1) has two meanings: write count() for records, or count($1) for the first column's values",
      );
    const entry = findStatistic(call.isDistinct ? "distinct" : call.name) as NonNullable<
      ReturnType<typeof findStatistic>
    >;
    const withCommas =
      call.args.length > 1 &&
      this.#input.findColumn({ text: textOf({ ...call.args[0], end: call.args[call.args.length - 1].end }) });
    checkArgumentCount(entry, call, withCommas ? 1 : call.args.length);
    const condition = call.filter && toBoolean(binder.bind(call.filter));
    const bound = this.#input.guarded((guard) => {
      if (condition) guard(condition);
      return withCommas ? [withCommas] : call.args.map((arg) => binder.bindColumn(arg));
    });
    const args = bound.map((value: Value): Value => {
      const isNumeric = value.type === "untyped" && this.#numeric.has(value.cell.text) && !value.hint;
      const chosen = condition ? { ...choose([condition], [value, NULL]), spot: value.spot } : value;
      return isNumeric && chosen.type === "untyped" ? { ...chosen, knownKind: "number" } : chosen;
    });
    return entry.bind(args, { grouping: this.#grouping, condition });
  }

  #noteNumeric(ast: Ast): void {
    const isPlain = ast.kind === "call" && !ast.filter && ast.args.length === 1 && takesOnlyNumbers(ast.name);
    const found = isPlain ? this.#input.findColumn(parseColumnName(textOf(ast.args[0]))) : undefined;
    if (found) this.#numeric.add(found.cell.text);
    for (const child of childrenOf(ast)) this.#noteNumeric(child);
  }
}

export function headingOf({ alias, ast }: Item): string {
  return alias ?? parseColumnName(textOf(ast)).text;
}

/** Two ways to space an expression, or to spell its words, are the same expression. */
function squeeze(ast: Ast): string {
  return textOf(ast).replace(/'[^']*'|"[^"]*"|\s+|\w+\s*\(/g, (found) =>
    /^['"]/.test(found) ? found : found.replace(/\s/g, "").toLowerCase(),
  );
}
