// Arithmetic on times.
import { Storage } from "../kernel/abi.js";
import { call, type Expression } from "../kernel/expression.js";
import { toDecimal, toTime } from "./convert.js";
import { asTime, compute, roundDownTo } from "./routines.js";
import { findTimeUnit, SECONDS_PER_DAY } from "./time-units.js";
import { type Interval, literalText, numberOf, type Typed, typed, type Value, valueError } from "./value.js";

const PART = /\s*([-+]?\d{1,18}(?:\.\d{1,18})?)\s*([a-z]+)\s*/giy;
const EXAMPLE = "an interval such as interval 3 day, or interval '1 hour 30 minutes'";

/** With no unit, the value is a text that has its own. */
export function intervalOf(value: Value, unitWord: string | undefined): Interval {
  const partOf = (count: Expression, word: string, digits = ""): Interval["parts"][number] => {
    const { unit, size } = findTimeUnit(word.toLowerCase()) ?? {};
    if (!unit || !size) throw valueError(value, `expected ${EXAMPLE}`);
    if (unit !== "second" && !Number.isInteger(Number(digits) * size))
      throw valueError(value, `expected whole ${unit}s`);
    return { count: compute("multiply", count, size), unit };
  };
  if (unitWord !== undefined) {
    const digits = "literal" in value ? value.literal?.text : undefined;
    return { type: "interval", parts: [partOf(toDecimal(value), unitWord, digits)] };
  }
  const text = literalText(value, EXAMPLE);
  const matches = [...text.matchAll(PART)];
  if (text === "" || matches.map(([part]) => part).join("") !== text) throw valueError(value, `expected ${EXAMPLE}`);
  return { type: "interval", parts: matches.map(([, digits, word]) => partOf(numberOf(digits), word, digits)) };
}

export function scaleInterval({ parts }: Interval, factor: Expression | number): Interval {
  return {
    type: "interval",
    parts: parts.map(({ count, unit }) => ({ count: compute("multiply", count, factor), unit })),
  };
}

/** Months are added first and seconds last. Months and days keep the clock, also where it changes. */
export function addInterval(time: Value, { parts }: Interval): Typed {
  let moved = toTime(time);
  for (const unit of ["month", "day", "second"]) {
    const counts = parts.filter((part) => part.unit === unit).map(({ count }) => count);
    if (counts.length === 0) continue;
    const count = counts.reduce((sum, next) => compute("add", sum, next));
    const settings = [Number(unit === "month")];
    moved = asTime(
      unit === "second" ? compute("add", moved, count) : call("add_to_date", Storage.Decimal, [moved, count], settings),
    );
  }
  return typed("time", moved);
}

/** Counted from 1970, by the zone's calendar. */
export function dayNumberOf(time: Expression): Expression {
  const clock = call("clock_seconds", Storage.Decimal, [time]);
  return compute("quotient", roundDownTo(clock, SECONDS_PER_DAY), SECONDS_PER_DAY);
}
