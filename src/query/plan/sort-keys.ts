import { CastMode, KeyKind, Storage, TextFlag } from "../../kernel/abi.js";
import { type Expression, partsOf } from "../../kernel/expression.js";
import { toDecimal, toText } from "../convert.js";
import { ORDER } from "../kinds.js";
import { compare, isMissing } from "../routines.js";
import { kindOf } from "../steps.js";
import { textOf, type Untyped, type Value } from "../value.js";
import type { SortKey } from "./plan.js";

export function textKey(value: Expression | undefined, descending: boolean): SortKey {
  return { value, kind: KeyKind.Text, descending };
}

/** Puts the rows for which the condition is true after the others. */
export function lastWhere(condition: Expression): SortKey {
  return { value: condition, kind: KeyKind.Number, descending: false };
}

/** For computed text. Unlike null, an empty cell sorts as `''`. */
export function withNullsLast(key: SortKey): SortKey[] {
  const text = key.value as Expression;
  const mayBeNull = [...partsOf([text])].some(
    ({ routine, storage, isConstant, settings }) =>
      routine === "case" || (isConstant ? routine === "literal" && settings.length > 0 : storage > Storage.Text),
  );
  return mayBeNull ? [lastWhere(isMissing(compare(text, "=", textOf("")))), key] : [key];
}

/** In a key, spaces and Unicode composition count, and a plain line may hold any bytes. */
export function keyTextOf(value: Untyped): Expression {
  return value.read("parse_text", TextFlag.KeepsSpaces | TextFlag.AllowsBytes);
}

/** Among numbers, or times that were only guessed, other text comes after the values and before what is missing. */
export function sortKeyOf(value: Value, descending: boolean): SortKey {
  if (value.type === "time" || value.type === "date")
    return { value: value.expression, kind: KeyKind.Time, descending };
  if (value.type === "text" || value.type === "null" || value.type === "interval")
    return textKey(toText(value), descending);
  if (value.type !== "untyped") return { value: toDecimal(value), kind: KeyKind.Number, descending };
  if (value.hint === "time")
    return { value: value.read("parse_time", CastMode.Strict), kind: KeyKind.Time, descending };
  const kind = kindOf(value, ORDER, CastMode.Lenient);
  if (kind === "text") return textKey(keyTextOf(value), descending);
  return {
    value: value.read(kind === "time" ? "parse_time" : "parse_decimal", CastMode.Lenient),
    other: value.read("parse_text", TextFlag.DropsMissingWords | TextFlag.AllowsBytes),
    kind: kind === "time" ? KeyKind.Time : KeyKind.Number,
    descending,
  };
}
