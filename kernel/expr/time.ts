// Functions of times, by the calendar and the clock of the job's zone.
import { TimePart } from "../abi";
import { addToDate, startOfMonths, startOfSeconds } from "../time/bucket";
import { offsetAt } from "../time/calendar";
import { LocalTime, printIsoTime, printPatternTime } from "../time/print";
import { Batch } from "../vector/batch";
import { nanosecondsAt, secondsAt, setTime } from "../vector/times";
import { NULL } from "../vector/vector";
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
define("time_bucket", (call: Expression, batch: Batch): void =>
  mapTimes(call, batch, (call: Expression, row: u32, seconds: i64): void => {
    const width = <i64>call.numbers[0];
    call.result.setScaled(row, call.setting(1) ? startOfMonths(seconds, width) : startOfSeconds(seconds, width), 0);
  }),
);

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
