// The kernel's most used routines, as functions of their arguments.
import { Outcome, Rounding, Storage } from "../kernel/abi.js";
import { call, type Expression } from "../kernel/expression.js";
import { nullOf, numberOf } from "./value.js";

export const OUTCOMES: Record<string, number> = {
  "<": Outcome.Less,
  "<=": Outcome.Less | Outcome.Equal,
  "=": Outcome.Equal,
  "!=": Outcome.Less | Outcome.Greater,
  ">=": Outcome.Equal | Outcome.Greater,
  ">": Outcome.Greater,
};

type Operand = Expression | number;

function operand(value: Operand, like: Expression): Expression {
  if (typeof value !== "number") return value;
  return like.storage === Storage.Double ? call("to_double", Storage.Double, [numberOf(value)]) : numberOf(value);
}

export function compute(
  routine: "add" | "subtract" | "multiply" | "quotient" | "remainder",
  left: Expression,
  right: Operand,
): Expression {
  return call(routine, left.storage, [left, operand(right, left)]);
}

export function negate(value: Expression): Expression {
  return compute("multiply", value, -1);
}

export function round(value: Expression, decimals: Operand = 0, rounding = Rounding.HalfAway): Expression {
  return call(
    "round",
    value.storage,
    [value, typeof decimals === "number" ? numberOf(decimals) : decimals],
    [rounding],
  );
}

/** The greatest multiple of the width that is not above the value. */
export function roundDownTo(value: Expression, width: Operand): Expression {
  const excess = compute("remainder", compute("add", compute("remainder", value, width), width), width);
  return compute("subtract", value, excess);
}

export function compare(left: Expression, operator: string, right: Operand): Expression {
  return call("compare", Storage.Decimal, [left, operand(right, left)], [OUTCOMES[operator]]);
}

/** With `onlyTrueMatters`, a null ends the test as false does. */
export function allOf(conditions: Expression[], onlyTrueMatters = false): Expression {
  return conditions.length === 1 ? conditions[0] : call("and", Storage.Decimal, conditions, [Number(onlyTrueMatters)]);
}

export function anyOf(conditions: Expression[]): Expression {
  return conditions.length === 1 ? conditions[0] : call("or", Storage.Decimal, conditions);
}

export function not(condition: Expression): Expression {
  return call("not", Storage.Decimal, [condition]);
}

export function isNotTrue(condition: Expression): Expression {
  return firstWhere([condition], [numberOf(0), numberOf(1)]);
}

export function isMissing(value: Expression): Expression {
  return call("is_missing", Storage.Decimal, [value]);
}

/** The value of the first condition that is true. One more value is for the other rows, which are null without it. */
export function firstWhere(conditions: Expression[], values: Expression[]): Expression {
  const { storage } = values[0];
  const pairs = conditions.flatMap((condition, place) => [condition, values[place]]);
  return call("case", storage, [...pairs, values[conditions.length] ?? nullOf(storage)]);
}

/** A decimal outside the bounds, which are its own, is an error, or with `givesNull` null. */
export function bounded(value: Expression, least: string, greatest: string, givesNull = false): Expression {
  const isWithin = allOf([compare(value, ">=", numberOf(least)), compare(value, "<=", numberOf(greatest))]);
  return call("within", Storage.Decimal, [value, isWithin], [Number(givesNull)]);
}

/** Times run from the year 0 to 9999. */
export function asTime(seconds: Expression): Expression {
  return bounded(seconds, "-62167219200", "253402300799.999999999");
}

export function changeCase(text: Expression, toUpper: boolean): Expression {
  return call("change_case", Storage.Text, [text], [Number(toUpper)]);
}
