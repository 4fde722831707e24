import { call } from "../../kernel/expression.js";
import { convert, toBoolean, toPresentText } from "../convert.js";
import { compareValues } from "../operators.js";
import { not } from "../routines.js";
import { choose, testMissing, widestType } from "../unify.js";
import { NULL, typed, type Value } from "../value.js";
import type { FunctionEntry } from "./entry.js";

function coalesce(args: Value[]): Value {
  const type = widestType(args);
  if (!type)
    return choose(
      args.slice(0, -1).map((arg) => not(testMissing(arg))),
      args,
    );
  const values = args.map((arg) => (type === "text" ? toPresentText(arg) : convert(arg, type)));
  return typed(type, call("coalesce", values[0].storage, values));
}

/** Cells that are compared as numbers or times are such in the result too. */
function nullIf([value, other]: Value[]): Value {
  const type = value.type === "untyped" ? widestType([value, other]) : undefined;
  const kept = type === undefined || type === "text" || type === "boolean" ? value : typed(type, convert(value, type));
  return choose([compareValues(value, "=", other).expression], [NULL, kept]);
}

export const MISSING_VALUE_FUNCTIONS: FunctionEntry[] = [
  { signature: "coalesce(value, ...)", help: "The first that is not missing", bind: coalesce },
  {
    signature: "nullif(value, other)",
    help: "The value, or null if it equals the other",
    bind: nullIf,
  },
  {
    signature: "if(condition, value, otherwise)",
    help: "The value where the condition is true, and else the other",
    takes: "branches",
    bind: ([condition, ...values]) => choose([toBoolean(condition)], values),
  },
];
