// The number parser, in two parts: `parsePlain` takes most numbers without a branch, and `parseNumber` takes them all.
import { Parsed } from "../abi";
import {
  APOSTROPHE,
  COMMA,
  isDigit,
  LETTER_E,
  lowerCase,
  MINUS,
  PLUS,
  POINT,
  QUOTE,
  SPACE,
  ZERO,
} from "../memory/ascii";
import { firstSetLane, lesserOf, tailMask } from "../memory/bytes";
import { spaceLengthAt } from "../memory/utf8";
import { joinFours, MAX_DIGITS, Numeral, numeral } from "./numeral";

export const NOT_PLAIN: i64 = -1;
// UTF-8, as little-endian integers.
const RIGHT_QUOTE = 0x9980e2;
const MINUS_SIGN = 0x9288e2;

/**
 * Reads a sign and up to 16 digits or marks, in quotes or after a space. The result holds the digits as an integer
 * (`plainValue`) and how many are decimals (`plainDecimals`), or is NOT_PLAIN. `allowsLong` also admits doubles as programs
 * print them: 32 bytes, of which 17 follow the leading zeros.
 */
export function parsePlain(start: usize, end: usize, decimalMark: u8, allowsLong: bool = false): i64 {
  const first = load<u8>(start);
  const quoted = usize(first === QUOTE) & usize(load<u8>(end - 1) === QUOTE);
  start += quoted + usize(first === SPACE);
  end -= quoted;
  const negative = load<u8>(start) === MINUS;
  const length = end - start - usize(negative);
  if (length - 1 >= 16)
    return allowsLong && length - 1 < 32 ? inline.always(parseLong(end, length, negative, decimalMark)) : NOT_PLAIN;

  const inField = tailMask(length);
  const text = v128.load(end - 16);
  const marks = i8x16.bitmask(v128.and(i8x16.eq(text, i8x16.splat(decimalMark)), inField));
  // With no mark, all 16 bytes count as coming after it.
  const afterMark = clz(marks) - 16;
  const values = v128.and(i8x16.sub(text, i8x16.splat(ZERO)), inField);
  const shifted = i8x16.shuffle(i8x16.splat(0), values, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30);
  const digits = v128.bitselect(values, shifted, tailMask(afterMark));
  if (v128.any_true(i8x16.gt_u(digits, i8x16.splat(9))) || (u32(marks !== 0) & u32(length === 1)) !== 0)
    return NOT_PLAIN;
  return inline.always(plainOf(joinSixteen(digits), negative, afterMark & 15));
}

/** The digits are loaded twice, one byte apart, and those before the mark are taken from the earlier load. */
function parseLong(end: usize, length: usize, negative: bool, decimalMark: u8): i64 {
  const wholeLength = inline.always(firstSetLane(i8x16.eq(v128.load(end - length), i8x16.splat(decimalMark))));
  if (wholeLength === 16) return NOT_PLAIN;
  const decimals = length - 1 - wholeLength;
  const lowDecimals = inline.always(lesserOf(decimals, 16));
  const zeros = i8x16.splat(ZERO);
  const low = i8x16.sub(v128.bitselect(v128.load(end - 16), v128.load(end - 17), tailMask(lowDecimals)), zeros);
  const highText = v128.bitselect(v128.load(end - 32), v128.load(end - 33), tailMask(decimals - lowDecimals));
  const high = v128.and(i8x16.sub(highText, zeros), tailMask(length - 17));
  if (v128.any_true(v128.or(i8x16.gt_u(i8x16.max_u(low, high), i8x16.splat(9)), v128.andnot(high, tailMask(1)))))
    return NOT_PLAIN;
  const leading = <i64>i8x16.extract_lane_u(high, 15) * 10_000_000_000_000_000;
  return inline.always(plainOf(leading + joinSixteen(low), negative, <i32>decimals));
}

function joinSixteen(digits: v128): i64 {
  const pairs = i16x8.shr_u(i16x8.mul(digits, i16x8.splat(10 * 256 + 1)), 8);
  const fours = i32x4.dot_i16x8_s(pairs, i32x4.splat(100 + (1 << 16)));
  return <i64>(joinFours(i64x2.extract_lane(fours, 0)) * 100_000_000 + joinFours(i64x2.extract_lane(fours, 1)));
}

function plainOf(magnitude: i64, negative: bool, decimals: i32): i64 {
  return (((magnitude ^ -i64(negative)) + i64(negative)) << 5) | decimals;
}

