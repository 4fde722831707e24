import {
  COLON,
  COMMA,
  isCapital,
  isDigit,
  isLetter,
  LETTER_Z,
  lowerCase,
  MINUS,
  PLUS,
  POINT,
  SPACE,
  spells,
  ZERO,
} from "../memory/ascii";
import { spaceLengthAt } from "../memory/utf8";
import { powerOfTen } from "../number/numeral";
import { firstDayOfMonth, localToUtc, SECONDS_PER_DAY } from "./calendar";

export const MONTHS: StaticArray<string> = [
  "january",
  "february",
  "march",
  "april",
  "may",
  "june",
  "july",
  "august",
  "september",
  "october",
  "november",
  "december",
];
export const WEEKDAYS: StaticArray<string> = [
  "monday",
  "tuesday",
  "wednesday",
  "thursday",
  "friday",
  "saturday",
  "sunday",
];
// Abbreviations that stand for one offset wherever they are in use, and those offsets in hours.
// biome-ignore format: a name a line would part them from their offsets
const ZONE_NAMES: StaticArray<string> = [
  "pst", "pdt", "mst", "mdt", "cdt", "est", "edt", "cet", "cest", "eet", "eest", "msk", "hkt", "sgt", "jst", "kst",
  "aest", "aedt", "nzst", "nzdt",
];
const ZONE_HOURS: StaticArray<i8> = [-8, -7, -7, -6, -5, -5, -4, 1, 2, 2, 3, 3, 8, 8, 9, 9, 10, 11, 12, 13];
export const NONE = -1;

/** By the hash of three letters: whether the name of a month or a weekday may start with them. */
const NAME_STARTS = memory.data(256);
for (let index = 0; index < MONTHS.length + WEEKDAYS.length; index++) {
  const name = index < MONTHS.length ? MONTHS[index] : WEEKDAYS[index - MONTHS.length];
  store<bool>(
    NAME_STARTS + hashOfThree(name.charCodeAt(0) | (name.charCodeAt(1) << 8) | (name.charCodeAt(2) << 16)),
    true,
  );
}

function hashOfThree(letters: u32): u32 {
  return (((letters << 8) | 0x20202000) * 0x9e3779b1) >> 24;
}

/** Whether text may start as the name of a month or a weekday does. This tells most words from times at once. */
export function mayStartName(at: usize): bool {
  return load<bool>(NAME_STARTS + inline.always(hashOfThree(load<u32>(at))));
}

/** A place in a time's text, and the fields taken so far. A `take` that fails leaves the place where it was. */
export class TimeText {
  at: usize = 0;
  end: usize = 0;
  year: i32 = 0;
  month: i32 = 0;
  day: i32 = 0;
  hour: i32 = 0;
  /** The first hour of the half of the day that AM or PM names, or NONE. */
  private meridiemHour: i32 = NONE;
  minute: i32 = 0;
  second: i32 = 0;
  nanoseconds: u32 = 0;
  hasOffset: bool = false;
  offsetSeconds: i32 = 0;
  /** Set for a log whose times mostly have no offset, where ` -10` or ` +1200` starts a message. */
  expectsNoOffset: bool = false;
  /** The result, in seconds since 1970. */
  seconds: i64 = 0;

  @inline begin(start: usize, end: usize, year: i32): void {
    this.at = start;
    this.end = end;
    this.year = year;
    this.month = this.day = 1;
    this.hour = this.minute = this.second = this.offsetSeconds = 0;
    this.nanoseconds = 0;
    this.meridiemHour = NONE;
    this.hasOffset = false;
  }

  @inline peek(ahead: usize = 0): u8 {
    return this.at + ahead < this.end ? load<u8>(this.at + ahead) : 0;
  }

  @inline take(byte: u8): bool {
    if (this.peek() !== byte) return false;
    this.at++;
    return true;
  }

  /** Locales put no-break spaces in times, most often before AM or PM. */
  takeSpace(): bool {
    const length = spaceLengthAt(this.at);
    if (length === 0 || this.at + length > this.end) return false;
    this.at += length;
    return true;
  }

  takeSpaces(): void {
    while (this.takeSpace());
  }

  countDigits(): i32 {
    let count: usize = 0;
    while (isDigit(this.peek(count))) count++;
    return <i32>count;
  }

  /** Returns NONE when there are fewer than `least` digits. */
  takeNumber(least: i32, most: i32): i32 {
    let value = 0;
    let count = 0;
    for (; count < most && isDigit(this.peek(count)); count++) value = value * 10 + (this.peek(count) - ZERO);
    if (count < least) return NONE;
    this.at += count;
    return value;
  }

  /** Two digits mean 1969 to 2068, as in POSIX. */
  takeYear(digits: i32): bool {
    const year = digits === 2 || digits === 4 ? this.takeNumber(digits, digits) : NONE;
    if (year !== NONE) this.year = digits === 4 ? year : year + (year < 69 ? 2000 : 1900);
    return year !== NONE;
  }

  takeMonthName(): bool {
    const index = this.takeName(MONTHS);
    if (index !== NONE) this.month = index + 1;
    return index !== NONE;
  }

  takeWeekday(): bool {
    return this.takeName(WEEKDAYS) !== NONE;
  }

