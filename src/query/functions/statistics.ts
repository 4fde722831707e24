import { CastMode, Opcode, Statistic, Storage } from "../../kernel/abi.js";
import { call, type Expression } from "../../kernel/expression.js";
import { applyHint, convert, toDecimal, toDouble, toNumeric, toPresentText, toTime } from "../convert.js";
import type { Grouping } from "../grouping.js";
import { ORDER } from "../kinds.js";
import { allOf, compute, firstWhere, isMissing, not } from "../routines.js";
import { kindOf } from "../steps.js";
import { type Type, type Typed, typed, type Value } from "../value.js";
import { type Entry, nameOf } from "./entry.js";

export interface StatisticContext {
  grouping: Grouping;
  /** Its `filter (where ...)`. The arguments are already null where that is not true. */
  condition?: Expression;
}

type StatisticEntry = Entry<StatisticContext>;
type Direction = 1 | -1;

export const LEAST: Direction = 1;
export const GREATEST: Direction = -1;

function count([given]: Value[], { grouping, condition }: StatisticContext): Typed {
  const counter = (values: Expression | undefined, countsTrue: boolean): Typed =>
    typed("number", grouping.result(Opcode.Counter, [values], [Number(countsTrue)]));
  if (!given) return counter(condition, true);
  const value = given.type === "untyped" && given.knownKind ? toNumeric(given) : applyHint(given);
  // It comes free with any other statistic of the same numbers.
  if (value.type === "number") return typed("number", grouping.moment(value.expression, Statistic.Count));
  return counter("expression" in value ? value.expression : toPresentText(value, false), false);
}

function sumOrMean(statistic: Statistic): StatisticEntry["bind"] {
  return ([value], { grouping }) => {
    const { type, expression } = toNumeric(value);
    if (type === "double") return typed(type, grouping.doubleSum(toDouble(value), statistic));
    return typed(statistic === Statistic.Sum ? type : "double", grouping.moment(expression, statistic));
  };
}

function spread(statistic: Statistic): StatisticEntry["bind"] {
  return ([value], { grouping }) => typed("double", grouping.moment(toDecimal(value), statistic));
}

/** The value of the row that comes first in an order, or with none in the inputs. */
export function pick(given: Value, order: Expression | undefined, direction: Direction, grouping: Grouping): Value {
  const value = applyHint(given);
  const values = "expression" in value ? value.expression : toPresentText(value, false);
  const result = grouping.result(Opcode.Pick, [values, undefined, order], [direction], values.storage);
  return value.type === "untyped" ? grouping.cellsOf(result, value) : typed(value.type as Type, result);
}

function orderOf(value: Value): Typed {
  const type = value.type === "untyped" ? kindOf(value, ORDER, CastMode.Strict) : (value.type as Type);
  const known = value.type === "untyped" ? { ...value, knownKind: type === "text" ? type : undefined } : value;
  return typed(
    type,
    "expression" in value ? value.expression : type === "text" ? toPresentText(known, false) : convert(value, type),
  );
}

function extreme(direction: Direction): StatisticEntry["bind"] {
  return ([value], { grouping }) => {
    const order = orderOf(value);
    const { type, expression } = order;
    if (expression.storage !== Storage.Decimal) return pick(order, expression, direction, grouping);
    const result = grouping.moment(expression, direction === LEAST ? Statistic.Min : Statistic.Max);
    if (value.type !== "untyped" || type !== "time") return typed(type, result);
    // A time is given as it was written, and computed with as it was read.
    const written = pick({ ...value, hint: undefined, knownKind: type }, toTime(value), direction, grouping);
    if (written.type !== "untyped") return written;
    return {
      ...written,
      read: (reading, setting) => (reading === "parse_time" ? result : written.read(reading, setting)),
    };
  };
}

function distinct([value]: Value[], { grouping }: StatisticContext): Typed {
  return typed("number", grouping.result(Opcode.Distinct, [toPresentText(applyHint(value))], []));
}

