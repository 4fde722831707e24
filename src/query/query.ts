import { invalidOption } from "../common/errors.js";
import { parseCount } from "../common/units.js";
import { type Ast, childrenOf, textOf, unwrap } from "./ast.js";
import type { Params } from "./binder.js";
import { type ColumnName, parseColumnName } from "./column-names.js";
import { findStatistic } from "./functions/statistics.js";
import { type Item, type List, parseNamedItems, parseOrderedItems, type Select, spotOf } from "./items.js";
import { parseExpression } from "./parser.js";

export interface FilterOptions {
  /** Keeps the records for which it is true. Several must all be. */
  where?: List;
  params?: Params;
}

export interface ResultOptions<Selected extends Select | undefined = Select | undefined> extends FilterOptions {
  select?: Selected;
  /** How many rows to pass over before `limit`. */
  offset?: number | string;
  limit?: number | string;
  /** In JSON and in objects, gives the columns of a text file that hold only numbers as numbers. */
  inferTypes?: boolean;
}

export const FILTER_OPTIONS = ["where", "params"];
export const RESULT_OPTIONS = ["select", "offset", "limit", "inferTypes", ...FILTER_OPTIONS];

/** A job's expressions, parsed, before any input is seen. */
export interface Query {
  where: Ast[];
  /** Undefined for whole records. */
  select: Item[] | undefined;
  /** The keys of groups. */
  groupBy: Item[];
  having: Ast[];
  /** The keys of a sort or a merge, or the order of groups. */
  orderBy: Item[];
  offset: number;
  limit: number;
  params: Params;
  infersTypes: boolean;
  /** Whether text keeps its outer spaces and its Unicode composition. */
  isExact: boolean;
}

/** A name in a query, which helps to find an input's header and delimiter. It may also be an alias or an expression. */
export interface NameHint extends ColumnName {
  isCertain: boolean;
}

export function parseQuery(options: ResultOptions): Query {
  const { select, offset = 0, limit, params = {} } = options;
  if (typeof params !== "object" || params === null) throw invalidOption("params takes an object");
  return {
    where: parseConditions(options.where, "--where"),
    select: select === undefined ? undefined : parseNamedItems(select, "--select"),
    groupBy: [],
    having: [],
    orderBy: [],
    offset: parseCount(offset, "--offset"),
    limit: limit === undefined ? Infinity : parseCount(limit, "--limit"),
    params,
    infersTypes: options.inferTypes ?? false,
    isExact: false,
  };
}

export function parseSortedQuery(options: ResultOptions & { by?: List }): Query {
  return { ...parseQuery(options), orderBy: parseOrderedItems(options.by, "--by") };
}

/** Each is parsed alone, so that none can change what another means. */
export function parseConditions(conditions: List | undefined, option: string): Ast[] {
  return [conditions ?? []].flat().map((text) => parseExpression(spotOf(text, option)));
}

/** The names that a query reads from the records. Expressions on groups read them only within statistics. */
export function nameHintsOf(query: Query, isGrouped: boolean): NameHint[] {
  const { where, select = [], groupBy, having, orderBy, params } = query;
  const aliases = new Set(select.map(({ alias }) => alias?.toLowerCase()));
  const hints = new Map<string, NameHint>();
  const add = (text: string, isCertain: boolean): void => {
    const name = parseColumnName(text);
    hints.set(text, { ...name, isCertain: hints.get(text)?.isCertain || isCertain });
  };
  const visit = (ast: Ast, isInRecords: boolean, isColumn: boolean, mayBeAlias: boolean): void => {
    const text = textOf(ast);
    const inner = unwrap(ast);
    const isStatistic = ast.kind === "call" && findStatistic(ast.name) !== undefined;
    if (isInRecords && ast.kind === "name") {
      const isConstant =
        /^(null|true|false)$/i.test(text) || (text.startsWith("$") && Object.hasOwn(params, text.slice(1)));
      if (!isConstant) add(text, !(mayBeAlias && aliases.has(ast.name.toLowerCase())));
    } else if (isInRecords && isColumn && /^\d+$/.test(text)) add(text, true);
    else if (isInRecords && ast.kind === "whole" && !["name", "number", "text"].includes(inner.kind))
      add(text.replace(/:(num|text|time)$/i, ""), inner.kind === "whole");
    const isBucket = ast.kind === "call" && ast.name === "bucket";
    const takesColumns = isStatistic || isBucket || (ast.kind === "operator" && ast.name === "hint");
    const isWords = ast.kind === "operator" && ast.name === "interval" && /^\d/.test(textOf(ast.args[0]));
    for (const child of isWords ? [] : childrenOf(ast).slice(0, isBucket ? 1 : undefined))
      visit(child, isInRecords || isStatistic, takesColumns, mayBeAlias);
  };
  for (const ast of where) visit(ast, true, false, true);
  for (const ast of having) visit(ast, false, false, false);
  for (const { ast } of groupBy) visit(ast, true, true, true);
  for (const { ast } of orderBy) visit(ast, !isGrouped, true, true);
  for (const { ast, star } of select) {
    for (const item of star ? [...star.excluded, ...star.replaced] : [{ ast }])
      visit(item.ast, !isGrouped, true, false);
  }
  return [...hints.values()];
}
