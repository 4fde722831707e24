// Calendar and zone rules are the host's. Its answers are remembered here, since most times in a file are close together.
import { CalendarQuestion } from "../abi";
import { askCalendar } from "../host";

export const SECONDS_PER_DAY: i64 = 86400;

const MEMO_SLOTS = 1 << 14;
const memo = heap.alloc(MEMO_SLOTS << 4);
let memoReady = false;

function ask(question: CalendarQuestion, argument: i64): i64 {
  const key = ((argument << 2) | question) ^ i64.MIN_VALUE;
  const slot = memo + ((<usize>(key & (MEMO_SLOTS - 1))) << 4);
  return memoReady && load<i64>(slot) === key ? load<i64>(slot, 8) : learn(slot, key, question, argument);
}

function learn(slot: usize, key: i64, question: CalendarQuestion, argument: i64): i64 {
  if (!memoReady) memory.fill(memo, 0, MEMO_SLOTS << 4);
  memoReady = true;
  const answer = <i64>askCalendar(question, <f64>argument);
  store<i64>(slot, key);
  store<i64>(slot, answer, 8);
  return answer;
}

export function floorDivide(value: i64, divisor: i64): i64 {
  const quotient = value / divisor;
  return quotient - i64(quotient * divisor > value);
}

/** Days from before the year 0, which make every time's count positive. */
const EARLY_DAYS: i64 = 800_000;

/** As `floorDivide` by a day's seconds, in 32 bits, where the compiler turns the division into a product. */
export function dayOfSeconds(seconds: i64): i64 {
  return <i64>(<u32>((seconds + EARLY_DAYS * SECONDS_PER_DAY) >> 7) / 675) - EARLY_DAYS;
}

export function firstDayOfMonth(month: i64): i64 {
  return inline.always(ask(CalendarQuestion.FirstDayOfMonth, month));
}

export function monthOfDay(day: i64): i64 {
  return ask(CalendarQuestion.MonthOfDay, day);
}

class Zone {
  isUtc: bool = true;
}

/** The job's time zone. */
export const zone = new Zone();

export function offsetAt(seconds: i64): i64 {
  return zone.isUtc ? 0 : zoneOffsetAt(seconds);
}

function zoneOffsetAt(seconds: i64): i64 {
  const day = floorDivide(seconds, SECONDS_PER_DAY);
  const before = ask(CalendarQuestion.OffsetAtDay, day);
  const after = ask(CalendarQuestion.OffsetAtDay, day + 1);
  return before === after || seconds < ask(CalendarQuestion.ChangeOnDay, day) ? before : after;
}

/** A local time that occurs twice is the earlier one, and one that is skipped moves forward by the gap. */
export function localToUtc(local: i64): i64 {
  if (zone.isUtc) return local;
  const before = offsetAt(local - SECONDS_PER_DAY);
  const after = offsetAt(local + SECONDS_PER_DAY);
  if (before === after || offsetAt(local - before) === before) return local - before;
  return offsetAt(local - after) === after ? local - after : local - before;
}
