// The keys of --by and the statistics of --select.
import { invalidOption } from "../common/errors.js";
import { type ColumnName, parseColumnName } from "../records/columns.js";
import { splitList, takeSuffixes } from "../records/expression.js";
import type { ValueKind } from "../records/kernel/exports.js";

export type Bucket =
  /** The width is divided by ten to the `scale`. */
  | { kind: "number"; width: bigint; scale: number }
  /** The width is in seconds or in months. */
  | { kind: "time"; width: bigint; inMonths: boolean };

export interface KeyTerm {
  heading: string;
  column: ColumnName;
  bucket?: Bucket;
}

const STATISTICS = ["count", "sum", "min", "max", "mean", "variance", "stddev", "distinct", "first", "last"] as const;
export type Statistic = (typeof STATISTICS)[number] | "percentile";

export interface StatisticTerm {
  heading: string;
  /** The expression as typed, by which --order-by may also name it. */
  typed: string;
  statistic: Statistic;
  /** Undefined for `count()`. */
  column: ColumnName | undefined;
  /** For `min` and `max`, and a lenient `count`. */
  kind?: ValueKind;
  /** For a percentile, in millionths. */
  fraction?: number;
  /** Whether a value of another kind counts as missing, instead of being an error. */
  lenient?: boolean;
}

const SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const MONTHS: Record<string, number> = { mo: 1, q: 3, y: 12 };
const UNIT_WORDS =
  /^(?:(s)(?:ec(?:ond)?s?)?|(mo)(?:nths?)?|(m)(?:in(?:ute)?s?)?|(h)(?:ours?)?|(d)(?:ays?)?|(w)(?:eeks?)?|(q)(?:uarters?)?|(y)(?:ears?)?)$/;

function takeAlias(typed: string): [expression: string, alias: string | undefined] {
  const [, expression, alias] = /^((?:"[^"]*"|[^"])+)\s+as\s+("(?:[^"]|"")*"|[^"()]+)$/i.exec(typed) ?? [];
  return alias === undefined ? [typed, undefined] : [expression.trim(), parseColumnName(alias).text];
}

export function parseKey(typed: string): KeyTerm {
  const [expression, alias] = takeAlias(typed);
  const [, inner] = /^bucket\s*\((.*)\)$/is.exec(expression) ?? [];
  if (inner === undefined) {
    const column = parseColumnName(expression);
    return { heading: alias ?? column.text, column };
  }
  const [column, width, ...extra] = splitList(inner);
  if (!column || !width || extra.length > 0)
    throw invalidOption(`${expression} should be like bucket(time, 5m) or bucket(price, 10)`);
  return {
    heading: alias ?? expression,
    column: parseColumnName(column),
    bucket: parseWidth(width.replace(/^'(.*)'$/, "$1")),
  };
}

function parseWidth(typed: string): Bucket {
  const [, whole, decimals = ""] = /^(\d{1,15})(?:\.(\d{1,9}))?$/.exec(typed) ?? [];
  if (whole && Number(typed) > 0 && whole.length + decimals.length <= 17) {
    return { kind: "number", width: BigInt(whole + decimals), scale: decimals.length };
  }
  const [, count = "1", word = ""] = /^([1-9]\d{0,4})?\s*([a-z]+)$/.exec(typed) ?? [];
  const unit = UNIT_WORDS.exec(word)?.slice(1).find(Boolean);
  if (!unit)
    throw invalidOption(
      `a bucket is a number above 0, or a time such as 30s, 5m, 1h, 1d, 1w, 1mo or 1y, not "${typed}"`,
    );
  return { kind: "time", width: BigInt(Number(count) * (MONTHS[unit] ?? SECONDS[unit])), inMonths: unit in MONTHS };
}

export function parseStatistic(typed: string, givenAlias?: string): StatisticTerm {
  const [expression, alias] = givenAlias === undefined ? takeAlias(typed) : [typed.trim(), givenAlias];
  const [, word = "", argument = ""] = /^([a-z][\w.]*)\s*(?:\((.*)\))?$/is.exec(expression) ?? [];
  const name = word.toLowerCase() === "avg" ? "mean" : word.toLowerCase();
  const term = { heading: alias ?? expression, typed: expression };
  if (name === "count" && ["", "*"].includes(argument.trim()))
    return { ...term, statistic: "count", column: undefined };
  // In SQL it counts every record; here it would pass over those with nothing in the first column.
  if (name === "count" && argument.trim() === "1")
    throw invalidOption(
      "count(1) has two meanings: write count() for records, or count($1) for the first column's values",
    );

  const [, counted] = (name === "count" && /^\s*distinct\s+(.+)$/is.exec(argument)) || [];
  if (counted) return { ...term, statistic: "distinct", column: parseColumnName(counted) };

  const percent = name === "median" ? 50 : Number(/^p(\d{1,3}(?:\.\d{1,4})?)$/.exec(name)?.[1]);
  const statistic = percent <= 100 ? "percentile" : STATISTICS.find((known) => known === name);
  if (!statistic) {
    if (/\)\s*[\w"]+$/.test(expression)) throw invalidOption(`"${expression}" needs "as" before its name`);
    const advice = expression.includes("(") ? "" : "; a column to group by goes only in --by";
    throw invalidOption(
      `"${expression}" is no statistic: use ${STATISTICS.join(", ")}, median or a percentile such as p99, as in sum(amount)${advice}`,
    );
  }
  if (argument.trim() === "") throw invalidOption(`${name} needs a column, as in ${name}(amount)`);
  const { text, kind } =
    statistic === "min" || statistic === "max" ? takeSuffixes(argument) : { text: argument, kind: undefined };
  return { ...term, statistic, column: parseColumnName(text), kind, fraction: Math.round(percent * 10_000) };
}