/** From exact sums over the rows that have both values, so that neither order nor threads can matter. */
function correlation(args: Value[], { grouping }: StatisticContext): Typed {
  const numbers = args.map((arg) => toDecimal(arg));
  const hasBoth = allOf(numbers.map((number) => not(isMissing(number))));
  const [x, y] = numbers.map((number) => firstWhere([hasBoth], [number]));
  const sum = (values: Expression): Expression => grouping.moment(values, Statistic.Sum);
  const pairCount = grouping.moment(x, Statistic.Count);
  const covariation = (one: Expression, other: Expression): Expression => {
    const products = compute("multiply", pairCount, sum(compute("multiply", one, other)));
    return compute("subtract", products, compute("multiply", sum(one), sum(other)));
  };
  const asDouble = (decimal: Expression): Expression => toDouble(typed("number", decimal));
  const scale = call("sqrt", Storage.Double, [asDouble(compute("multiply", covariation(x, x), covariation(y, y)))]);
  return typed("double", call("divide", Storage.Double, [asDouble(covariation(x, y)), scale]));
}

function percentile(name: string, percent: number): StatisticEntry {
  return {
    signature: `${name}(number)`,
    help: "Any exact percentile from `p0` to `p100`, such as `p99.9`, interpolated between its neighbours",
    bind: ([value], { grouping }) =>
      typed(toNumeric(value).type, grouping.percentile(toDecimal(value), Math.round(percent * 10_000))),
  };
}

export const STATISTICS: StatisticEntry[] = [
  { signature: "count([value])", help: "The number of records, or of values that are not missing", bind: count },
  { signature: "sum(number)", help: "The exact sum: 1.1 + 2.2 is 3.3", bind: sumOrMean(Statistic.Sum) },
  {
    signature: "mean(number)",
    help: "The mean, as the double nearest to the exact one",
    bind: sumOrMean(Statistic.Mean),
  },
  { signature: "avg(number)", help: "The same", bind: sumOrMean(Statistic.Mean) },
  {
    signature: "variance(number)",
    help: "The sample variance, likewise; null for fewer than two values",
    bind: spread(Statistic.Variance),
  },
  { signature: "stddev(number)", help: "Its square root", bind: spread(Statistic.Stddev) },
  {
    signature: "min(value)",
    help: "The least number, time or text. A time is given as it was written",
    bind: extreme(LEAST),
  },
  { signature: "max(value)", help: "The greatest", bind: extreme(GREATEST) },
  percentile("p99", 99),
  { ...percentile("median", 50), help: "The same as `p50`" },
  {
    signature: "distinct(value)",
    help: "The exact number of different values; also `count(distinct value)`",
    bind: distinct,
  },
  {
    signature: "first(value)",
    help: "The first that is not missing, in the order of the inputs",
    bind: ([value], { grouping }) => pick(value, undefined, LEAST, grouping),
  },
  {
    signature: "last(value)",
    help: "The last",
    bind: ([value], { grouping }) => pick(value, undefined, GREATEST, grouping),
  },
  {
    signature: "arg_min(value, order)",
    help: "The value in the first record whose `order` is least, of those that have both",
    bind: ([value, order], { grouping }) => pick(value, orderOf(order).expression, LEAST, grouping),
  },
  {
    signature: "arg_max(value, order)",
    help: "The same for the greatest",
    bind: ([value, order], { grouping }) => pick(value, orderOf(order).expression, GREATEST, grouping),
  },
  { signature: "corr(x, y)", help: "Pearson's correlation, over the records that have both", bind: correlation },
];

export function findStatistic(name: string): StatisticEntry | undefined {
  const percent = Number(/^p(\d{1,3}(?:\.\d{1,4})?)$/.exec(name)?.[1]);
  return percent <= 100 ? percentile(name, percent) : STATISTICS.find((entry) => nameOf(entry) === name);
}

/** Whether every value of its argument must be a number. */
export function takesOnlyNumbers(name: string): boolean {
  return findStatistic(name)?.signature.endsWith("(number)") ?? false;
}
