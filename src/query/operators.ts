import { ABSENT, CastMode, Storage, ValueClass } from "../kernel/abi.js";
import { addCounts } from "../kernel/evidence.js";
import { call, type Expression } from "../kernel/expression.js";
import { errorAt, type Operator } from "./ast.js";
import { findCast, startOfDay, TYPE_NAMES } from "./casts.js";
import { nearestNames } from "./column-names.js";
import { applyHint, convert, toBoolean, toDecimal, toDouble, toNumeric, toText, toTime } from "./convert.js";
import { addInterval, dayNumberOf, intervalOf, scaleInterval } from "./intervals.js";
import { presentCount } from "./kinds.js";
import { allOf, anyOf, changeCase, compare, compute, negate, not, OUTCOMES } from "./routines.js";
import { choose, comparable, testMissing } from "./unify.js";
import { type Kind, literalText, NULL, numberOf, type Typed, textOf, typed, type Value, valueError } from "./value.js";

type Bind = (args: Value[], ast: Operator) => Value;

/** Up to this many constants are compared one by one. */
const FEW_MEMBERS = 3;
const KINDS: Record<string, Kind> = { num: "number", text: "text", time: "time" };

function condition(expression: Expression): Typed {
  return typed("boolean", expression);
}

export function compareValues(left: Value, operator: string, right: Value): Typed {
  const [one, other] = comparable([left, right], /[<>]/.test(operator));
  return condition(compare(one, operator, other));
}

function arithmetic(routine: Parameters<typeof compute>[0], args: Value[]): Typed {
  const numbers = args.map((value) => toNumeric(value));
  const type = numbers.some((number) => number.type === "double") ? "double" : "number";
  const [left, right] = numbers.map((number) => convert(number, type));
  return typed(type, compute(routine, left, right));
}

function addOrSubtract(args: Value[], sign: 1 | -1): Value {
  const [left, right] = args.some(({ type }) => type === "interval") ? args : args.map(datesAmongCells);
  if (right.type === "interval") {
    const step = scaleInterval(right, sign);
    return left.type === "interval" ? { ...step, parts: [...left.parts, ...step.parts] } : addInterval(left, step);
  }
  if (sign === 1 && (left.type === "interval" || (right.type === "date" && left.type !== "date")))
    return addOrSubtract([right, left], 1);
  if (sign === -1 && left.type === "date" && right.type === "date")
    return typed("number", compute("subtract", dayNumberOf(left.expression), dayNumberOf(right.expression)));
  const time = (left.type === "date" ? [right] : [left, right]).find(({ type }) => type === "time" || type === "date");
  if (time)
    throw valueError(
      time,
      "a time takes an interval, as in t + interval 7 day; date_diff('day', a, b) subtracts times",
    );
  if (left.type !== "date") return arithmetic(sign === 1 ? "add" : "subtract", [left, right]);
  return { ...addInterval(left, scaleInterval(intervalOf(right, "day"), sign)), type: "date" };
}

/** Cells that look like times would fail as numbers. They are taken for dates, and each must prove to be one. */
function datesAmongCells(value: Value): Value {
  if (value.type !== "untyped") return value;
  const counts = addCounts(value.origins.map((origin) => origin.sample()));
  if (value.hint ? value.hint !== "time" : counts[ValueClass.Time] * 2 <= presentCount(counts)) return value;
  const time = toTime(value);
  const isMidnight = compare(time, "=", startOfDay(time));
  return {
    ...typed("date", call("require_date", Storage.Decimal, [time, isMidnight, toText(value)])),
    spot: value.spot,
  };
}

function multiply([left, right]: Value[]): Value {
  if (left.type === "interval") return scaleInterval(left, toDecimal(right));
  return right.type === "interval" ? scaleInterval(right, toDecimal(left)) : arithmetic("multiply", [left, right]);
}

function isMember(args: Value[]): Typed {
  if (args.length === 1) return condition(numberOf(0));
  const texts = args.slice(1).filter((arg) => arg.type === "text" && arg.literal);
  const others = args.slice(1).filter((arg) => !(arg.type === "text" && arg.literal));
  // As in `price in (0, 'free')`, where cells are compared with each as `=` would.
  const lists =
    args[0].type === "untyped" && texts.length > 0 && others.some(({ type }) => type === "number")
      ? [texts, others]
      : [args.slice(1)];
  return condition(anyOf(lists.map((list) => isAmong([args[0], ...list]))));
}

function isAmong(args: Value[]): Expression {
  const [subject, ...members] = comparable(args, false);
  const isListed = ({ routine, settings }: Expression): boolean => routine === "literal" && settings.length === 0;
  const listed = members.filter(isListed).map(({ text }) => text as string);
  const equals = (member: Expression): Expression => compare(subject, "=", member);
  if (listed.length <= FEW_MEMBERS) return anyOf(members.map(equals));
  const others = members.filter((member) => !isListed(member)).map(equals);
  return anyOf([call("is_member", Storage.Decimal, [subject], [], listed), ...others]);
}

