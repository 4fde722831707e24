// Functions of times, by the calendar and the clock of the job's zone.
import { TimePart } from "../abi";
import { powerOfTen } from "../number/numeral";
import { addToDate, startOfMonths, startOfSeconds } from "../time/bucket";
import { floorDivide, offsetAt, zone } from "../time/calendar";
import { LocalTime, printIsoTime, printPatternTime } from "../time/print";
import { Batch } from "../vector/batch";
import { nanosecondsAt, secondsAt, setTime } from "../vector/times";
import { NULL, SCALED_BOUND, Vector } from "../vector/vector";
import { failOutOfRange, integerAt } from "./convert";
import { builder, define, Expression, noteDecimals } from "./expression";

/** Ten thousand years. */
const MOST_MONTHS: i64 = 120_000;
const MOST_DAYS: i64 = 3_652_425;

const local = new LocalTime();

function mapTimes(call: Expression, batch: Batch, map: (call: Expression, row: u32, seconds: i64) => void): void {
  const source = call.arg(0);
  for (let row: u32 = 0; row < batch.rowCount; row++) {
    if (source.at(row) === NULL) call.result.setNull(row);
    else map(call, row, inline.always(secondsAt(source, row)));
  }
}

/** Its setting is a TimePart. */
define("time_part", (call: Expression, batch: Batch): void => {
  const source = call.arg(0);
  const part = <TimePart>call.setting(0);
  const time = local;
  noteDecimals(call.result, <f64>MOST_MONTHS, source.hasNulls);
  for (let row: u32 = 0, rowCount = batch.rowCount; row < rowCount; row++) {
    const isNull = source.at(row) === NULL;
    if (!isNull) inline.always(time.set(secondsAt(source, row)));
    call.result.set(row, isNull ? NULL : inline.always(partOf(time, part)));
  }
});

function partOf(time: LocalTime, part: TimePart): i32 {
  if (part === TimePart.Hour) return time.secondOfDay / 3600;
  if (part === TimePart.Minute) return (time.secondOfDay / 60) % 60;
  if (part === TimePart.Second) return time.secondOfDay % 60;
  if (part === TimePart.IsoWeekday) return time.isoWeekday;
  return part === TimePart.Year ? time.year : part === TimePart.Month ? time.month : time.day;
}

/** The start of a span whose width is the first setting, in seconds, or with the second in months. */
define("time_bucket", (call: Expression, batch: Batch): void => {
  if (zone.isUtc && !call.setting(1) && !call.arg(0).hasBigs)
    bucketInUtc(call.arg(0), <i64>call.numbers[0], batch.rowCount, call.result);
  else
    mapTimes(call, batch, (call: Expression, row: u32, seconds: i64): void => {
      const width = <i64>call.numbers[0];
      call.result.setScaled(row, call.setting(1) ? startOfMonths(seconds, width) : startOfSeconds(seconds, width), 0);
    });
});

/** Times in order mostly share their bucket with the one before. */
function bucketInUtc(times: Vector, width: i64, rowCount: u32, result: Vector): void {
  const unit = powerOfTen(times.scale);
  let start: i64 = 0;
  let least: i64 = 0;
  let range: u64 = 0;
  noteDecimals(result, times.bound / <f64>unit + <f64>width, times.hasNulls);
  for (let row: u32 = 0, values = times.values, starts = result.own; row < rowCount; row++) {
    const value = load<i64>(values + (row << 3));
    if (<u64>(value - least) >= range && value !== NULL) {
      start = startOfSeconds(floorDivide(value, unit), width);
      least = start * unit;
      range = (abs(<f64>start) + <f64>width) * <f64>unit < SCALED_BOUND ? width * unit : 0;
    }
    store<i64>(starts + (row << 3), value === NULL ? NULL : start);
  }
}

/** The whole seconds since 1970 that the clock shows. */
define("clock_seconds", (call: Expression, batch: Batch): void =>
  mapTimes(call, batch, (call: Expression, row: u32, seconds: i64): void => {
    call.result.setScaled(row, seconds + offsetAt(seconds), 0);
  }),
);

/** Adds its second argument as days, or with a setting as months. */
define("add_to_date", (call: Expression, batch: Batch): void =>
  mapTimes(call, batch, (call: Expression, row: u32, seconds: i64): void => {
    const inMonths = call.setting(0) !== 0;
    const count = call.arg(1).at(row) === NULL ? NULL : integerAt(call.arg(1), row);
    if (count === NULL) call.result.setNull(row);
    else if (abs(count) > (inMonths ? MOST_MONTHS : MOST_DAYS)) failOutOfRange(call.result, call.arg(1), row);
    else {
      const moved = addToDate(seconds, inMonths ? count : 0, inMonths ? 0 : count);
      setTime(call.result, row, moved, nanosecondsAt(call.arg(0), row, seconds));
    }
  }),
);

/** ISO 8601, and with a setting only the date. */
define("print_time", (call: Expression, batch: Batch): void =>
  mapTimes(call, batch, (call: Expression, row: u32, seconds: i64): void => {
    printIsoTime(builder, seconds, nanosecondsAt(call.arg(0), row, seconds), call.setting(0) !== 0);
    call.result.takeText(row, builder);
  }),
);

/** Its text is the pattern. */
define("strftime", (call: Expression, batch: Batch): void =>
  mapTimes(call, batch, (call: Expression, row: u32, seconds: i64): void => {
    printPatternTime(builder, seconds, nanosecondsAt(call.arg(0), row, seconds), call.text);
    call.result.takeText(row, builder);
  }),
);
