import { invalidOption } from "../../common/errors.js";
import { CastMode, CellKind, KeyKind, Storage } from "../../kernel/abi.js";
import { call, type Expression } from "../../kernel/expression.js";
import { type Ast, childrenOf, errorAt, textOf as sourceOf, unwrap } from "../ast.js";
import { parseColumnName } from "../column-names.js";
import { applyHint, toBoolean, toDecimal, toText } from "../convert.js";
import { findStatistic } from "../functions/statistics.js";
import { type BoundKey, GroupScope, headingOf } from "../group-scope.js";
import { Grouping } from "../grouping.js";
import { InputScope, type PlanContext } from "../input-scope.js";
import type { Item } from "../items.js";
import type { Query } from "../query.js";
import { isMissing } from "../routines.js";
import { readCell, textOf, typed, type Value } from "../value.js";
import { type Cell, expressionsOfKeys, type Plan, type SortKey, type Step } from "./plan.js";
import { cellOf } from "./project.js";
import { lastWhere, sortKeyOf, textKey } from "./sort-keys.js";

const MAX_RESULT_COLUMNS = 10_000;

/** The items of --select that are no key named again. It refuses a result that cannot be. */
export function statisticsOf({ groupBy, select = [] }: Query): Item[] {
  const keys = new Map(groupBy.map((key) => [headingOf(key), sourceOf(key.ast)]));
  const statistics = select.filter((item) => {
    const key = keys.get(headingOf(item));
    return (
      key === undefined ||
      hasStatistic(item.ast) ||
      (key !== sourceOf(item.ast) && key !== item.alias && item.alias !== undefined)
    );
  });
  const star = [...groupBy, ...select].find((item) => item.star);
  if (star) throw errorAt(star.ast, "agg takes no *: name the keys and the statistics");
  const headings = [...groupBy, ...statistics].map(headingOf);
  if (headings.length === 0) throw invalidOption("there is nothing to give: name a key or a statistic");
  if (headings.length > MAX_RESULT_COLUMNS)
    throw invalidOption(`the limit is ${MAX_RESULT_COLUMNS} keys and statistics`);
  const seen = new Set<string>();
  const repeated = headings.find((heading) => seen.size === seen.add(heading).size);
  if (repeated !== undefined)
    throw invalidOption(`two result columns would be called "${repeated}": rename one with "as"`);
  return statistics;
}

function hasStatistic(ast: Ast): boolean {
  return (ast.kind === "call" && findStatistic(ast.name) !== undefined) || childrenOf(ast).some(hasStatistic);
}

export function planAggregate(query: Query, context: PlanContext): Plan {
  const input = new InputScope(context, query.select);
  const grouping = new Grouping();
  input.addFilters(query.where);
  const keys = query.groupBy.map((item) => bindKey(item, input, grouping));
  const scope = new GroupScope(input, grouping, keys, statisticsOf(query));
  const cells = scope.headings.map((_, place) => {
    const cell = cellOf(scope.valueAt(place) as Value, query, context);
    return place < keys.length && isBucket(keys[place].item) && !query.infersTypes ? asKeyText(cell) : cell;
  });
  const having = query.having.map((ast): Step => ({ kind: "filter", expression: toBoolean(scope.binder.bind(ast)) }));
  const orders = query.orderBy.map((item) => bindOrder(item, scope, keys));
  const orderBy = (numericKeys: boolean[]): SortKey[] => orders.flatMap((order) => order(numericKeys));
  const used = [...[...cells, ...having].map(({ expression }) => expression), ...expressionsOfKeys(orderBy([]))];
  return {
    sink: { kind: "aggregate", groups: grouping.finish(used, query.isExact), having, orderBy },
    projection: { names: scope.headings, cells, hasHeader: true, wholeRecord: [] },
    offset: query.offset,
    limit: query.limit,
    ...input.guesses,
  };
}

function bindKey(given: Item, input: InputScope, grouping: Grouping): BoundKey {
  const [bound, item] = input.bindKey(given);
  const source = applyHint(bound);
  const key = { heading: headingOf(item), item, source };
  if (source.type === "untyped") return { ...key, value: grouping.cellsOf(grouping.key(source.cell), source) };
  if (source.type === "double") return { ...key, value: typed("double", grouping.key(toDecimal(source))) };
  if (source.type === "null" || source.type === "interval")
    return { ...key, value: typed("text", grouping.key(toText(source))) };
  return { ...key, value: typed(source.type, grouping.key(source.expression)) };
}

function isBucket({ ast }: Item): boolean {
  const inner = unwrap(ast);
  return inner.kind === "call" && inner.name === "bucket";
}

/** A bucket is text in the result, as a column's own key is. */
function asKeyText({ expression }: Cell): Cell {
  return { expression: call("coalesce", Storage.Text, [expression, textOf("")]), kind: CellKind.Text };
}

function bindOrder(item: Item, scope: GroupScope, keys: BoundKey[]): (numericKeys: boolean[]) => SortKey[] {
  const { number = 0 } = parseColumnName(sourceOf(item.ast));
  const whole = item.fullText === sourceOf(item.ast) ? undefined : scope.find({ text: item.fullText });
  const descending = item.descending && !whole;
  const value =
    whole ??
    (number >= 1 && number <= scope.headings.length
      ? (scope.valueAt(number - 1) as Value)
      : scope.binder.bindColumn(item.ast));
  const text = textColumnOf(value);
  const key = keys.findIndex((one) => text !== undefined && textColumnOf(one.value) === text);
  if (text && key >= 0) {
    const byValue: SortKey = {
      value: readCell(text, "parse_decimal", CastMode.Silent),
      kind: KeyKind.Number,
      descending,
    };
    return (numericKeys) => [...(numericKeys[key] ? [byValue] : []), textKey(text, descending)];
  }
  const sortKey = sortKeyOf(value, descending);
  return () =>
    sortKey.kind === KeyKind.Text ? [lastWhere(isMissing(sortKey.value as Expression)), sortKey] : [sortKey];
}

function textColumnOf(value: Value): Expression | undefined {
  return value.type === "text" ? value.expression : value.type === "untyped" && !value.hint ? value.cell : undefined;
}
