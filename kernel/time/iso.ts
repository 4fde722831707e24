// `2026-03-01T12:00:00` is by far the commonest way to start a time. Up to its minute, it fills one vector.
import { COLON, LETTER_T, lowerCase, POINT, SPACE, ZERO } from "../memory/ascii";
import { firstDayOfMonth, localToUtc, SECONDS_PER_DAY } from "./calendar";

export const ISO_MINUTE_BYTES: usize = 16;
export const ISO_SECOND_BYTES: usize = 19;
export const NOT_PLAIN_ISO: i64 = i64.MIN_VALUE;

// V8 would build a constant vector anew for each time, which takes longer than loading it.
const DIGIT_PLACES = memory.data<u8>([0, 1, 2, 3, 5, 6, 8, 9, 11, 12, 14, 15, 0, 0, 0, 0], 16);
const TENS = memory.data<u16>([2561, 2561, 2561, 2561, 2561, 2561, 0, 0], 16);
const LEAST_FIELDS = memory.data<u16>([0, 0, 1, 1, 0, 0, 0, 0], 16);
const FIELD_RANGES = memory.data<u16>([99, 99, 11, 30, 23, 59, 0, 0], 16);
/** Pairs of fields times these add up to the months of the years, the day, and the seconds of the day. */
const FIELD_WEIGHTS = memory.data<i16>([1200, 12, 0, 1, 3600, 60, 0, 0], 16);

/** The century, the year within it, the month, day, hour and minute, in 16 bits each; or all ones for other text. */
export function isoFields(at: usize): v128 {
  const between = load<u8>(at, 10);
  const hasMarks = (load<u64>(at) & 0xff0000ff00000000) === 0x2d00002d00000000 && load<u8>(at, 13) === COLON;
  const digits = i8x16.sub(i8x16.swizzle(v128.load(at), v128.load(DIGIT_PLACES)), i8x16.splat(ZERO));
  const isIso =
    hasMarks &&
    (between === SPACE || lowerCase(between) === LETTER_T) &&
    !v128.any_true(i8x16.gt_u(digits, i8x16.splat(9)));
  return isIso ? i16x8.shr_u(i16x8.mul(digits, v128.load(TENS)), 8) : i8x16.splat(-1);
}

/** The two digits after the minute's colon, or -1. */
export function isoSecond(at: usize): i32 {
  const values = (load<u32>(at, ISO_MINUTE_BYTES) ^ (0x303000 | COLON)) & 0xffffff;
  return ((values + 0x76767f) | values) & 0x808080 ? -1 : ((values >> 8) & 15) * 10 + (values >> 16);
}

/** The seconds since 1970 at which the minute starts. It leaves all that is unusual to `parseTime`. */
export function parseIsoMinute(at: usize, isUtc: bool): i64 {
  const fields = inline.always(isoFields(at));
  if (v128.any_true(i16x8.gt_u(i16x8.sub(fields, v128.load(LEAST_FIELDS)), v128.load(FIELD_RANGES))))
    return NOT_PLAIN_ISO;
  const sums = i32x4.dot_i16x8_s(fields, v128.load(FIELD_WEIGHTS));
  const month = i32x4.extract_lane(sums, 0) + i16x8.extract_lane_u(fields, 2) - 1;
  const dayOfMonth = i32x4.extract_lane(sums, 1);
  const day = inline.always(firstDayOfMonth(month)) + dayOfMonth - 1;
  if (dayOfMonth > 28 && day >= firstDayOfMonth(month + 1)) return NOT_PLAIN_ISO;
  const local = day * SECONDS_PER_DAY + i32x4.extract_lane(sums, 2);
  if (isUtc) return local;
  // Long ago, some zones changed their offsets within a minute.
  const start = localToUtc(local);
  return localToUtc(local + 59) === start + 59 ? start : NOT_PLAIN_ISO;
}

/** The time since the minute's start, for text of `length` bytes less any zone: in seconds, or with a scale of 3 in milliseconds. */
export function parseIsoRest(at: usize, length: usize, scale: i32): i32 {
  const second = inline.always(isoSecond(at));
  if (<u32>second > 59) return -1;
  if (length === ISO_SECOND_BYTES) return scale === 0 ? second : second * 1000;
  const decimals = load<u32>(at, ISO_SECOND_BYTES) ^ (0x30303000 | POINT);
  if (length !== ISO_SECOND_BYTES + 4 || scale === 0 || ((decimals + 0x7676767f) | decimals) & 0x80808080) return -1;
  return second * 1000 + ((decimals >> 8) & 15) * 100 + ((decimals >> 16) & 15) * 10 + (decimals >> 24);
}
