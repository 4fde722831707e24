// The lists of --select, --by and --order-by. Their items are found before any is parsed, since one may be a column's name.
import { invalidOption } from "../common/errors.js";
import { errorAt, type Spot, textOf, type Whole } from "./ast.js";
import { parseColumnName } from "./column-names.js";
import { outermost, within } from "./lexer.js";
import { parseWhole } from "./parser.js";

/** One string may hold several items, as on the command line; each element of an array is one. */
export type List = string | readonly string[];
/** A list, or expressions by the names that they get in the result. */
export type Select = List | Readonly<Record<string, string>>;

export interface Item {
  ast: Whole;
  alias: string | undefined;
  descending: boolean;
  /** With its alias or direction, which may be part of a column's name after all. */
  fullText: string;
  /** Set for `*`. */
  star?: { excluded: Item[]; replaced: Item[] };
}

const MAX_TEXT_LENGTH = 2 ** 20;

export function spotOf(source: unknown, option: string): Spot {
  if (typeof source !== "string") throw invalidOption(`${option} takes text`);
  if (source.length > MAX_TEXT_LENGTH)
    throw invalidOption(`${option} takes at most ${MAX_TEXT_LENGTH} characters of text`);
  return within({ option, source, start: 0, end: source.length }, 0);
}

export function splitList(list: List | undefined, option: string): Spot[] {
  const isList = list === undefined || typeof list === "string" || Array.isArray(list);
  const spots =
    typeof list === "string"
      ? splitAtCommas(spotOf(list, option))
      : isList && list?.map((item) => spotOf(item, option));
  if (spots === false || spots?.some(({ start, end }) => start === end))
    throw invalidOption(`${option} takes a list of names, none of them empty`);
  return spots ?? [];
}

function splitAtCommas(spot: Spot): Spot[] {
  let end = -1;
  return outermost(textOf(spot))
    .split(",")
    .map(({ length }) => {
      const start = end + 1;
      end = start + length;
      return within(spot, start, end);
    });
}

/** Items with an optional `as name`. */
export function parseNamedItems(list: Select | undefined, option: string): Item[] {
  if (typeof list !== "object" || Array.isArray(list)) return splitList(list as List, option).map(parseNamedItem);
  return Object.entries(list ?? {}).map(([alias, text]) => itemOf(spotOf(text, option), { alias }));
}

function parseNamedItem(spot: Spot): Item {
  const text = textOf(spot);
  const outer = outermost(text);
  if (/^\*(\s+(exclude|replace)\b|$)/i.test(outer)) return parseStar(spot, outer);
  const as = [...outer.matchAll(/(?<=\s)as(?=\s)/gi)].at(-1);
  if (!as || outer.includes("(", as.index)) return itemOf(spot);
  return itemOf(within(spot, 0, as.index), { alias: parseColumnName(text.slice(as.index + 2)).text, fullText: text });
}

function parseStar(spot: Spot, outer: string): Item {
  const star = { excluded: [] as Item[], replaced: [] as Item[] };
  const clause = /\s+(exclude|replace)(?:\s*\((_*)\)|\s+([^\s(]+))/diy;
  for (clause.lastIndex = 1; clause.lastIndex < outer.length; ) {
    const rest = within(spot, clause.lastIndex);
    const match = clause.exec(outer);
    if (!match?.indices) throw errorAt(rest, "expected exclude (a, b) or replace (trim(a) as a)");
    const items = splitAtCommas(within(spot, ...((match.indices[2] ?? match.indices[3]) as [number, number]))).map(
      parseNamedItem,
    );
    const isExcluded = match[1].toLowerCase() === "exclude";
    const unnamed = !isExcluded && items.find(({ alias }) => alias === undefined);
    if (unnamed) throw errorAt(unnamed.ast, 'this needs "as" and the column that it replaces');
    star[isExcluded ? "excluded" : "replaced"].push(...items);
  }
  return itemOf(spot, { star });
}

/** Items with an optional `:desc` or ` desc`, which may come before a kind such as `:num`. */
export function parseOrderedItems(list: List | undefined, option: string): Item[] {
  return splitList(list, option).map((spot) => {
    const fullText = textOf(spot);
    const match = /(?<=.)[:\s](asc|desc)(?::(num|text|time))?$/is.exec(outermost(fullText));
    if (!match) return itemOf(spot);
    const [, direction, kind] = match;
    const bare = within(spot, 0, match.index);
    const keyed = kind ? spotOf(`${textOf(bare)}:${kind}`, option) : bare;
    return itemOf(keyed, { descending: direction.toLowerCase() === "desc", fullText });
  });
}

function itemOf(spot: Spot, details: Partial<Item> = {}): Item {
  return { ast: parseWhole(spot), alias: undefined, descending: false, fullText: textOf(spot), ...details };
}
