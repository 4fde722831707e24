import { CastMode, CellKind, Storage } from "../../kernel/abi.js";
import { errorAt, textOf } from "../ast.js";
import { parseColumnName } from "../column-names.js";
import { applyHint, toText } from "../convert.js";
import { headingOf } from "../group-scope.js";
import type { InputScope, PlanContext } from "../input-scope.js";
import { type Item, parseNamedItems } from "../items.js";
import { ONLY_NUMBERS } from "../kinds.js";
import type { Query } from "../query.js";
import type { Value } from "../value.js";
import type { Cell, Projection } from "./plan.js";

const CELL_KINDS: Record<string, CellKind> = {
  number: CellKind.Number,
  double: CellKind.Number,
  boolean: CellKind.Boolean,
};

export const EVERY_COLUMN = parseNamedItems("*", "--select");

export function cellOf(given: Value, { infersTypes }: Query, { schema, isJsonOutput }: PlanContext): Cell {
  const value = applyHint(given);
  if (value.type === "untyped") {
    const keepsType = schema.isJson && value.cell.storage === Storage.Raw;
    const isNumeric =
      infersTypes &&
      isJsonOutput &&
      !keepsType &&
      value.steps.guess([value], ONLY_NUMBERS, CastMode.Strict) === "number";
    return isNumeric
      ? { expression: value.read("json_number", CastMode.Strict), kind: CellKind.Number }
      : { expression: value.cell, kind: CellKind.Text };
  }
  return { expression: toText(value), kind: CELL_KINDS[value.type] ?? CellKind.Text };
}

/** The columns that these items make of each record. */
export function project(items: Item[], query: Query, scope: InputScope): Projection {
  const { schema } = scope.context;
  const hasHeader = schema.hasNames || items.some(({ alias, star }) => alias !== undefined || star?.replaced.length);
  const projection: Projection = { names: [], cells: [], hasHeader, wholeRecord: [] };
  const add = (name: string, value: Value): void => {
    projection.names.push(name);
    projection.cells.push(cellOf(value, query, scope.context));
  };
  for (const given of items) {
    if (given.star) {
      projection.wholeRecord = expandStar(given, scope, add);
      continue;
    }
    const [value, item] = scope.bindItem(given);
    const isPosition = item.alias === undefined && parseColumnName(textOf(item.ast)).number !== undefined;
    add(isPosition && value.type === "untyped" ? value.origins[0].name : headingOf(item), value);
  }
  return projection;
}

function expandStar(
  item: Item,
  scope: InputScope,
  add: (name: string, value: Value) => void,
): Projection["wholeRecord"] {
  const { schema, isJsonOutput } = scope.context;
  const { excluded = [], replaced = [] } = item.star ?? {};
  const columns = schema.all(isJsonOutput);
  const targetOf = (text: string, { ast }: Item): { name: string; key: string } => {
    const name = parseColumnName(text);
    const found = schema.find(name) ?? schema.assume(name);
    if (!found) scope.assume(name, ast);
    const target = found as NonNullable<typeof found>;
    if (columns.some((column) => target.name.startsWith(`${column.name}.`)) && schema.isJson)
      throw errorAt(ast, "in JSON output, * stands for the outermost keys, and this is within one");
    return target;
  };
  const dropped = excluded.map((one) => targetOf(textOf(one.ast), one));
  const replacements = new Map(replaced.map((one) => [targetOf(one.alias as string, one).key, one]));
  for (const column of columns) {
    if (dropped.some(({ key, name }) => key === column.key || (schema.isJson && column.name.startsWith(`${name}.`))))
      continue;
    const replacement = replacements.get(column.key);
    add(column.name, replacement ? scope.binder.bindColumn(replacement.ast) : scope.cellsOf(column));
  }
  if (!schema.isJson) return [];
  return [...columns, ...excluded.flatMap(({ ast }) => schema.assume(parseColumnName(textOf(ast))) ?? [])].map(
    (column) => scope.cellsOf(column).cell,
  );
}
