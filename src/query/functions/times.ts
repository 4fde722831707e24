import { CastMode, Rounding, Storage, TimePart } from "../../kernel/abi.js";
import { call, type Expression } from "../../kernel/expression.js";
import { looksLikeNumber, toDecimal, toPresentText, toText, toTime } from "../convert.js";
import { dayNumberOf } from "../intervals.js";
import { ORDER } from "../kinds.js";
import { asTime, compute, round, roundDownTo } from "../routines.js";
import { kindOf } from "../steps.js";
import { toPrintingPattern, toReadingPattern } from "../time-patterns.js";
import { findTimeUnit, SECONDS_PER_DAY, type TimeUnit } from "../time-units.js";
import { literalText, numberOf, type Typed, typed, type Value, valueError } from "../value.js";
import type { FunctionEntry } from "./entry.js";

function partOf(time: Expression, part: TimePart): Expression {
  return call("time_part", Storage.Decimal, [time], [part]);
}

function timePart(name: string, part: TimePart, help: string): FunctionEntry {
  return { signature: `${name}(time)`, help, bind: ([time]) => typed("number", partOf(toTime(time), part)) };
}

function unitOf(value: Value): TimeUnit {
  const unit = findTimeUnit(literalText(value, "a unit such as 'day'").toLowerCase());
  if (unit) return unit;
  throw valueError(
    value,
    "expected 'year', 'quarter', 'month', 'week', 'day', 'hour', 'minute', 'second' or 'millisecond'",
  );
}

/** The start of the span of `count` units that holds the time. */
function startOf(time: Expression, { unit, size }: TimeUnit, count = 1): Typed {
  if (size < 1) return typed("time", roundDownTo(time, compute("multiply", numberOf(size), count)));
  const width = size * count * (unit === "day" ? SECONDS_PER_DAY : 1);
  const start = call("time_bucket", Storage.Decimal, [time], [width, Number(unit === "month")]);
  return typed(unit === "month" || width % SECONDS_PER_DAY === 0 ? "date" : "time", start);
}

function countBoundaries(timeUnit: TimeUnit, from: Expression, to: Expression): Expression {
  const { unit, size } = timeUnit;
  const placeOf = (time: Expression): Expression => {
    if (unit === "second") return startOf(time, timeUnit).expression;
    if (unit === "day") return dayNumberOf(time);
    const months = compute("add", compute("multiply", partOf(time, TimePart.Year), 12), partOf(time, TimePart.Month));
    return roundDownTo(compute("subtract", months, 1), size);
  };
  return compute("quotient", compute("subtract", placeOf(to), placeOf(from)), size);
}

function bucket([value, widthValue]: Value[]): Typed {
  const width = literalText(widthValue, "a width such as 10 or 5m");
  if (looksLikeNumber(width) && Number(width) > 0)
    return typed("number", roundDownTo(toDecimal(value), numberOf(width.trim())));
  const [, count = 1, word = ""] = /^([1-9]\d{0,4})?\s*([a-z]+)$/.exec(width) ?? [];
  const unit = findTimeUnit(word);
  if (unit) return startOf(toTime(value), unit, Number(count));
  throw valueError(
    widthValue,
    `a bucket is a number above 0, or a time such as 30s, 5m, 1h, 1d, 1w, 1mo or 1y, not "${width}"`,
  );
}

function patternOf(value: Value, reduce: typeof toReadingPattern): string {
  return reduce(literalText(value, "a pattern such as '%Y-%m-%d'"), (found) =>
    valueError(value, `there is no directive "${found}"`),
  );
}

function print(time: Value, pattern: string): Typed {
  return typed("text", call("strftime", Storage.Text, [toTime(time)], [], pattern));
}

export const TIME_FUNCTIONS: FunctionEntry[] = [
  timePart("year", TimePart.Year, "Such as 2026"),
  timePart("month", TimePart.Month, "From 1 to 12"),
  timePart("day", TimePart.Day, "The day of the month"),
  timePart("hour", TimePart.Hour, "From 0 to 23"),
  timePart("minute", TimePart.Minute, "From 0 to 59"),
  timePart("second", TimePart.Second, "From 0 to 59, with no fraction"),
  timePart("isodow", TimePart.IsoWeekday, "The day of the week, from 1 for Monday"),
  { signature: "dayname(time)", help: "Such as `Monday`", bind: ([time]) => print(time, "%A") },
  {
    signature: "date_trunc(unit, time)",
    help: "The start of its `'year'`, `'quarter'`, `'month'`, `'week'`, `'day'`, `'hour'`, `'minute'` or `'second'`",
    bind: ([unit, time]) => startOf(toTime(time), unitOf(unit)),
  },
  {
    signature: "bucket(value, width)",
    help: "The start of its span: of a time for a width such as `5m` or `1d`, and of a number for one such as `10`",
    takes: "column and words",
    bind: bucket,
  },
  {
    signature: "date_diff(unit, from, to)",
    help: "How many such units begin after `from`, up to `to`; for `'week'`, the days divided by 7",
    bind: ([unit, from, to]) => typed("number", countBoundaries(unitOf(unit), toTime(from), toTime(to))),
  },
  {
    signature: "epoch(time)",
    help: "The seconds since 1970, with their fraction",
    bind: ([time]) => typed("number", toTime(time)),
  },
  {
    signature: "epoch_ms(value)",
    help: "The whole milliseconds since 1970 of a time, or the time of such a number",
    bind([value]) {
      const type = value.type === "untyped" ? kindOf(value, ORDER, CastMode.Strict) : value.type;
      if (type === "number" || type === "double")
        return typed("time", asTime(compute("multiply", round(toDecimal(value)), 0.001)));
      return typed("number", round(compute("multiply", toTime(value), 1000), 0, Rounding.Floor));
    },
  },
  {
    signature: "to_timestamp(seconds)",
    help: "The time that many seconds after 1970",
    bind: ([seconds]) => typed("time", asTime(round(toDecimal(seconds), 9))),
  },
  {
    signature: "strftime(time, pattern)",
    help: "The time as text, by a pattern such as `'%d %b %Y'`",
    bind: ([time, pattern]) => print(time, patternOf(pattern, toPrintingPattern)),
  },
  {
    signature: "strptime(text, pattern)",
    help: "The time that the text spells by the pattern",
    bind: ([text, pattern]) =>
      typed(
        "time",
        call("parse_time", Storage.Decimal, [toText(text)], [CastMode.Strict], patternOf(pattern, toReadingPattern)),
      ),
  },
  {
    signature: "now()",
    help: "When the job began",
    bind: (_, { nowMs }) => typed("time", numberOf(`${nowMs}e-3`)),
  },
  {
    signature: "parse_duration(text)",
    help: "The seconds in a text such as `1.5s`, `900ms` or `1h30m`; the units are `ns`, `us`, `ms`, `s`, `m`, `h`, `d` and `w`",
    bind(args) {
      const text = toPresentText(args[0].type === "untyped" ? { ...args[0], knownKind: "number" } : args[0]);
      return typed("number", call("parse_duration", Storage.Decimal, [text]));
    },
  },
];
