// How a value of one type is had as another.
import type { MillraceError } from "../common/errors.js";
import { CastMode, MAX_PLACES, Storage, TextFlag } from "../kernel/abi.js";
import { call, type Expression, partsOf } from "../kernel/expression.js";
import { MISSING_WORDS } from "./kinds.js";
import { firstWhere, not } from "./routines.js";
import { kindOf } from "./steps.js";
import { nullOf, numberOf, readCell, type Type, type Typed, textOf, typed, type Value, valueError } from "./value.js";

const NUMBER = /^\s*([-+]?(?:\d+\.?\d*|\.\d+))(?:e([-+]?\d+))?\s*$/i;
const NOUNS: Record<string, string> = {
  double: "a number",
  boolean: "a condition",
  interval: "an interval",
  text: "text",
};

export function nounOf(type: string): string {
  return NOUNS[type] ?? `a ${type}`;
}

function mismatch(value: Value, wanted: Type, advice = ""): MillraceError {
  return valueError(value, `expected ${nounOf(wanted)}, not ${nounOf(value.type)}${advice}`);
}

export function looksLikeNumber(text: string): boolean {
  const [, digits, exponent = 0] = NUMBER.exec(text) ?? [];
  return digits !== undefined && digits.length + Math.abs(Number(exponent)) <= MAX_PLACES;
}

/** A number or a double. */
export function toNumeric(value: Value, mode = CastMode.Strict): Typed {
  switch (value.type) {
    case "number":
    case "double":
      return value;
    case "untyped":
      return typed("number", value.read("parse_decimal", mode));
    case "boolean":
      return typed("number", value.expression);
    case "null":
      return typed("number", nullOf(Storage.Decimal));
    case "text": {
      const text = value.literal?.text;
      if (text !== undefined && looksLikeNumber(text)) return typed("number", numberOf(text.trim()));
      if (text !== undefined && mode === CastMode.Strict)
        throw valueError(value, `'${text}' is not a number; a column's name goes in double quotes, or in none`);
      return typed("number", readCell(withKnownMark(value.expression), "parse_decimal", mode));
    }
    default:
      throw mismatch(value, "number", value.type === "interval" ? "" : ": epoch() gives its seconds");
  }
}

/** Text has decimal points if millrace printed its numbers, or if the user has put points for its commas. */
function withKnownMark(text: Expression): Expression {
  const hasPoints = [...partsOf([text])].some(
    ({ routine, args, pattern }) =>
      routine === "print_number" ||
      (routine === "replace" && args[1].text === "," && args[2].text === ".") ||
      (pattern?.source.includes(",") && String(pattern.argument).includes(".")),
  );
  return hasPoints ? call("with_points", Storage.Text, [text]) : text;
}

export function toDecimal(value: Value, mode = CastMode.Strict): Expression {
  const { expression } = toNumeric(value, mode);
  return expression.storage === Storage.Decimal ? expression : call("to_decimal", Storage.Decimal, [expression]);
}

export function toDouble(value: Value, mode = CastMode.Strict): Expression {
  const { expression } = toNumeric(value, mode);
  return expression.storage === Storage.Double ? expression : call("to_double", Storage.Double, [expression]);
}

export function toText(value: Value): Expression {
  switch (value.type) {
    case "untyped":
      return value.read("parse_text", value.textFlags);
    case "number":
    case "double":
      return call("print_number", Storage.Text, [value.expression]);
    case "time":
    case "date":
      return call("print_time", Storage.Text, [value.expression], [Number(value.type === "date")]);
    case "boolean":
      return firstWhere([value.expression, not(value.expression)], [textOf("true"), textOf("false")]);
    case "interval":
      throw valueError(value, "an interval can only be added to a time, or taken from one");
    default:
      return value.expression;
  }
}

/** Text in which whatever stands for no value is missing. Unless it is to be compared, it need not be composed. */
export function toPresentText(value: Value, isCompared = true): Expression {
  if (value.type !== "untyped") return toText(value);
  const drops = kindOf(value, MISSING_WORDS) === "text" ? TextFlag.DropsNulls : TextFlag.DropsMissingWords;
  return value.read("parse_text", (isCompared ? value.textFlags : value.textFlags & ~TextFlag.Composes) | drops);
}

export function toTime(value: Value, mode = CastMode.Strict): Expression {
  if (value.type === "time" || value.type === "date") return value.expression;
  if (value.type === "untyped") return value.read("parse_time", mode);
  if (value.type === "null") return nullOf(Storage.Decimal);
  if (value.type !== "interval" && value.literal?.toSeconds) {
    const seconds = value.literal.toSeconds();
    if (seconds !== undefined) return numberOf(seconds);
    if (mode !== CastMode.Strict) return nullOf(Storage.Decimal);
    const advice = "such as '2026-03-01 12:00'; to compare text, put :text after the column";
    throw valueError(value, `'${value.literal.text}' is not a time ${advice}`);
  }
  if (value.type === "text") return readCell(value.expression, "parse_time", mode);
  throw mismatch(value, "time", ": to_timestamp() makes one from seconds");
}

export function toBoolean(value: Value, mode = CastMode.Strict): Expression {
  if (value.type === "boolean") return value.expression;
  if (value.type === "untyped") return value.read("parse_bool", mode);
  if (value.type === "text") return readCell(value.expression, "parse_bool", mode);
  if (value.type === "null") return nullOf(Storage.Decimal);
  throw mismatch(value, "boolean");
}

const CONVERSIONS: Record<Type, (value: Value) => Expression> = {
  text: toText,
  null: toText,
  number: toDecimal,
  double: toDouble,
  time: toTime,
  date: toTime,
  boolean: toBoolean,
};

export function convert(value: Value, type: Type): Expression {
  return CONVERSIONS[type](value);
}

/** Cells with a hint become what it says. */
export function applyHint(value: Value): Value {
  if (value.type !== "untyped" || !value.hint) return value;
  return { ...typed(value.hint, convert(value, value.hint)), spot: value.spot };
}