export function plainValue(plain: i64): i64 {
  return plain >> 5;
}

export function plainDecimals(plain: i64): i32 {
  return <i32>plain & 31;
}

/** Reads a sign, digits with thousands marks, decimals and an exponent. */
export function parseNumber(at: usize, end: usize, decimalMark: u8, number: Numeral = numeral): Parsed {
  if (at === end) return Parsed.Invalid;
  const sign = threeBytesAt(at);
  const hasMinusSign = sign === MINUS_SIGN && end - at > 3;
  const negative = <u8>sign === MINUS || hasMinusSign;
  at += hasMinusSign ? 3 : usize(negative) + usize(<u8>sign === PLUS);

  const digits = number.digits;
  const wholeStart = at;
  at = inline.always(skipZeros(at, end));
  let length = inline.always(copyDigits(digits, 0, at, end));
  let count = length;
  at += length;
  if (at < end && load<u8>(at) !== decimalMark && thousandsMarkLength(at) > 0) {
    const isFirstGroup = <u32>(count - 1) < 3 && at === wholeStart + count;
    number.count = count;
    at = isFirstGroup ? appendGroups(at, end, number) : 0;
    if (at === 0) return Parsed.Invalid;
    count = number.count;
  }
  let point = count;
  let hasDigits = at > wholeStart;

  if (at < end && load<u8>(at) === decimalMark) {
    const decimalsStart = ++at;
    if (count === 0) at = inline.always(skipZeros(at, end));
    point -= <i32>(at - decimalsStart);
    length = inline.always(copyDigits(digits, count, at, end));
    count += length;
    at += length;
    if (at > decimalsStart) hasDigits = true;
  }
  number.negative = negative;
  number.point = point;
  if (!hasDigits || (at < end && !applyExponent(at, end, number))) return Parsed.Invalid;
  if (count > MAX_DIGITS) return Parsed.TooLarge;
  number.setCount(count);
  return number.isTooLarge ? Parsed.TooLarge : Parsed.Value;
}

function skipZeros(at: usize, end: usize): usize {
  while (at < end && load<u8>(at) === ZERO) at++;
  return at;
}

/** Copies the digits at `at` to follow the first `count` of `digits`, and returns how many there are. */
function copyDigits(digits: usize, count: i32, at: usize, end: usize): i32 {
  const most = <u32>(end - at);
  let length: u32 = 0;
  while (true) {
    const text = v128.load(at + length);
    v128.store(digits + lesserOf(count + length, MAX_DIGITS), text);
    const found = <u32>firstSetLane(i8x16.gt_u(i8x16.sub(text, i8x16.splat(ZERO)), i8x16.splat(9)));
    length += found;
    if (found < 16 || length >= most) break;
  }
  return lesserOf(length, most);
}

/** Groups are threes, or as in India twos and a last three. Returns their end, or 0. */
function appendGroups(at: usize, end: usize, number: Numeral): usize {
  const mark = load<u8>(at);
  const markLength = thousandsMarkLength(at);
  for (let continues = true; continues; ) {
    if (at + markLength >= end || thousandsMarkLength(at) !== markLength) return 0;
    const length = copyDigits(number.digits, number.count, at + markLength, end);
    number.count += length;
    at += markLength + length;
    continues = at < end && load<u8>(at) === mark;
    if (length !== 3 && !(length === 2 && continues)) return 0;
  }
  return at;
}

function applyExponent(at: usize, end: usize, number: Numeral): bool {
  if (lowerCase(load<u8>(at++)) !== LETTER_E || at === end) return false;
  const sign = load<u8>(at);
  if (sign === MINUS || sign === PLUS) at++;
  if (at === end) return false;
  let exponent = 0;
  for (; at < end; at++) {
    if (!isDigit(load<u8>(at))) return false;
    exponent = min(exponent * 10 + (load<u8>(at) - ZERO), 100_000_000);
  }
  number.point += sign === MINUS ? -exponent : exponent;
  return true;
}

function thousandsMarkLength(at: usize): usize {
  const byte = load<u8>(at);
  if (byte === COMMA || byte === POINT || byte === APOSTROPHE) return 1;
  return threeBytesAt(at) === RIGHT_QUOTE ? 3 : spaceLengthAt(at);
}

function threeBytesAt(at: usize): u32 {
  return load<u32>(at) & 0xffffff;
}
