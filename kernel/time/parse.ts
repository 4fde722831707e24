import { DayOrder, Parsed, TwelveDigits } from "../abi";
import { COLON, COMMA, isDigit, LETTER_T, lowerCase, MINUS, POINT, SLASH, UNDERSCORE, ZERO } from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { Message } from "../memory/message";
import { ISO_SECOND_BYTES, isoFields, isoSecond } from "./iso";
import { PatternMatch, takePattern } from "./pattern";
import { NONE, TimeText } from "./time-text";

// Shorter numbers are far likelier to be something else than a time before March 1973.
const LEAST_EPOCH_DIGITS = 9;

/** How one input writes its times. */
export class TimeStyle {
  /** As for `strptime`; when empty, the usual spellings are recognised. */
  readonly pattern: ByteList = new ByteList(32);
  dayOrder: DayOrder = DayOrder.Unknown;
  twelveDigits: TwelveDigits = TwelveDigits.Unknown;
  /** A time with no year, as in syslog, is in the twelve months that end with this one, counted from year 0. */
  latestMonth: i32 = 0;

  read(message: Message): void {
    message.bytesInto(this.pattern);
    this.dayOrder = message.integer();
    this.twelveDigits = message.integer();
    this.latestMonth = message.integer();
  }

  /** The same, for asking whether text is a time in either order of day and month. */
  get anyDayOrder(): TimeStyle {
    return this.pattern.length > 0 ? this : USUAL_SPELLINGS;
  }
}

export const USUAL_SPELLINGS = new TimeStyle();
USUAL_SPELLINGS.latestMonth = 2000 * 12 + 11;

/** The last time parsed: `seconds`, `nanoseconds`, and in `at` where its text ended. */
export const time = new TimeText();
/** The style of the time being parsed. */
let timeStyle = USUAL_SPELLINGS;

export function parseTime(start: usize, end: usize, style: TimeStyle): Parsed {
  time.expectsNoOffset = false;
  const parsed = parseLeadingTime(start, end, style);
  return time.at === end ? parsed : Parsed.Invalid;
}

/** Reads the time that the text starts with. */
export function parseLeadingTime(start: usize, end: usize, style: TimeStyle): Parsed {
  timeStyle = style;
  time.begin(start, end, NONE);
  const pattern = style.pattern;
  if (pattern.length > 0) {
    const match = takePattern(time, pattern.start, pattern.end);
    return match === PatternMatch.Instant ? Parsed.Value : resolve(match === PatternMatch.Fields);
  }
  if (takeIsoDateAndClock()) return resolve(takeClockSuffixes());
  const digits = time.countDigits();
  if (digits === 0) return resolve(takeDateFromName());
  if (digits === 4) return resolve(takeYearFirstDate());
  if (digits === 8 || (digits === 14 && isRecentYear(start))) return resolve(takeCompactDate());
  if (digits === 12 && style.twelveDigits !== TwelveDigits.Milliseconds) {
    const isDate = isRecentYear(start) && resolve(takeCompactDate()) === Parsed.Value;
    if (style.twelveDigits === TwelveDigits.DateAndClock) return isDate ? Parsed.Value : Parsed.Invalid;
    if (isDate) return Parsed.AmbiguousDigits;
    time.begin(start, end, NONE);
  }
  if (digits >= LEAST_EPOCH_DIGITS) return time.takeEpoch() ? Parsed.Value : Parsed.Invalid;
  return takeDateFromDay();
}

/** From 1800 to 2999. */
function isRecentYear(at: usize): bool {
  return load<u8>(at) === ZERO + 2 || (load<u8>(at) === ZERO + 1 && load<u8>(at, 1) >= ZERO + 8);
}

function resolve(matched: bool): Parsed {
  if (time.year === NONE) time.year = (timeStyle.latestMonth + 1 - time.month) / 12;
  return matched && time.resolve() ? Parsed.Value : Parsed.Invalid;
}

function takeIsoDateAndClock(): bool {
  const at = time.at;
  const pairs = isoFields(at);
  const second = isoSecond(at);
  if (time.end - at < ISO_SECOND_BYTES || i16x8.extract_lane_s(pairs, 0) < 0 || second < 0) return false;
  time.year = <i32>i16x8.extract_lane_u(pairs, 0) * 100 + i16x8.extract_lane_u(pairs, 1);
  time.month = i16x8.extract_lane_u(pairs, 2);
  time.day = i16x8.extract_lane_u(pairs, 3);
  time.hour = i16x8.extract_lane_u(pairs, 4);
  time.minute = i16x8.extract_lane_u(pairs, 5);
  time.second = second;
  time.at = at + ISO_SECOND_BYTES;
  return true;
}