  /** The digits after a decimal mark; those past the ninth are dropped. */
  takeFraction(): bool {
    const count = this.countDigits();
    if (count === 0) return false;
    const end = this.at + count;
    this.nanoseconds = <u32>(this.takeNumber(1, 9) * <i32>powerOfTen(9 - min(count, 9)));
    this.at = end;
    return true;
  }

  takeMarkedFraction(): void {
    if ((this.peek() !== POINT && this.peek() !== COMMA) || !isDigit(this.peek(1))) return;
    this.at++;
    this.takeFraction();
  }

  /** It may come before the hour, so `resolve` applies it. */
  takeMeridiem(): bool {
    const isAfternoon = this.takeWord("pm");
    if (!isAfternoon && !this.takeWord("am")) return false;
    this.meridiemHour = isAfternoon ? 12 : 0;
    return true;
  }

  /** `Z`, `UTC`, `GMT`, `CET`, `+05`, `+0530`, `+05:30`, `GMT+5` or `GMT+0530`. */
  takeZone(): bool {
    if (lowerCase(this.peek()) === LETTER_Z && !isLetter(this.peek(1))) {
      this.at++;
      this.hasOffset = true;
      return true;
    }
    if (this.takeWord("utc") || this.takeWord("gmt")) this.hasOffset = true;
    else if (isLetter(this.peek())) return this.takeZoneName();
    const start = this.at;
    const sign = this.peek();
    if (sign !== PLUS && sign !== MINUS) return this.hasOffset;
    this.at++;
    const hours = this.takeNumber(this.hasOffset ? 1 : 2, 2);
    const hasColon = this.peek() === COLON && isDigit(this.peek(1));
    if (hasColon) this.at++;
    const minutes = isDigit(this.peek()) ? this.takeNumber(2, 2) : 0;
    // After a space, a number that is no zone's offset starts a log's message. No amount has a colon or a leading zero.
    const isAmount = this.expectsNoOffset && hours >= 10 && !hasColon;
    const isMessage = load<u8>(start - 1) === SPACE && (hours > 14 || minutes % 15 !== 0 || isAmount);
    if (<u32>hours > 23 || <u32>minutes > 59 || isMessage || isDigit(this.peek())) {
      this.at = start;
      return this.hasOffset;
    }
    this.offsetSeconds = (sign === MINUS ? -60 : 60) * (hours * 60 + minutes);
    this.hasOffset = true;
    return true;
  }

  /** Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by their length. */
  takeEpoch(): bool {
    const count = this.countDigits();
    if (count === 0 || count > 19) return false;
    const decimals = (max(count - 9, 0) / 3) * 3;
    this.seconds = 0;
    for (let index = decimals; index < count; index++) this.seconds = this.seconds * 10 + this.takeNumber(1, 1);
    const fraction = this.takeNumber(0, decimals) * <i32>powerOfTen(9 - decimals);
    if (this.peek() === POINT) this.takeMarkedFraction();
    this.nanoseconds = <u32>(<i64>this.nanoseconds / powerOfTen(decimals)) + fraction;
    return true;
  }

  /** Turns the fields into `seconds`. Returns false when there is no such time. */
  resolve(): bool {
    if (this.meridiemHour !== NONE) this.hour = <u32>(this.hour - 1) < 12 ? (this.hour % 12) + this.meridiemHour : NONE;
    this.meridiemHour = NONE;
    if (<u32>(this.month - 1) > 11 || this.day < 1 || this.year < 0) return false;
    if (<u32>this.minute > 59 || <u32>this.second > 60) return false;
    if (<u32>this.hour > 23 && !this.isEndOfDay()) return false;
    const month = <i64>(this.year * 12 + this.month - 1);
    const day = firstDayOfMonth(month) + this.day - 1;
    if (this.day > 28 && day >= firstDayOfMonth(month + 1)) return false;
    const local = day * SECONDS_PER_DAY + (this.hour * 3600 + this.minute * 60 + this.second);
    this.seconds = this.hasOffset ? local - this.offsetSeconds : localToUtc(local);
    return true;
  }

  private isEndOfDay(): bool {
    return this.hour === 24 && (this.minute | this.second | <i32>this.nanoseconds) === 0;
  }

  /** In capitals, since `est` is also a word. */
  private takeZoneName(): bool {
    if (!isCapital(this.peek(1))) return false;
    for (let index = 0; index < ZONE_NAMES.length; index++) {
      if (!this.takeWord(ZONE_NAMES[index])) continue;
      this.offsetSeconds = <i32>ZONE_HOURS[index] * 3600;
      this.hasOffset = true;
      return true;
    }
    return false;
  }

  private takeWord(word: string): bool {
    if (!spells(this.at, this.end, word) || isLetter(this.peek(word.length))) return false;
    this.at += word.length;
    return true;
  }

  /** Takes three or more letters that begin one of the names. */
  private takeName(names: StaticArray<string>): i32 {
    let length = 0;
    while (length < 10 && isLetter(this.peek(length))) length++;
    for (let index = 0; length >= 3 && index < names.length; index++) {
      const name = names[index];
      let matched = 0;
      while (matched < length && <i32>lowerCase(this.peek(matched)) === name.charCodeAt(matched)) matched++;
      if (matched < length) continue;
      this.at += length;
      return index;
    }
    return NONE;
  }
}
