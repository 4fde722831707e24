import { Parsed, TimePlace } from "../abi";
import {
  COLON,
  COMMA,
  EQUALS,
  ESCAPE,
  GREATER_THAN,
  isBlank,
  isCapital,
  isDigit,
  isLetter,
  LESS_THAN,
  LETTER_M,
  LF,
  MINUS,
  OPEN_BRACE,
  OPEN_BRACKET,
  PLUS,
  POINT,
  QUOTE,
  SPACE,
  skipBlanks,
  spells,
  ZERO,
} from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { findByte, headMask } from "../memory/bytes";
import { readEightDigits } from "../number/numeral";
import { pushTimeKey, storeTimeKey, TIME_KEY_BYTES } from "../order/keys";
import { parseLeadingTime, TimeStyle, time, USUAL_SPELLINGS } from "../time/parse";
import { spanEnd, spanStart } from "../vector/span";

const TIME_NAMES: StaticArray<string> = ["ts", "time", "timestamp"];
const LEVELS: StaticArray<string> = ["trace", "debug", "info", "notice", "warn", "warning", "error", "fatal"];
const MINUTE_BYTES: usize = 16;
const UNKNOWN = usize.MAX_VALUE;

/** The last ISO time that began a line. */
@unmanaged
class KnownTime {
  minuteText: v128;
  /** The next 16 bytes; which of them fix the time's shape, which must be digits, and which are decimals. */
  rest: v128;
  fixedMask: v128;
  greatestDigits: v128;
  decimalsMask: v128;
  minute: i64;
  /** How many of a line's bytes all this covers. */
  length: usize;
}

const known = changetype<KnownTime>(memory.data(offsetof<KnownTime>(), 16));
/** The style of the log being read. */
let timeStyle = USUAL_SPELLINGS;

/** Finds the time of a log's line. */
class LogTime {
  place: TimePlace = TimePlace.None;
  private hasOffsets: bool = true;

  use(place: TimePlace, hasOffsets: bool, style: TimeStyle): void {
    timeStyle = style;
    this.place = place;
    this.hasOffsets = hasOffsets;
    known.length = UNKNOWN;
  }

  @inline pushKey(out: ByteList, line: u64): Parsed {
    const start = spanStart(line);
    const end = spanEnd(line);
    const keyEnd = this.storeSameMinuteKey(out.reserve(TIME_KEY_BYTES), start, end);
    if (keyEnd !== 0) {
      out.end = keyEnd;
      return Parsed.Value;
    }
    const parsed = this.find(start, end);
    if (parsed === Parsed.Value) pushTimeKey(out, time.seconds, time.nanoseconds);
    return parsed;
  }

  /** Reads the line's time into `time`. */
  find(start: usize, end: usize): Parsed {
    if (start === end) return Parsed.Invalid;
    time.expectsNoOffset = !this.hasOffsets;
    const isInner = this.place === TimePlace.Inner;
    if (isBlank(load<u8>(start)) && !(isInner && startsWithPaddedLevel(start, end))) return Parsed.Invalid;
    if (isInner) return findInner(start, end);
    const at = skipOpening(start, end);
    const parsed = parseLeadingTime(at, end, timeStyle);
    if (parsed === Parsed.Invalid) return parsed;
    if (this.place === TimePlace.Bare) return isLetter(time.peek()) || time.peek() === POINT ? Parsed.Invalid : parsed;
    if (!hasClock(at)) return Parsed.Invalid;
    if (at === start && parsed === Parsed.Value) this.remember(start, end);
    return parsed;
  }

  /** Most lines differ from the one before only in the digits of their seconds. Returns the key's end, or 0 for others. */
  @inline storeSameMinuteKey(at: usize, start: usize, end: usize): usize {
    if (end - start < known.length) return 0;
    const rest = v128.load(start, 16);
    const digits = i8x16.sub(rest, i8x16.splat(ZERO));
    const wrongRest = v128.or(
      v128.and(v128.xor(rest, known.rest), known.fixedMask),
      i8x16.gt_u(digits, known.greatestDigits),
    );
    if (v128.any_true(v128.or(v128.xor(v128.load(start), known.minuteText), wrongRest))) return 0;
    const second = <i32>i8x16.extract_lane_u(digits, 1) * 10 + i8x16.extract_lane_u(digits, 2);
    if (second > 60) return 0;
    const decimals = v128.and(digits, known.decimalsMask);
    const firstEight = ((<u64>i32x4.extract_lane(decimals, 2)) << 32) | <u32>i32x4.extract_lane(decimals, 1);
    const nanoseconds = <u32>inline.always(readEightDigits(firstEight)) * 10 + i8x16.extract_lane_u(decimals, 12);
    const seconds = known.minute + second;
    return inline.always(storeTimeKey(at, seconds, nanoseconds));
  }