export function search(routine: string, args: Value[]): Typed {
  return condition(call(routine, Storage.Decimal, args.map(toText)));
}

function like([subject, pattern, escapeWith]: Value[], ignoresCase: boolean): Typed {
  const fold = (text: Expression): Expression => (ignoresCase ? changeCase(text, false) : text);
  const escapeText = escapeWith ? literalText(escapeWith, "one character") : "";
  if (!/^[ -~]?$/.test(escapeText)) throw valueError(escapeWith, "expected one ASCII character");
  const text = fold(toText(subject));
  const fixed = "literal" in pattern && escapeText === "" ? pattern.literal?.text : undefined;
  const [, before, middle, after] = (fixed !== undefined && /^(%?)([^%_]*)(%?)$/.exec(fixed)) || [];
  if (middle === undefined) {
    const escapeByte = escapeText === "" ? ABSENT : escapeText.charCodeAt(0);
    return condition(call("like", Storage.Decimal, [text, fold(toText(pattern))], [escapeByte]));
  }
  const wanted = fold(textOf(middle));
  const routine = before ? (after ? "contains" : "ends_with") : after && "starts_with";
  return condition(routine ? call(routine, Storage.Decimal, [text, wanted]) : compare(text, "=", wanted));
}

function cast([value, ...numbers]: Value[], ast: Operator, mode: CastMode): Value {
  const type = ast.word as string;
  const found = findCast(type);
  if (found) return found(applyHint(value), mode, numbers);
  const start = ast.start + ast.source.slice(ast.start, ast.end).toLowerCase().lastIndexOf(type);
  throw errorAt({ ...ast, start }, `there is no type "${type}"; the nearest are ${nearestNames(type, TYPE_NAMES, 3)}`);
}

/** `word` is `num`, `text` or `time`. */
export function withHint(value: Value, word: string): Value {
  const hint = KINDS[word.toLowerCase()];
  if (value.type === "untyped") return { ...value, hint };
  return hint === "number" ? toNumeric(value) : typed(hint, convert(value, hint));
}

const OPERATORS: Record<string, Bind> = {
  or: (args) => condition(anyOf(args.map((arg) => toBoolean(arg)))),
  and: (args) => condition(allOf(args.map((arg) => toBoolean(arg)))),
  not: ([value]) => condition(not(toBoolean(value))),
  "is null": ([value]) => condition(testMissing(value)),
  in: isMember,
  between(args) {
    const [subject, least, greatest] = comparable(args, true);
    return condition(allOf([compare(subject, ">=", least), compare(subject, "<=", greatest)]));
  },
  like: (args) => like(args, false),
  ilike: (args) => like(args, true),
  contains: (args) => search("contains", args),
  "starts with": (args) => search("starts_with", args),
  "ends with": (args) => search("ends_with", args),
  "||": (args) =>
    typed(
      "text",
      call(
        "concat",
        Storage.Text,
        args.map(toText).flatMap((text) => (text.routine === "concat" ? text.args : text)),
      ),
    ),
  "+": (args) => addOrSubtract(args, 1),
  "-": (args) => addOrSubtract(args, -1),
  "*": multiply,
  "/": (args) =>
    typed(
      "double",
      call(
        "divide",
        Storage.Double,
        args.map((arg) => toDouble(arg)),
      ),
    ),
  "//": (args) => arithmetic("quotient", args),
  "%": (args) => arithmetic("remainder", args),
  "sign +": ([value]) => toNumeric(value),
  "sign -"([value]) {
    if (value.type === "interval") return scaleInterval(value, -1);
    const { type, expression } = toNumeric(value);
    return typed(type, negate(expression));
  },
  case(args) {
    const conditions = args.filter((_, place) => place % 2 === 0 && place < args.length - 1);
    const values = args.filter((_, place) => place % 2 === 1);
    return choose(
      conditions.map((test) => toBoolean(test)),
      [...values, args.length % 2 ? args[args.length - 1] : NULL],
    );
  },
  cast: (args, ast) => cast(args, ast, CastMode.Strict),
  try_cast: (args, ast) => cast(args, ast, CastMode.Lenient),
  hint: ([value], { word }) => withHint(value, word as string),
  interval: ([value], { word }) => intervalOf(value, word),
};

export function applyOperator(ast: Operator, args: Value[]): Value {
  return ast.name in OUTCOMES ? compareValues(args[0], ast.name, args[1]) : OPERATORS[ast.name](args, ast);
}
