// `2026-03-01T12:00:00`, by far the commonest way to start a time, is checked and converted as one vector.
import { LETTER_T, lowerCase, POINT, SPACE, ZERO } from "../memory/ascii";
import { firstDayOfMonth, localToUtc, SECONDS_PER_DAY, zone } from "./calendar";

export const ISO_SECOND_BYTES: usize = 19;
export const NOT_PLAIN_ISO: i64 = i64.MIN_VALUE;

const CAPITAL_Z: u8 = 0x5a;
const NONE: u8 = 0xff;
// V8 would build a constant vector anew for each time, which takes longer than loading it.
const DATE_PLACES = memory.data<u8>([0, 1, 2, 3, 5, 6, 8, 9, 11, 12, 14, 15, NONE, NONE, 0, 0], 16);
const SECOND_PLACES = memory.data<u8>(
  [NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE, 14, 15, NONE, NONE],
  16,
);
const TENS = memory.data<u16>([2561, 2561, 2561, 2561, 2561, 2561, 2561, 2561], 16);
const LEAST_FIELDS = memory.data<u16>([0, 0, 1, 1, 0, 0, 0, 0], 16);
const FIELD_RANGES = memory.data<u16>([99, 99, 11, 30, 23, 59, 59, 99], 16);
/** Pairs of fields times these add up to the months of the year, the day, the hours and minutes, and the seconds. */
const FIELD_WEIGHTS = memory.data<i16>([1200, 12, 0, 1, 3600, 60, 1, 0], 16);

export function hasIsoMarks(at: usize): bool {
  const between = load<u8>(at, 10);
  const dateMarks = (load<u64>(at) & 0xff0000ff00000000) ^ 0x2d00002d00000000;
  const clockMarks = (load<u64>(at, 11) & 0x0000ff0000ff0000) ^ 0x00003a00003a0000;
  return (dateMarks | clockMarks) === 0 && (between === SPACE || lowerCase(between) === LETTER_T);
}

/** The values of its fourteen digits. A byte above 9 was no digit. */
export function isoDigits(at: usize): v128 {
  const text = v128.or(
    i8x16.swizzle(v128.load(at), v128.load(DATE_PLACES)),
    i8x16.swizzle(v128.load(at, 3), v128.load(SECOND_PLACES)),
  );
  return i8x16.sub(text, i8x16.splat(ZERO));
}

/** The century, the year within it, the month, day, hour, minute and second, in 16 bits each. */
export function isoFields(digits: v128): v128 {
  return i16x8.shr_u(i16x8.mul(digits, v128.load(TENS)), 8);
}

/**
 * Reads such a time that ends there or in `Z`, as seconds since 1970; or with a scale of 3, as milliseconds, which it may
 * then have. It leaves all else, such as a leap second, to `parseTime`.
 */
export function parsePlainIso(at: usize, length: usize, scale: i32): i64 {
  const isUtc = load<u8>(at + length - 1) === CAPITAL_Z;
  const fractionBytes = length - usize(isUtc) - ISO_SECOND_BYTES;
  if ((fractionBytes & ~(usize(scale !== 0) << 2)) !== 0 || !inline.always(hasIsoMarks(at))) return NOT_PLAIN_ISO;
  const digits = inline.always(isoDigits(at));
  const fields = inline.always(isoFields(digits));
  const beyond = i16x8.gt_u(i16x8.sub(fields, v128.load(LEAST_FIELDS)), v128.load(FIELD_RANGES));
  if (v128.any_true(v128.or(i8x16.gt_u(digits, i8x16.splat(9)), beyond))) return NOT_PLAIN_ISO;
  const sums = i32x4.dot_i16x8_s(fields, v128.load(FIELD_WEIGHTS));
  const month = i32x4.extract_lane(sums, 0) + i16x8.extract_lane_u(fields, 2) - 1;
  const dayOfMonth = i32x4.extract_lane(sums, 1);
  const day = inline.always(firstDayOfMonth(month)) + dayOfMonth - 1;
  if (dayOfMonth > 28 && day >= firstDayOfMonth(month + 1)) return NOT_PLAIN_ISO;
  const local = day * SECONDS_PER_DAY + (i32x4.extract_lane(sums, 2) + i32x4.extract_lane(sums, 3));
  const seconds = isUtc || zone.isUtc ? local : localToUtc(local);
  if (fractionBytes === 0) return scale === 0 ? seconds : seconds * 1000;
  const decimals = load<u32>(at, ISO_SECOND_BYTES) ^ (0x30303000 | POINT);
  if (((decimals + 0x7676767f) | decimals) & 0x80808080) return NOT_PLAIN_ISO;
  return seconds * 1000 + ((decimals >> 8) & 15) * 100 + ((decimals >> 16) & 15) * 10 + (decimals >> 24);
}