  private remember(start: usize, end: usize): void {
    known.length = UNKNOWN;
    const isIso = load<u8>(start, 4) === MINUS && load<u8>(start, 13) === COLON && load<u8>(start, 16) === COLON;
    if (!isIso || timeStyle.pattern.length > 0 || time.at < start + 19 || time.hour === 24) return;
    // Whether a sign and digits are an offset may turn on bytes beyond those that are compared.
    if (startsSignedNumber(time.at + usize(load<u8>(time.at) === SPACE))) return;
    let decimals = 0;
    const hasMark = time.at > start + 20 && (load<u8>(start, 19) | (POINT ^ COMMA)) === POINT;
    while (hasMark && isDigit(load<u8>(start + decimals, 20))) decimals++;
    // After a zone, only the next two bytes could change the reading; with none, a zone or AM could still follow.
    const lookahead: usize = !time.hasOffset ? 6 : load<u8>(time.at) === SPACE ? 1 : 2;
    const shapeEnd = time.at + lookahead;
    if (decimals > 9 || shapeEnd > min(end, start + 32)) return;
    const decimalsMask = v128.andnot(headMask(4 + decimals), headMask(4));
    const digitsMask = v128.or(decimalsMask, v128.andnot(headMask(3), headMask(1)));
    known.minuteText = v128.load(start);
    known.rest = v128.load(start, 16);
    known.fixedMask = v128.andnot(headMask(shapeEnd - start - MINUTE_BYTES), digitsMask);
    known.greatestDigits = v128.bitselect(i8x16.splat(9), i8x16.splat(-1), digitsMask);
    known.decimalsMask = decimalsMask;
    known.minute = time.seconds - time.second;
    known.length = shapeEnd - start;
  }
}

export const logTime = new LogTime();

/** How many of these lines have a time in that place, or one with an offset. */
export function countTimes(at: usize, length: usize, place: TimePlace, needsOffset: bool, style: TimeStyle): u32 {
  logTime.use(place, true, style);
  let count: u32 = 0;
  for (const end = at + length; at < end; ) {
    const lineEnd = findByte(at, end, LF);
    count += u32(logTime.find(at, lineEnd) !== Parsed.Invalid && (time.hasOffset || !needsOffset));
    at = lineEnd + 1;
  }
  return count;
}

function startsSignedNumber(at: usize): bool {
  return (load<u8>(at) === PLUS || load<u8>(at) === MINUS) && isDigit(load<u8>(at, 1));
}

/** Passes over a terminal's colour codes. */
function skipColours(at: usize, end: usize): usize {
  while (at < end && load<u8>(at) === ESCAPE) at = min(findByte(at, min(at + 32, end), LETTER_M) + 1, end);
  return at;
}

/** Passes over a bracket, or syslog's `<34>` or `<34>1 `. */
function skipOpening(at: usize, end: usize): usize {
  at = skipColours(at, end);
  if (at === end) return at;
  const first = load<u8>(at);
  if (first !== LESS_THAN) return skipColours(at + usize(first === OPEN_BRACKET), end);
  at = min(findByte(at, min(at + 5, end), GREATER_THAN) + 1, end);
  return at + 2 < end && isDigit(load<u8>(at)) && load<u8>(at, 1) === SPACE ? at + 2 : at;
}

/** Of the time just parsed. One that matches the user's pattern needs none. */
function hasClock(start: usize): bool {
  return timeStyle.pattern.length > 0 || findByte(start, time.at, COLON) < time.at;
}

function findInner(start: usize, end: usize): Parsed {
  // In JSON, any value may come first, so a time with no telling name is only the last resort.
  const isJson = load<u8>(start) === OPEN_BRACE;
  let lastResort: usize = 0;
  let wasInWord = false;
  for (let at = skipColours(start, end); at < end; at = skipColours(at + 1, end)) {
    const byte = load<u8>(at);
    const isInWord = isDigit(byte) || isLetter(byte);
    if (isInWord && !wasInWord) {
      const parsed = parseLeadingTime(at, end, timeStyle);
      const isClock = parsed !== Parsed.Invalid && hasClock(at);
      // A number named `time` after a date may be a duration.
      const mayBeNamed = isClock || (parsed !== Parsed.Invalid && lastResort === 0);
      if ((isClock && !isJson) || (mayBeNamed && followsTimeName(start, at))) return parsed;
      if (isClock && lastResort === 0) lastResort = at;
    }
    wasInWord = isInWord;
  }
  return lastResort === 0 ? Parsed.Invalid : parseLeadingTime(lastResort, end, timeStyle);
}

/** Some loggers align `INFO` and `WARN` with `ERROR` by a space before them. */
function startsWithPaddedLevel(start: usize, end: usize): bool {
  const at = skipBlanks(start, min(start + 4, end));
  let wordEnd = at;
  while (wordEnd < end && isCapital(load<u8>(wordEnd))) wordEnd++;
  return load<u8>(wordEnd) === SPACE && isOneOf(at, wordEnd, LEVELS);
}

/** As in `ts=` or `"time": "`. */
function followsTimeName(start: usize, at: usize): bool {
  for (; at > start; at--) {
    const byte = load<u8>(at - 1);
    if (byte !== QUOTE && byte !== COLON && byte !== SPACE && byte !== EQUALS) break;
  }
  const end = at;
  while (at > start && isLetter(load<u8>(at - 1))) at--;
  return isOneOf(at, end, TIME_NAMES);
}

function isOneOf(start: usize, end: usize, words: StaticArray<string>): bool {
  for (let index = 0; index < words.length; index++) {
    if (end - start === <usize>words[index].length && spells(start, end, words[index])) return true;
  }
  return false;
}
