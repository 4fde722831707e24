// Times as text, by the clock of the job's zone.
import { COLON, MINUS, PERCENT, PLUS, POINT, SPACE, ZERO } from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { powerOfTen } from "../number/numeral";
import { dayOfSeconds, firstDayOfMonth, floorDivide, monthOfDay, offsetAt, SECONDS_PER_DAY, zone } from "./calendar";
import { MONTHS, WEEKDAYS } from "./time-text";

const NO_PADDING: u8 = 0;

/** An instant as the calendar and the clock show it. */
export class LocalTime {
  seconds: i64 = 0;
  offset: i32 = 0;
  /** Counted from 1970. */
  dayNumber: i64 = i64.MIN_VALUE;
  year: i32 = 0;
  month: i32 = 0;
  day: i32 = 0;
  secondOfDay: u32 = 0;

  set(seconds: i64): LocalTime {
    this.seconds = seconds;
    this.offset = <i32>offsetAt(seconds);
    const dayNumber = dayOfSeconds(seconds + this.offset);
    this.secondOfDay = <u32>(seconds + this.offset - dayNumber * SECONDS_PER_DAY);
    if (dayNumber === this.dayNumber) return this;
    const month = monthOfDay(dayNumber);
    this.dayNumber = dayNumber;
    this.year = <i32>floorDivide(month, 12);
    this.month = <i32>month - this.year * 12 + 1;
    this.day = <i32>(dayNumber - firstDayOfMonth(month)) + 1;
    return this;
  }

  /** From 1 for Monday. */
  get isoWeekday(): i32 {
    return <i32>(this.dayNumber + 3 - floorDivide(this.dayNumber + 3, 7) * 7) + 1;
  }

  get dayOfYear(): i32 {
    return <i32>(this.dayNumber - firstDayOfMonth(this.year * 12)) + 1;
  }
}

const local = new LocalTime();
/** An ISO week belongs to the year of its Thursday. */
const thursday = new LocalTime();

/** ISO 8601. A fraction has no zeros at its end. */
export function printIsoTime(out: ByteList, seconds: i64, nanoseconds: u32, isDate: bool): void {
  local.set(seconds);
  if (<u32>local.year > 9999) out.push<u8>(local.year < 0 ? MINUS : PLUS);
  pushNumber(out, abs(local.year), <u32>local.year > 9999 ? 6 : 4);
  pushMarkedPair(out, MINUS, local.month);
  pushMarkedPair(out, MINUS, local.day);
  if (isDate) return;
  pushMarkedPair(out, 0x54, local.secondOfDay / 3600);
  pushMarkedPair(out, COLON, (local.secondOfDay / 60) % 60);
  pushMarkedPair(out, COLON, local.secondOfDay % 60);
  if (nanoseconds > 0) out.push<u8>(POINT);
  for (let rest = nanoseconds; rest > 0; rest = (rest % 100_000_000) * 10)
    out.push<u8>(ZERO + <u8>(rest / 100_000_000));
  if (zone.isUtc) out.push<u8>(0x5a);
  else pushOffset(out, true);
}

/** Follows a `strftime` pattern, whose directives the host has checked and reduced to those below. */
export function printPatternTime(out: ByteList, seconds: i64, nanoseconds: u32, pattern: ByteList): void {
  local.set(seconds);
  for (let at = pattern.start; at < pattern.end; at++) {
    if (load<u8>(at) !== PERCENT) {
      out.push<u8>(load<u8>(at));
      continue;
    }
    const isBare = load<u8>(++at) === MINUS;
    at += usize(isBare);
    pushDirective(out, load<u8>(at), isBare ? NO_PADDING : ZERO, nanoseconds);
  }
}

