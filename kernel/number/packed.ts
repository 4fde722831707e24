// A number packed into an i64 that orders as the number does: a sign, a decimal exponent, 17 digits, and a last bit
// that is set when that is not all of it. Two equal packed values with that bit set may stand for different numbers.
import { countDigits, Numeral, numeral, powerOfTen } from "./numeral";

const DIGITS = 17;
const LEAST_DIGITS: i64 = 10_000_000_000_000_000;
const PER_DECADE: i64 = 9 * LEAST_DIGITS;
const LEAST_POINT = -24;
const GREATEST_POINT = 26;

export function isInexact(packed: i64): bool {
  return (packed & 1) !== 0;
}

export function pack(number: Numeral): i64 {
  if (number.count === 0) return 0;
  let magnitude: i64;
  if (number.point < LEAST_POINT) magnitude = 1;
  else if (number.point > GREATEST_POINT) magnitude = i64.MAX_VALUE;
  else magnitude = packDigits(number.leadingDigits(DIGITS), number.point) | i64(number.count > DIGITS);
  return number.negative ? -magnitude : magnitude;
}

/** Packs `value` divided by ten to the `scale`. When the result is inexact, `numeral` holds the number. */
export function packScaled(value: i64, scale: i32): i64 {
  if (value === 0) return 0;
  const magnitude = abs(value);
  const count = countDigits(magnitude);
  if (count > DIGITS || <u32>(count - scale - LEAST_POINT) > <u32>(GREATEST_POINT - LEAST_POINT)) {
    numeral.setScaled(value, scale);
    return pack(numeral);
  }
  const packed = packDigits(magnitude * powerOfTen(DIGITS - count), count - scale);
  return (packed ^ (value >> 63)) - (value >> 63);
}

/** For exact values only. */
export function unpack(packed: i64, out: Numeral): void {
  const rank = (abs(packed) >> 1) - 1;
  if (packed === 0) out.setScaled(0, 0);
  else out.setScaled((rank % PER_DECADE) + LEAST_DIGITS, DIGITS - (<i32>(rank / PER_DECADE) + LEAST_POINT));
  out.negative = packed < 0;
}

function packDigits(digits: i64, point: i32): i64 {
  return (<i64>(point - LEAST_POINT) * PER_DECADE + digits - LEAST_DIGITS + 1) << 1;
}
