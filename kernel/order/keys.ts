// The one order, as bytes: keys compare with `compareBytes`. No key is the start of another, so keys can be joined.
//
//   text     each UTF-8 byte plus one, then 0; where any bytes may occur, 0xfe and 0xff are 0xff and then 1 or 2
//   number   ZERO_TAG, or a tag for the exponent, pairs of digits and 0; all inverted when negative
//   time     TIME_TAG, seconds and nanoseconds, big-endian
//   In a key of numbers or times, other text follows OTHER_TAG, and a missing value is MISSING_TAG alone.
import { MISSING_KEY } from "../abi";
import { ZERO } from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { findByte, headMask, lesserOf } from "../memory/bytes";
import { Numeral } from "../number/numeral";

const ZERO_TAG: u8 = 0x80;
const TINY_TAG: u8 = 0x81;
const HUGE_TAG: u8 = 0xf1;
const TAG_AT_POINT_ZERO = 0xaa;
const POINT_BIAS = 0x8000;
const TIME_TAG: u8 = 0x80;
export const TIME_KEY_BYTES: usize = 13;
const TIME_KEY_ORDER = memory.data<u8>([12, 7, 6, 5, 4, 3, 2, 1, 0, 11, 10, 9, 8, 13, 14, 15], 16);
export const OTHER_TAG: u8 = 0xfd;
export const MISSING_TAG = <u8>MISSING_KEY;

/** The text must be UTF-8, which never holds 0xff. */
export function pushTextKey(out: ByteList, start: usize, length: usize): void {
  const at = out.reserve(length + 1);
  shiftBytes(at, start, length, 1);
  store<u8>(at + length, 0);
  out.end = at + length + 1;
}

/** Like `pushTextKey`, for any bytes. */
export function pushBytesKey(out: ByteList, start: usize, length: usize): void {
  const at = out.reserve(length + 1);
  const greatest = inline.always(storeShifted(at, start, length));
  if (needsEscapes(greatest)) pushEscapedKey(out, start, start + length);
  else out.end = at + length + 1;
}

/** As `pushBytesKey`, where there is room already. Returns the key's end, or 0 for the rare bytes that need more. */
export function storeBytesKey(at: usize, start: usize, length: usize): usize {
  return needsEscapes(inline.always(storeShifted(at, start, length))) ? 0 : at + length + 1;
}

/** Writes each byte plus one, then 0. Returns the greatest byte of each lane. */
function storeShifted(at: usize, start: usize, length: usize): v128 {
  const one = i8x16.splat(1);
  let greatest = i8x16.splat(0);
  let done: usize = 0;
  for (; done + 16 < length; done += 16) {
    const bytes = v128.load(start + done);
    greatest = i8x16.max_u(greatest, bytes);
    v128.store(at + done, i8x16.add(bytes, one));
  }
  const last = v128.and(v128.load(start + done), headMask(length - done));
  v128.store(at + done, i8x16.add(last, one));
  store<u8>(at + length, 0);
  return i8x16.max_u(greatest, last);
}

function needsEscapes(bytes: v128): bool {
  return v128.any_true(i8x16.ge_u(bytes, i8x16.splat(<i8>0xfe)));
}

function pushEscapedKey(out: ByteList, at: usize, end: usize): void {
  for (; at < end; at++) {
    const byte = load<u8>(at);
    if (byte >= 0xfe) out.push<u8>(0xff);
    out.push<u8>(byte >= 0xfe ? byte - 0xfd : byte + 1);
  }
  out.push<u8>(0);
}

/** How many bytes two keys share at their start, up to `most`. */
export function sharedLength(one: usize, other: usize, most: u32): u32 {
  for (let done: u32 = 0; done < most; done += 16) {
    const differences = i8x16.bitmask(i8x16.ne(v128.load(one + done), v128.load(other + done)));
    if (differences) return lesserOf(done + ctz(differences), most);
  }
  return most;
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

/** As `readTextKey`, for a key that `pushBytesKey` wrote. */
export function readBytesKey(at: usize, out: ByteList): usize {
  for (let byte = load<u8>(at++); byte !== 0; byte = load<u8>(at++)) {
    out.push<u8>(byte === 0xff ? load<u8>(at++) + 0xfd : byte - 1);
  }
  return at;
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
  for (let done = 0, digits = number.digits; done < count; done += 16) {
    const values = v128.and(
      i8x16.sub(v128.load(digits + done), i8x16.splat(ZERO)),
      headMask(lesserOf(count - done, 16)),
    );
    const pairs = i8x16.add(i16x8.mul(values, i16x8.splat(10 * 256 + 1)), i8x16.splat(1));
    v128.store(
      at + (done >> 1),
      i8x16.shuffle(pairs, pairs, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31),
    );
  }
  at += (count + 1) >> 1;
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
  return findByte(at, usize.MAX_VALUE, flip) + 1;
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
  const end = storeTimeKey(out.reserve(TIME_KEY_BYTES), seconds, nanoseconds);
  out.end = end;
}

/** Returns the key's end. */
export function storeTimeKey(at: usize, seconds: i64, nanoseconds: u32): usize {
  // As one vector, which a later load can take straight from the store.
  const parts = i64x2(seconds ^ i64.MIN_VALUE, <i64>nanoseconds | ((<i64>TIME_TAG) << 32));
  v128.store(at, i8x16.swizzle(parts, v128.load(TIME_KEY_ORDER)));
  return at + TIME_KEY_BYTES;
}

export function readTimeKeyNanoseconds(at: usize): u32 {
  return bswap(load<u32>(at, 9));
}

export function readTimeKeySeconds(at: usize): i64 {
  return <i64>(bswap(load<u64>(at, 1)) ^ ((<u64>1) << 63));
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
