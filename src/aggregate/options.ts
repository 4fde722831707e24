import { invalidOption } from "../common/errors.js";
import { redactMessage } from "../common/redact-url.js";
import { parseCount } from "../common/units.js";
import { matchName, parseColumnName } from "../records/columns.js";
import { itemsOf, takeSuffixes } from "../records/expression.js";
import type { ReadOptions } from "../records/options.js";
import type { ResourceOptions } from "../records/workspace.js";
import { type Filter, parseFilter } from "./parse-filter.js";
import { type KeyTerm, parseKey, parseStatistic, type StatisticTerm } from "./parse-terms.js";

export type List = string | readonly string[];
/** Statistics by the names that they get in the result, or a list of them. */
export type Select = Readonly<Record<string, string>> | List;

export interface AggregateOptions<By extends List = List, Selected extends Select = Select>
  extends ReadOptions,
    ResourceOptions {
  /** Columns, or `bucket(column, width)`. With none, the whole input is one group. */
  by?: By;
  /** Defaults to `count()`. */
  select?: Selected;
  where?: string;
  /** Result columns, each with an optional `:desc`. Ties, and by default all rows, are in key order. */
  orderBy?: List;
  limit?: number;
  /** Tells keys apart that differ only in outer spaces or Unicode composition. */
  exactKeys?: boolean;
}

/** A group-by as it was asked for, checked, before any input is seen. */
export interface Terms {
  keys: KeyTerm[];
  statistics: StatisticTerm[];
  filter: Filter | undefined;
  /** Places among the keys and then the statistics. */
  order: { result: number; descending: boolean }[];
  limit: number;
  exactKeys: boolean;
}

const MAX_TERMS = 10_000;

export function headingsOf({ keys, statistics }: Pick<Terms, "keys" | "statistics">): string[] {
  return [...keys, ...statistics].map(({ heading }) => heading);
}

export function parseTerms(options: AggregateOptions): Terms {
  const { select = "count()", where, limit } = options;
  const keys = itemsOf(options.by, "--by").map(parseKey);
  const statistics =
    typeof select === "string" || Array.isArray(select)
      ? itemsOf(select as List, "--select").map((typed) => parseStatistic(typed))
      : Object.entries(select ?? {}).map(([alias, typed]) => parseStatistic(String(typed), alias));
  const headings = headingsOf({ keys, statistics });
  if (headings.length === 0) throw invalidOption("there is nothing to give: name a key or a statistic");
  if (headings.length > MAX_TERMS) throw invalidOption(`the limit is ${MAX_TERMS} keys and statistics`);
  const repeated = headings.find((heading, place) => headings.indexOf(heading) !== place);
  if (repeated !== undefined)
    throw invalidOption(`two result columns would be called "${repeated}": rename one with "as"`);

  const expressions = [...keys.map(({ column }) => column.text), ...statistics.map(({ typed }) => typed)];
  const order = itemsOf(options.orderBy, "--order-by").map((typed) => {
    const { text, descending = false, kind } = takeSuffixes(typed.replace(/\s+(asc|desc)$/i, ":$1"));
    if (kind) throw invalidOption(`--order-by takes only :asc or :desc after a name, not "${typed}"`);
    return { result: findResult(text, headings, expressions), descending };
  });
  return {
    keys,
    statistics,
    filter: where === undefined ? undefined : parseWhere(where),
    order,
    limit: limit === undefined ? Infinity : parseCount(limit, "--limit"),
    exactKeys: options.exactKeys ?? false,
  };
}

function parseWhere(where: string): Filter {
  try {
    return parseFilter(where);
  } catch (error) {
    // A syntax error cuts and marks its text, after which a password in it could not be found.
    const hasSecret = typeof where === "string" && redactMessage(where) !== where;
    throw hasSecret ? invalidOption(`--where is not understood: ${where}`) : error;
  }
}

function findResult(typed: string, headings: string[], expressions: string[]): number {
  const { text, number } = parseColumnName(typed);
  const bare = (expression: string): string => expression.replace(/\s+/g, "").replace(/\(\*?\)$/, "");
  const [result = number !== undefined && number <= headings.length ? number - 1 : -1] = [
    ...matchName(headings, text),
    ...matchName(expressions.map(bare), bare(text)),
  ];
  if (result >= 0) return result;
  throw invalidOption(
    `--order-by has no result column "${text}": there are ${headings.map((heading) => `"${heading}"`).join(", ")}`,
  );
}
