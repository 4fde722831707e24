import { CastMode, Storage } from "../kernel/abi.js";
import { call, type Expression } from "../kernel/expression.js";
import { toBoolean, toDecimal, toDouble, toText, toTime } from "./convert.js";
import { bounded, compare, round } from "./routines.js";
import { SECONDS_PER_DAY } from "./time-units.js";
import { literalText, type Typed, typed, type Value, valueError } from "./value.js";

type Cast = (value: Value, mode: CastMode, numbers: Value[]) => Typed;

const MAX_PRECISION = 1000;

function integerOf(bits: number): Cast {
  const half = 2n ** BigInt(bits - 1);
  return (value, mode) =>
    typed("number", bounded(round(toDecimal(value, mode)), `-${half}`, `${half - 1n}`, mode !== CastMode.Strict));
}

const toFixed: Cast = (value, mode, numbers) => {
  const decimal = toDecimal(value, mode);
  if (numbers.length === 0) return typed("number", decimal);
  const [precision, scale = 0] = numbers.map((number) => Number(literalText(number, "a whole number")));
  const isValid = Number.isInteger(precision) && Number.isInteger(scale) && scale >= 0 && scale <= precision;
  if (!isValid || precision < 1 || precision > MAX_PRECISION)
    throw valueError(numbers[0], `expected from 1 to ${MAX_PRECISION} digits, and then how many of them are decimals`);
  const greatest = `${"9".repeat(precision)}e-${scale}`;
  return typed("number", bounded(round(decimal, scale), `-${greatest}`, greatest, mode !== CastMode.Strict));
};

export function startOfDay(time: Expression): Expression {
  return call("time_bucket", Storage.Decimal, [time], [SECONDS_PER_DAY, 0]);
}

const toTruth: Cast = (value, mode) => {
  const isNumber = value.type === "number" || value.type === "double";
  return typed("boolean", isNumber ? compare(value.expression, "!=", 0) : toBoolean(value, mode));
};

/** The first of each type's names is the one that messages give. */
const CASTS: [names: string[], Cast][] = [
  [["integer", "int"], integerOf(32)],
  [["bigint"], integerOf(64)],
  [["hugeint"], integerOf(128)],
  [["smallint"], integerOf(16)],
  [["tinyint"], integerOf(8)],
  [["decimal", "numeric"], toFixed],
  [["double", "float", "real"], (value, mode) => typed("double", toDouble(value, mode))],
  [["text", "varchar", "string"], (value) => typed("text", toText(value))],
  [["date"], (value, mode) => typed("date", startOfDay(toTime(value, mode)))],
  [["timestamp", "timestamptz", "datetime"], (value, mode) => typed("time", toTime(value, mode))],
  [["boolean", "bool"], toTruth],
];

export const TYPE_NAMES = CASTS.map(([[name]]) => name);

export function findCast(type: string): Cast | undefined {
  return CASTS.find(([names]) => names.includes(type))?.[1];
}
