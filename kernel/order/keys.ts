// The one order, as bytes: keys compare with `compareBytes`. No key is the start of another, so keys can be joined.
//
//   text     each UTF-8 byte plus one, then 0
//   number   ZERO_TAG, or a tag for the exponent, pairs of digits and 0; all inverted when negative
//   time     TIME_TAG, seconds and nanoseconds, big-endian
//   In a key of numbers or times, other text follows OTHER_TAG, and a missing value is MISSING_TAG alone.
import { ByteList } from "../memory/byte-list";
import { findByte, ZERO } from "../memory/bytes";
import { Numeral } from "../number/numeral";

const ZERO_TAG: u8 = 0x80;
const TINY_TAG: u8 = 0x81;
const HUGE_TAG: u8 = 0xf1;
const TAG_AT_POINT_ZERO = 0xaa;
const POINT_BIAS = 0x8000;
const TIME_TAG: u8 = 0x80;
export const TIME_KEY_BYTES: usize = 13;
export const OTHER_TAG: u8 = 0xfd;
export const MISSING_TAG: u8 = 0xff;

/** The text must be UTF-8, which never holds 0xff. */
export function pushTextKey(out: ByteList, start: usize, length: usize): void {
  const at = out.reserve(length + 1);
  shiftBytes(at, start, length, 1);
  store<u8>(at + length, 0);
  out.end = at + length + 1;
}

export function skipTextKey(at: usize): usize {
  return findByte(at, usize.MAX_VALUE, 0) + 1;
}

/** Appends the text to `out`, and returns the key's end. */
export function readTextKey(at: usize, out: ByteList): usize {
  const end = skipTextKey(at);
  const length = end - 1 - at;
  shiftBytes(out.reserve(length), at, length, -1);
  out.end += length;
  return end;
}

export function pushNumberKey(out: ByteList, number: Numeral): void {
  const count = number.count;
  if (count === 0) {
    out.push<u8>(ZERO_TAG);
    return;
  }
  const start = out.reserve((count >> 1) + 5);
  const tag = min(max(number.point + TAG_AT_POINT_ZERO, <i32>TINY_TAG), <i32>HUGE_TAG);
  let at = start;
  store<u8>(at++, tag);
  if (tag === TINY_TAG || tag === HUGE_TAG) {
    store<u16>(at, bswap<u16>(<u16>(number.point + POINT_BIAS)));
    at += 2;
  }
  for (let index = 0; index < count; index += 2) {
    store<u8>(at++, number.digitAt(index) * 10 + number.digitAt(index + 1) + 1);
  }
  store<u8>(at++, 0);
  out.end = at;
  if (number.negative) invertBytes(start, at);
}

/** Also skips a lone MISSING_TAG. */
export function skipNumberKey(at: usize): usize {
  const tag = load<u8>(at);
  if (tag === ZERO_TAG || tag === MISSING_TAG) return at + 1;
  const flip: u8 = tag < ZERO_TAG ? 0xff : 0;
  const hasPoint = (tag ^ flip) === TINY_TAG || (tag ^ flip) === HUGE_TAG;
  at += hasPoint ? 3 : 1;
  while (load<u8>(at) !== flip) at++;
  return at + 1;
}

/** Returns the key's end. */
export function readNumberKey(at: usize, out: Numeral): usize {
  out.negative = load<u8>(at) < ZERO_TAG;
  const flip: u8 = out.negative ? 0xff : 0;
  const tag = load<u8>(at++) ^ flip;
  out.count = 0;
  out.point = <i32>tag - TAG_AT_POINT_ZERO;
  if (tag === TINY_TAG || tag === HUGE_TAG) {
    out.point = (((<i32>(load<u8>(at) ^ flip)) << 8) | <i32>(load<u8>(at + 1) ^ flip)) - POINT_BIAS;
    at += 2;
  }
  if (tag !== ZERO_TAG) {
    for (let pair = <i32>(load<u8>(at++) ^ flip); pair !== 0; pair = <i32>(load<u8>(at++) ^ flip)) {
      store<u8>(out.digits + out.count++, ZERO + (pair - 1) / 10);
      store<u8>(out.digits + out.count++, ZERO + ((pair - 1) % 10));
    }
  }
  out.dropTrailingZeros();
  return at;
}

export function pushTimeKey(out: ByteList, seconds: i64, nanoseconds: u32): void {
  out.push<u8>(TIME_TAG);
  pushOrdinalKey(out, <u64>seconds ^ ((<u64>1) << 63));
  out.push<u32>(bswap(nanoseconds));
}

export function readTimeKeySeconds(at: usize): i64 {
  return <i64>(bswap(load<u64>(at, 1)) ^ ((<u64>1) << 63));
}

export function pushOrdinalKey(out: ByteList, ordinal: u64): void {
  out.push<u64>(bswap(ordinal));
}

/** Reverses the order of a number or time key, leaving other text after the values and missing values last. */
export function reverseValueKey(start: usize, end: usize): void {
  invertBytes(load<u8>(start) >= OTHER_TAG ? start + 1 : start, end);
}

/** Reverses the order of a key that ends its buffer's contents. */
export function invertBytes(start: usize, end: usize): void {
  for (let at = start; at < end; at += 16) v128.store(at, v128.not(v128.load(at)));
}

function shiftBytes(target: usize, source: usize, length: usize, by: i8): void {
  const step = i8x16.splat(by);
  let done: usize = 0;
  do {
    v128.store(target + done, i8x16.add(v128.load(source + done), step));
    done += 16;
  } while (done < length);
}
