// Brings values to one type: those that are compared, and those that one result is chosen from.
import { CastMode } from "../kernel/abi.js";
import { addCounts } from "../kernel/evidence.js";
import type { Expression } from "../kernel/expression.js";
import { convert, looksLikeNumber, nounOf, toPresentText, toText } from "./convert.js";
import { BESIDE_TIME, ORDER } from "./kinds.js";
import { changeCase, firstWhere, isMissing } from "./routines.js";
import {
  nullOf,
  remembered,
  type Type,
  type Typed,
  textOf,
  typed,
  type Untyped,
  type Value,
  valueError,
} from "./value.js";

/** Each takes in those after it. */
const WIDTHS: Type[] = ["time", "date", "double", "number", "boolean", "text", "null"];
const ISO_TIME = /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d.*)?$/i;

function isUntyped(value: Value): value is Untyped {
  return value.type === "untyped";
}

function isLiteral(value: Value): value is Required<Typed> {
  return "literal" in value && value.literal !== undefined;
}

/** Undefined when there are only cells and nulls. */
export function widestType(values: Value[]): Type | undefined {
  const types = new Set(values.map((value) => (isUntyped(value) ? value.hint : value.type)));
  const widest = WIDTHS.find((type) => types.has(type));
  return widest === "null" && values.some(isUntyped) ? undefined : widest;
}

/** The type in which values are put in order. */
function orderedType(values: Value[]): Type {
  const cells = values.filter(isUntyped);
  return widestType(values) ?? cells[0]?.steps.guess(cells, ORDER, CastMode.Strict) ?? "text";
}

export function comparable(values: Value[], isOrdering: boolean): Expression[] {
  const literals = values.filter(isLiteral);
  // A flag that is missing or odd is no error, and only differs from both.
  if (literals.some(({ type }) => type === "boolean") && !widestType(values.filter((value) => !isLiteral(value))))
    return values.map((value) => changeCase(toText(value), false));
  const type = comparedType(values, isOrdering);
  // Compared as text, `007` must keep its zeros.
  return values.map((value) =>
    type === "text" && isLiteral(value) ? textOf(value.literal.text) : convert(value, type),
  );
}

export function comparedType(values: Value[], isOrdering: boolean): Type {
  const literals = values.filter(isLiteral);
  const others = values.filter((value) => !isLiteral(value) && value.type !== "null");
  const cells = others.filter(isUntyped);
  const fixed = widestType(others);
  const hinted = cells.find(({ hint }) => hint === "text");
  if (hinted && fixed !== "text") throw valueError(hinted, `this compares text with ${nounOf(fixed as Type)}`);
  if (others.length === 0 || literals.length === 0) return orderedType(values);
  if (fixed && (hinted || fixed !== "text")) return fixed;
  if (literals.every(({ type }) => type === "number")) return "number";
  if (fixed) return fixed;
  const texts = literals.map(({ literal }) => literal.text);
  const { steps } = cells[0];
  if (texts.every((text) => ISO_TIME.test(text))) return steps.guess(cells, BESIDE_TIME, CastMode.Strict);
  // Quotes around a bound do not make numbers or times compare as text.
  const kind = isOrdering ? steps.guess(cells, ORDER) : "text";
  return kind === "number" && !texts.every(looksLikeNumber) ? "text" : kind;
}

/** As `firstWhere`, for values of any types. A choice among cells is still cells. */
export function choose(conditions: Expression[], values: Value[]): Value {
  const cells = values.filter(isUntyped);
  const areAllCells =
    cells.length > 0 &&
    values.every((value) => value.type === "null" || (isUntyped(value) && value.hint === cells[0].hint));
  if (!areAllCells) {
    const type = widestType(values) ?? "text";
    return typed(
      type,
      firstWhere(
        conditions,
        values.map((value) => convert(value, type)),
      ),
    );
  }
  const among = (take: (value: Untyped) => Expression): Expression => {
    const missing = nullOf(take(cells[0]).storage);
    return firstWhere(
      conditions,
      values.map((value) => (isUntyped(value) ? take(value) : missing)),
    );
  };
  const cell = among((value) => value.cell);
  const all = [...new Set(cells.flatMap(({ origins }) => origins))];
  let sample: readonly number[] | undefined;
  const origin = { name: all[0].name, cell, sample: () => (sample ??= addCounts(all.map((one) => one.sample()))) };
  const isOfInputs = cells[0].cell === all[0].cell;
  const read = remembered((reading, setting) => among((value) => value.read(reading, setting)));
  return { ...cells[0], knownKind: undefined, cell, read, origins: isOfInputs ? [origin] : all };
}

export function testMissing(value: Value): Expression {
  return isMissing("expression" in value ? value.expression : toPresentText(value, false));
}
