import { Rounding, Storage } from "../../kernel/abi.js";
import { call, type Expression } from "../../kernel/expression.js";
import { convert, toDecimal, toDouble, toNumeric, toPresentText } from "../convert.js";
import { compare, firstWhere, negate, round } from "../routines.js";
import { comparedType, widestType } from "../unify.js";
import { numberOf, type Type, type Typed, typed, type Value } from "../value.js";
import type { FunctionEntry } from "./entry.js";

/** The result is exact if the number is. */
function mapNumber(value: Value, map: (number: Expression) => Expression): Typed {
  const numeric = toNumeric(value);
  return typed(numeric.type, map(convert(numeric, numeric.type)));
}

function ofDoubles(routine: string): FunctionEntry["bind"] {
  return (args) =>
    typed(
      "double",
      call(
        routine,
        Storage.Double,
        args.map((arg) => toDouble(arg)),
      ),
    );
}

function extreme(direction: 1 | -1): FunctionEntry["bind"] {
  return (args) => {
    const type = args.some(({ type }) => type === "untyped") ? comparedType(args, true) : (widestType(args) as Type);
    const values = args.map((arg) => (type === "text" ? toPresentText(arg) : convert(arg, type)));
    return typed(type, call("least", values[0].storage, values, [direction]));
  };
}

export const NUMBER_FUNCTIONS: FunctionEntry[] = [
  {
    signature: "abs(number)",
    help: "The number without its sign",
    bind: ([value]) => mapNumber(value, (number) => firstWhere([compare(number, "<", 0)], [negate(number), number])),
  },
  {
    signature: "sign(number)",
    help: "-1, 0 or 1",
    bind([value]) {
      const tests = ["<", "=", ">"].map((operator) => compare(toNumeric(value).expression, operator, 0));
      return typed("number", firstWhere(tests, [-1, 0, 1].map(numberOf)));
    },
  },
  {
    signature: "round(number, [decimals])",
    help: "The nearest such number, with halves away from zero. `-2` rounds to hundreds",
    bind: ([value, decimals]) => mapNumber(value, (number) => round(number, decimals ? toDecimal(decimals) : 0)),
  },
  {
    signature: "floor(number)",
    help: "The whole number at or below it",
    bind: ([value]) => mapNumber(value, (number) => round(number, 0, Rounding.Floor)),
  },
  {
    signature: "ceil(number)",
    help: "The whole number at or above it",
    bind: ([value]) => mapNumber(value, (number) => round(number, 0, Rounding.Ceiling)),
  },
  { signature: "sqrt(number)", help: "The square root, as a double", bind: ofDoubles("sqrt") },
  { signature: "pow(base, exponent)", help: "The power, as a double", bind: ofDoubles("pow") },
  { signature: "exp(number)", help: "e to that power, as a double", bind: ofDoubles("exp") },
  { signature: "ln(number)", help: "The natural logarithm, as a double", bind: ofDoubles("ln") },
  { signature: "log10(number)", help: "The logarithm to base 10, as a double", bind: ofDoubles("log10") },
  { signature: "least(value, ...)", help: "The least of those that are not missing", bind: extreme(1) },
  { signature: "greatest(value, ...)", help: "The greatest of those that are not missing", bind: extreme(-1) },
];
