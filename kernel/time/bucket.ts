import { firstDayOfMonth, floorDivide, localToUtc, monthOfDay, offsetAt, SECONDS_PER_DAY, zone } from "./calendar";

// Monday, 5 January 1970, so that weeks start on Mondays.
const WEEK_ORIGIN = 4 * SECONDS_PER_DAY;

/** The instant at which the local clock entered the span of `width` seconds that holds this one. */
export function startOfSeconds(seconds: i64, width: i64): i64 {
  const offset = offsetAt(seconds);
  const origin = width >= 7 * SECONDS_PER_DAY && width % (7 * SECONDS_PER_DAY) === 0 ? WEEK_ORIGIN : 0;
  const local = floorDivide(seconds + offset - origin, width) * width + origin;
  if (zone.isUtc) return local;
  // An hour that the clocks repeat is two buckets, but its day is one.
  return width < SECONDS_PER_DAY && offsetAt(local - offset) === offset ? local - offset : localToUtc(local);
}

export function startOfMonths(seconds: i64, width: i64): i64 {
  const month = monthOfDay(floorDivide(seconds + offsetAt(seconds), SECONDS_PER_DAY));
  return localToUtc(firstDayOfMonth(floorDivide(month, width) * width) * SECONDS_PER_DAY);
}

/** Moves the calendar and keeps the clock. A day that the new month lacks becomes its last. */
export function addToDate(seconds: i64, months: i64, days: i64): i64 {
  const local = seconds + offsetAt(seconds);
  const day = floorDivide(local, SECONDS_PER_DAY);
  const month = monthOfDay(day);
  const moved = min(
    day - firstDayOfMonth(month) + firstDayOfMonth(month + months),
    firstDayOfMonth(month + months + 1) - 1,
  );
  return localToUtc(local + (moved + days - day) * SECONDS_PER_DAY);
}
