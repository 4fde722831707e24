// The plans that give records, or columns made from each: in input order, sorted or merged.
import { invalidOption } from "../../common/errors.js";
import { Keep, KeyKind } from "../../kernel/abi.js";
import type { Expression } from "../../kernel/expression.js";
import { toBoolean } from "../convert.js";
import { InputScope, type PlanContext } from "../input-scope.js";
import type { Item } from "../items.js";
import type { Query } from "../query.js";
import { allOf } from "../routines.js";
import type { MergeRules, Plan, SortKey } from "./plan.js";
import { project } from "./project.js";
import { keyTextOf, sortKeyOf, textKey, withNullsLast } from "./sort-keys.js";

export interface Ordering {
  reverse: boolean;
  keep: Keep;
  /** Set when the inputs are sorted already. */
  merge?: MergeRules;
  /** Whether the key is the time found in each line. */
  byTime?: boolean;
  /** Whether the first key must be a rising time. */
  needsTime?: boolean;
}

export interface RecordsRequest {
  query: Query;
  ordering: Ordering | undefined;
  /** The columns to give, unless records keep their bytes. */
  select: Item[] | undefined;
  /** Whether the inputs write the same record differently, so that only its columns can be compared. */
  comparesColumns: boolean;
}

export function planRecords(request: RecordsRequest, context: PlanContext): Plan {
  const { query, ordering, select } = request;
  const scope = new InputScope(context, query.select);
  const logConditions = ordering?.byTime ? query.where.map((condition) => toBoolean(scope.binder.bind(condition))) : [];
  if (!ordering?.byTime) scope.addFilters(query.where);
  const logFilter = logConditions.length > 0 ? allOf(logConditions, true) : undefined;
  const sink = ordering ? planOrder(request, ordering, scope, logFilter) : { kind: "write" as const };
  const projection = select && project(select, query, scope);
  return { sink, projection, offset: query.offset, limit: query.limit, ...scope.guesses };
}

function planOrder(
  request: RecordsRequest,
  ordering: Ordering,
  scope: InputScope,
  logFilter: Expression | undefined,
): Plan["sink"] {
  const { reverse, keep, merge, needsTime } = ordering;
  const spellings: SortKey[] = [];
  const given = request.query.orderBy.flatMap((key, place) => {
    const [value, { descending }] = scope.bindKey(key);
    const isOpen = value.type === "untyped" && !value.hint;
    const sortKey = sortKeyOf(
      isOpen && needsTime && place === 0 ? { ...value, hint: "time" } : value,
      descending !== reverse,
    );
    // Only where the user has asked for values are `1.1` and `1.10` one key.
    if (isOpen && sortKey.other) spellings.push(textKey(keyTextOf(value), sortKey.descending));
    return value.type === "text" ? withNullsLast(sortKey) : sortKey;
  });
  const keys = given.length > 0 ? given : defaultKeys(request, ordering, scope);
  if (needsTime && (keys[0].kind !== KeyKind.Time || keys[0].descending))
    throw invalidOption("--since, --until and --window need --by-time, or a first key that is a rising time");
  if (!merge) return { kind: "sort", keys: keep === Keep.All ? keys : [...keys, ...spellings], keep };
  const texts = keep === Keep.All ? [] : spellings.map(({ value }) => value as Expression);
  return {
    kind: "merge",
    ...merge,
    keys: merge.isStrict ? [...keys, ...spellings] : keys,
    keep,
    spellings: texts,
    logFilter,
  };
}

function defaultKeys({ comparesColumns }: RecordsRequest, { reverse, byTime }: Ordering, scope: InputScope): SortKey[] {
  if (byTime) return [{ value: undefined, kind: KeyKind.Time, descending: false }];
  if (!comparesColumns) return [textKey(undefined, reverse)];
  return scope.context.schema.all(false).map((column) => textKey(keyTextOf(scope.cellsOf(column)), reverse));
}