/** `2026-03-01`, `2026/3/1` or `2026-Mar-01`. */
function takeYearFirstDate(): bool {
  time.takeYear(4);
  const mark = time.peek();
  if (!isDateMark(mark) || !time.take(mark)) return false;
  if (!time.takeMonthName()) time.month = time.takeNumber(1, 2);
  if (!time.take(mark)) return false;
  time.day = time.takeNumber(1, 2);
  return takeOptionalClock();
}

/** `20260301`, `20260301T120000Z`, `202603011200` or `20260301120000`. */
function takeCompactDate(): bool {
  time.takeYear(4);
  time.month = time.takeNumber(2, 2);
  time.day = time.takeNumber(2, 2);
  if (lowerCase(time.peek()) === LETTER_T && time.peek(3) !== COLON) time.at++;
  else if (!isDigit(time.peek())) return takeOptionalClock();
  time.hour = time.takeNumber(2, 2);
  time.minute = time.takeNumber(2, 2);
  if (isDigit(time.peek())) time.second = time.takeNumber(2, 2);
  return takeClockSuffixes();
}

/** `1 Mar 2026`, `01/Mar/2026:12:00:00 +0000`, `01.03.2026` or `3/1/26`. */
function takeDateFromDay(): Parsed {
  const first = time.takeNumber(1, 2);
  const mark = time.peek();
  if (!takeDateMark(mark)) return Parsed.Invalid;
  time.day = first;
  if (time.takeMonthName())
    return resolve(takeDateMark(mark) && time.takeYear(time.countDigits()) && takeOptionalClock());

  const second = time.takeNumber(1, 2);
  if (!isDateMark(mark) || !time.take(mark) || !time.takeYear(time.countDigits()) || !takeOptionalClock())
    return Parsed.Invalid;
  const order = timeStyle.dayOrder;
  // Dates with points are day first wherever they are in use.
  const isDayFirst = order === DayOrder.Unknown ? first > 12 || mark === POINT : order === DayOrder.DayFirst;
  time.day = isDayFirst ? first : second;
  time.month = isDayFirst ? second : first;
  const parsed = resolve(true);
  const couldSwap = order === DayOrder.Unknown && !isDayFirst && second <= 12 && first !== second;
  return parsed === Parsed.Value && couldSwap ? Parsed.Ambiguous : parsed;
}

/** `March 1, 2026`, `Mar  1 12:00:00`, `Sun Mar  1 12:00:00 UTC 2026` or `Sun, 01 Mar 2026 12:00:00 GMT`. */
function takeDateFromName(): bool {
  if (time.takeWeekday()) {
    time.take(COMMA);
    time.takeSpaces();
    if (isDigit(time.peek())) return takeDateFromDay() === Parsed.Value;
  }
  if (!time.takeMonthName()) return false;
  time.take(POINT);
  time.takeSpaces();
  time.day = time.takeNumber(1, 2);
  time.take(COMMA);
  if (takeYearAfterSpace()) return takeOptionalClock();
  if (!time.takeSpace() || !takeClock()) return false;
  takeYearAfterSpace();
  return true;
}

function takeYearAfterSpace(): bool {
  const start = time.at;
  if (time.takeSpace() && time.countDigits() === 4) return time.takeYear(4);
  time.at = start;
  return false;
}

function takeOptionalClock(): bool {
  const start = time.at;
  const mark = time.peek();
  if (mark === COLON || mark === UNDERSCORE || lowerCase(mark) === LETTER_T) time.at++;
  else {
    time.take(COMMA);
    if (!time.takeSpace()) time.at = start;
  }
  if (time.at > start && isDigit(time.peek()) && (time.peek(1) === COLON || time.peek(2) === COLON)) return takeClock();
  time.at = start;
  return !isDigit(mark);
}

function takeClock(): bool {
  time.hour = time.takeNumber(1, 2);
  if (!time.take(COLON)) return false;
  time.minute = time.takeNumber(2, 2);
  if (time.peek() === COLON && isDigit(time.peek(1))) {
    time.at++;
    time.second = time.takeNumber(2, 2);
  }
  return takeClockSuffixes();
}

/** A fraction, AM or PM, and a zone, where there are any. */
function takeClockSuffixes(): bool {
  if (isDigit(time.peek())) return false;
  time.takeMarkedFraction();
  if (time.at === time.end || time.takeZone()) return true;
  let end = time.at;
  time.takeSpace();
  if (time.takeMeridiem()) {
    end = time.at;
    time.takeSpace();
  }
  if (!time.takeZone()) time.at = end;
  return true;
}

function takeDateMark(mark: u8): bool {
  return isDateMark(mark) ? time.take(mark) : time.takeSpace();
}

function isDateMark(byte: u8): bool {
  return byte === MINUS || byte === SLASH || byte === POINT;
}
