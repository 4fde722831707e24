// Most numbers have at most eight digits, which one word holds. These work on such a word without a loop.
import { MINUS, POINT } from "../memory/ascii";
import { trailingZeros } from "../memory/bytes";
import { eightDigitsOf } from "./numeral";

export const SHORT_BOUND: i64 = 100_000_000;
export const MAX_SHORT_SCALE = 7;
/** All that `printShort` may write. */
export const SHORT_BYTES: usize = 24;

const ZEROS: u64 = 0x3030303030303030;

/** Whether text is a short number as JSON would have it, with no exponent. */
export function isShortNumber(start: usize, end: usize, allowsPoint: bool): bool {
  const first = start + usize(load<u8>(start) === MINUS);
  const length = end - first;
  const text = load<u64>(first) ^ ZEROS;
  const values = text << ((<u64>-length) << 3);
  const marks = ((values + 0x7676767676767676) | values) & 0x8080808080808080;
  const wrongMarks =
    (marks & (marks - u64(allowsPoint))) |
    ((values ^ 0x1e1e1e1e1e1e1e1e) & ((marks << 1) - (marks >> 7))) |
    (marks >> 63);
  const startsWell = u32(<u32>(text & 0xff) - 1 < 9) | u32(<u16>text === 0x1e00) | u32((values | (length ^ 1)) === 0);
  return (u32(wrongMarks === 0) & startsWell & u32(length - 1 < 8)) !== 0;
}

/** Prints as a Numeral would, for a value below SHORT_BOUND either way. Returns the end. */
export function printShort(at: usize, value: i64, scale: i32): usize {
  const digits = inline.always(eightDigitsOf(abs(value)));
  const wholeBits = (<u64>(8 - scale)) << 3;
  const zeroBits = inline.always(trailingZeros(digits | ((<u64>1) << (wholeBits - 8)))) & 56;
  const fraction = (digits >> 8) >> (wholeBits - 8);
  store<u8>(at, MINUS);
  at += usize(value < 0);
  store<u64>(at, (digits >> zeroBits) | ZEROS);
  at += <usize>((wholeBits - zeroBits) >> 3);
  store<u8>(at, POINT);
  store<u64>(at, fraction | ZEROS, 1);
  return at + usize(fraction !== 0) + <usize>((71 - clz(fraction)) >> 3);
}