function pushDirective(out: ByteList, directive: u32, padding: u8, nanoseconds: u32): void {
  const hour = local.secondOfDay / 3600;
  if (directive === 0x56 || directive === 0x47) {
    thursday.set(local.seconds + (4 - local.isoWeekday) * SECONDS_PER_DAY + 43_200 - local.secondOfDay);
  }
  if (directive === 0x59)
    pushNumber(out, local.year, 4, padding); // Y
  else if (directive === 0x79)
    pushNumber(out, local.year % 100, 2, padding); // y
  else if (directive === 0x6d)
    pushNumber(out, local.month, 2, padding); // m
  else if (directive === 0x64)
    pushNumber(out, local.day, 2, padding); // d
  else if (directive === 0x65)
    pushNumber(out, local.day, 2, SPACE); // e
  else if (directive === 0x48)
    pushNumber(out, hour, 2, padding); // H
  else if (directive === 0x49)
    pushNumber(out, ((hour + 11) % 12) + 1, 2, padding); // I
  else if (directive === 0x4d)
    pushNumber(out, (local.secondOfDay / 60) % 60, 2, padding); // M
  else if (directive === 0x53)
    pushNumber(out, local.secondOfDay % 60, 2, padding); // S
  else if (directive === 0x67)
    pushNumber(out, nanoseconds / 1_000_000, 3); // g
  else if (directive === 0x66)
    pushNumber(out, nanoseconds / 1000, 6); // f
  else if (directive === 0x6e)
    pushNumber(out, nanoseconds, 9); // n
  else if (directive === 0x6a)
    pushNumber(out, local.dayOfYear, 3, padding); // j
  else if (directive === 0x75)
    pushNumber(out, local.isoWeekday, 1); // u
  else if (directive === 0x77)
    pushNumber(out, local.isoWeekday % 7, 1); // w
  else if (directive === 0x55)
    pushNumber(out, (local.dayOfYear + 6 - (local.isoWeekday % 7)) / 7, 2); // U
  else if (directive === 0x57)
    pushNumber(out, (local.dayOfYear + 7 - local.isoWeekday) / 7, 2); // W
  else if (directive === 0x56)
    pushNumber(out, (thursday.dayOfYear + 6) / 7, 2); // V
  else if (directive === 0x47)
    pushNumber(out, thursday.year, 4); // G
  else if (directive === 0x61)
    pushName(out, WEEKDAYS[local.isoWeekday - 1], 3); // a
  else if (directive === 0x41)
    pushName(out, WEEKDAYS[local.isoWeekday - 1], 9); // A
  else if (directive === 0x62)
    pushName(out, MONTHS[local.month - 1], 3); // b
  else if (directive === 0x42)
    pushName(out, MONTHS[local.month - 1], 9); // B
  else if (directive === 0x70)
    out.push<u16>(hour < 12 ? 0x4d41 : 0x4d50); // p
  else if (directive === 0x7a)
    pushOffset(out, false); // z
  else out.push<u8>(PERCENT);
}

function pushOffset(out: ByteList, needsMinutes: bool): void {
  const distance = <u32>abs(local.offset);
  pushMarkedPair(out, local.offset < 0 ? MINUS : PLUS, distance / 3600);
  if (needsMinutes || distance % 3600 !== 0) pushMarkedPair(out, COLON, (distance / 60) % 60);
  if (distance % 60 !== 0) pushMarkedPair(out, COLON, distance % 60);
}

function pushMarkedPair(out: ByteList, mark: u8, value: u32): void {
  store<u32>(out.reserve(4), <u32>mark | ((ZERO + value / 10) << 8) | ((ZERO + (value % 10)) << 16));
  out.end += 3;
}

function pushNumber(out: ByteList, value: u32, width: i32, padding: u8 = ZERO): void {
  for (let place = width - 1; place >= 0; place--) {
    const leading = value / <u32>powerOfTen(place);
    if (leading > 0 || place === 0) out.push<u8>(ZERO + <u8>(leading % 10));
    else if (padding !== NO_PADDING) out.push<u8>(padding);
  }
}

/** The name is in lower case, and gets a capital. */
function pushName(out: ByteList, name: string, mostLetters: i32): void {
  for (let index = 0; index < min(name.length, mostLetters); index++) {
    out.push<u8>(<u8>(name.charCodeAt(index) - (index === 0 ? 0x20 : 0)));
  }
}
