// Calendar and zone rules are the host's. Its answers are remembered here, since most times in a file are close together.
import { askCalendar } from "../host";

export const SECONDS_PER_DAY: i64 = 86400;

enum Question {
  /** From a month, counted from January of year 0, to its first day, counted from 1970. */
  FirstDayOfMonth,
  MonthOfDay,
  /** From a UTC day to the zone's offset in seconds at its start. */
  OffsetAtDay,
  /** From a UTC day on which the offset changes to the second when it does. */
  ChangeOnDay,
}

const MEMO_SLOTS = 1 << 14;
const memo = heap.alloc(MEMO_SLOTS << 4);
let memoReady = false;

function ask(question: Question, argument: i64): i64 {
  const key = ((argument << 2) | question) ^ i64.MIN_VALUE;
  const slot = memo + ((<usize>(key & (MEMO_SLOTS - 1))) << 4);
  return memoReady && load<i64>(slot) === key ? load<i64>(slot, 8) : learn(slot, key, question, argument);
}

function learn(slot: usize, key: i64, question: Question, argument: i64): i64 {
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

export function firstDayOfMonth(month: i64): i64 {
  return ask(Question.FirstDayOfMonth, month);
}

export function monthOfDay(day: i64): i64 {
  return ask(Question.MonthOfDay, day);
}

/** Whether the job has a time zone other than UTC. */
// biome-ignore lint/style/useConst: the host sets it
export let hasTimezone = false;

export function offsetAt(seconds: i64): i64 {
  if (!hasTimezone) return 0;
  const day = floorDivide(seconds, SECONDS_PER_DAY);
  const before = ask(Question.OffsetAtDay, day);
  const after = ask(Question.OffsetAtDay, day + 1);
  return before === after || seconds < ask(Question.ChangeOnDay, day) ? before : after;
}

/** A local time that occurs twice is the earlier one, and one that is skipped moves forward by the gap. */
export function localToUtc(local: i64): i64 {
  if (!hasTimezone) return local;
  const before = offsetAt(local - SECONDS_PER_DAY);
  const after = offsetAt(local + SECONDS_PER_DAY);
  if (before === after || offsetAt(local - before) === before) return local - before;
  return offsetAt(local - after) === after ? local - after : local - before;
}
