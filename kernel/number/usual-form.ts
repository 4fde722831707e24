// Most columns write every number with the same count of decimals. With the place of the mark known, two numbers of up
// to eight digits convert at once, in the halves of a vector, without a branch.
import { MINUS, ZERO } from "../memory/ascii";
import { Column } from "../records/block";
import { spanEnd } from "../records/span";

/** Written in place of a value that has another form. */
export const UNUSUAL: i64 = i64.MIN_VALUE + 2;
export const USUAL_DIGITS = 8;
const NOWHERE: u8 = 0xff;

/** The vectors that describe a form. Being loaded from memory keeps them in registers, where V8 would rebuild constants. */
@unmanaged
class Vectors {
  /** Swizzles from a field's last 16 bytes to its digits, and to its mark, in the low half or the high. */
  lowDigits: v128;
  highDigits: v128;
  lowMark: v128;
  highMark: v128;
  mark: v128;
  /** For each digit, one more than its distance from the field's end: the size of a span that starts there. */
  sizeAtDigit: v128;
  sizeAtSign: v128;
  spreadSize: v128;
  leastSize: v128;
  sizeRange: v128;
  minus: v128;
  zero: v128;
  nine: v128;
  tens: v128;
  hundreds: v128;
  myriads: v128;
  unusual: v128;
}

export class UsualForm {
  private readonly vectors: Vectors = changetype<Vectors>(heap.alloc(offsetof<Vectors>()));
  private decimals: i32 = -1;
  private decimalMark: u8 = 0;

  /** `decimals` is below USUAL_DIGITS. */
  set(decimals: i32, decimalMark: u8): void {
    if (decimals === this.decimals && decimalMark === this.decimalMark) return;
    this.decimals = decimals;
    this.decimalMark = decimalMark;
    const markLength = i32(decimals > 0);
    const nowhere = i8x16.splat(NOWHERE);
    let distances: u64 = 0;
    for (let place = 0; place < USUAL_DIGITS; place++) {
      distances = (distances << 8) | <u64>(place + 1 + (place >= decimals ? markLength : 0));
    }
    const digits = i8x16.sub(i8x16.splat(16), i64x2.splat(distances));
    const mark = markLength ? i8x16.splat(<u8>(15 - decimals)) : nowhere;
    const vectors = this.vectors;
    vectors.lowDigits = i64x2.replace_lane(digits, 1, -1);
    vectors.highDigits = i64x2.replace_lane(digits, 0, -1);
    vectors.lowMark = i64x2.replace_lane(mark, 1, -1);
    vectors.highMark = i64x2.replace_lane(mark, 0, -1);
    vectors.mark = i8x16.splat(markLength ? decimalMark : 0);
    vectors.sizeAtDigit = i8x16.add(i64x2.splat(distances), i8x16.splat(1));
    // A sign needs a digit after it.
    vectors.sizeAtSign = v128.or(vectors.sizeAtDigit, i64x2.splat((<i64>NOWHERE) << 56));
    vectors.spreadSize = i64x2(0, 0x0c0c0c0c0c0c0c0c);
    vectors.leastSize = i32x4.splat(decimals + 2);
    const range = USUAL_DIGITS + markLength - decimals - 1;
    vectors.sizeRange = i32x4(range, -1, -1, range);
    vectors.minus = i8x16.splat(MINUS);
    vectors.zero = i8x16.splat(ZERO);
    vectors.nine = i8x16.splat(9);
    vectors.tens = i16x8.splat(10 * 256 + 1);
    vectors.hundreds = i32x4.splat(65536 + 100);
    vectors.myriads = i64x2.splat(((<i64>1) << 32) | 10_000);
    vectors.unusual = i64x2.splat(UNUSUAL);
  }

  /** Writes the digits of an even count of rows to `values` as integers. Returns whether any row was UNUSUAL. */
  read(column: Column, rowCount: u32, values: usize): bool {
    const vectors = this.vectors;
    const lowDigits = vectors.lowDigits;
    const highDigits = vectors.highDigits;
    const lowMark = vectors.lowMark;
    const highMark = vectors.highMark;
    const mark = vectors.mark;
    const sizeAtDigit = vectors.sizeAtDigit;
    const sizeAtSign = vectors.sizeAtSign;
    const spreadSize = vectors.spreadSize;
    const leastSize = vectors.leastSize;
    const sizeRange = vectors.sizeRange;
    const minus = vectors.minus;
    const zero = vectors.zero;
    const nine = vectors.nine;
    const tens = vectors.tens;
    const hundreds = vectors.hundreds;
    const myriads = vectors.myriads;
    const unusual = vectors.unusual;
    const none = v128.xor(zero, vectors.zero);
    const stride = column.stride;
    let allUsual = v128.not(none);
    for (let spans = column.spans, end = values + (rowCount << 3); values < end; values += 16, spans += stride << 1) {
      const lowSpan = load<u64>(spans);
      const highSpan = load<u64>(spans + stride);
      const low = v128.load(spanEnd(lowSpan) - 16);
      const high = v128.load(spanEnd(highSpan) - 16);
      const lowSize = <u32>(lowSpan >> 32) - <u32>lowSpan;
      const highSize = <u32>(highSpan >> 32) - <u32>highSpan;
      const sizes = i64x2.splat(<u64>lowSize | ((<u64>highSize) << 32));
      const size = i8x16.swizzle(sizes, spreadSize);
      const text = v128.or(i8x16.swizzle(low, lowDigits), i8x16.swizzle(high, highDigits));
      const sign = v128.and(i8x16.eq(size, sizeAtSign), i8x16.eq(text, minus));
      const digits = v128.andnot(v128.and(i8x16.sub(text, zero), i8x16.ge_u(size, sizeAtDigit)), sign);

      const wrongMark = v128.xor(v128.or(i8x16.swizzle(low, lowMark), i8x16.swizzle(high, highMark)), mark);
      const wrongSize = i32x4.gt_u(i32x4.sub(sizes, leastSize), sizeRange);
      const isUsual = i64x2.eq(v128.or(v128.or(wrongMark, wrongSize), i8x16.gt_u(digits, nine)), none);

      const pairs = i16x8.shr_u(i16x8.mul(digits, tens), 8);
      const fours = i32x4.mul(i32x4.extadd_pairwise_i16x8_u(i16x8.mul(pairs, hundreds)), myriads);
      const magnitudes = i64x2.shr_u(i64x2.add(fours, i64x2.shl(fours, 32)), 32);
      const isPositive = i64x2.eq(sign, none);
      const signed = i64x2.sub(isPositive, v128.xor(magnitudes, isPositive));
      v128.store(values, v128.bitselect(signed, unusual, isUsual));
      allUsual = v128.and(allUsual, isUsual);
    }
    return !i64x2.all_true(allUsual);
  }
}
