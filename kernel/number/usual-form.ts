// Most columns write every number with the same count of decimals. With the place of the mark known, two numbers of up
// to eight digits, or four of up to four, convert at once in the lanes of a vector, without a branch.
import { MINUS, ZERO } from "../memory/ascii";
import { spanEnd } from "../vector/span";

/** Written in place of a value that has another form. */
export const UNUSUAL: i64 = i64.MIN_VALUE + 2;
/** A minus sign takes the room of a digit. */
export const USUAL_DIGITS = 8;
const SHORT_DIGITS = 4;
/** After a batch with a number that is not short, this many are read without trying. */
const BATCHES_BETWEEN_TRIES = 64;
const NOWHERE: u8 = 0xff;

/** The vectors that describe a form. Being loaded from memory keeps them in registers, where V8 would rebuild constants. */
@unmanaged
class Lanes {
  /** Swizzles from the two vectors that end in the fields to their digits, and to their marks. */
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

  /** A lane has `width` bytes, one for each digit. */
  describe(width: i32, decimals: i32, decimalMark: u8): void {
    const markLength = i32(decimals > 0);
    for (let byte = 0; byte < 16; byte++) {
      const at = changetype<usize>(this) + byte;
      const isLow = byte < 8;
      const lane = byte / width;
      const place = width - 1 - (byte % width);
      const distance = place + 1 + (place >= decimals ? markLength : 0);
      const fieldEnd = width === SHORT_DIGITS && lane % 2 === 0 ? 8 : 16;
      const markAt = markLength ? fieldEnd - 1 - decimals : NOWHERE;
      store<u8>(at, isLow ? fieldEnd - distance : NOWHERE, offsetof<Lanes>("lowDigits"));
      store<u8>(at, isLow ? NOWHERE : fieldEnd - distance, offsetof<Lanes>("highDigits"));
      store<u8>(at, isLow ? markAt : NOWHERE, offsetof<Lanes>("lowMark"));
      store<u8>(at, isLow ? NOWHERE : markAt, offsetof<Lanes>("highMark"));
      store<u8>(at, distance + 1, offsetof<Lanes>("sizeAtDigit"));
      // A sign needs a digit after it.
      store<u8>(at, place === 0 ? NOWHERE : distance + 1, offsetof<Lanes>("sizeAtSign"));
      store<u8>(at, lane * (width === SHORT_DIGITS ? 4 : 12), offsetof<Lanes>("spreadSize"));
    }
    this.mark = i8x16.splat(markLength ? decimalMark : 0);
    this.leastSize = i32x4.splat(decimals + 2);
    const range = width + markLength - decimals - 1;
    this.sizeRange = width === SHORT_DIGITS ? i32x4.splat(range) : i32x4(range, -1, -1, range);
    this.minus = i8x16.splat(MINUS);
    this.zero = i8x16.splat(ZERO);
    this.nine = i8x16.splat(9);
    this.tens = i16x8.splat(10 * 256 + 1);
    this.hundreds = i32x4.splat(65536 + 100);
    this.myriads = i64x2.splat(((<i64>1) << 32) | 10_000);
    this.unusual = i64x2.splat(UNUSUAL);
  }

  /** Fills `values` up to `end`, and returns whether every row had the form. Only long lanes mark those that had not. */
  convert(spans: usize, stride: usize, values: usize, end: usize, isShort: bool): bool {
    const lowDigits = this.lowDigits;
    const highDigits = this.highDigits;
    const lowMark = this.lowMark;
    const highMark = this.highMark;
    const mark = this.mark;
    const sizeAtDigit = this.sizeAtDigit;
    const sizeAtSign = this.sizeAtSign;
    const spreadSize = this.spreadSize;
    const leastSize = this.leastSize;
    const sizeRange = this.sizeRange;
    const minus = this.minus;
    const zero = this.zero;
    const nine = this.nine;
    const tens = this.tens;
    const hundreds = this.hundreds;
    const myriads = this.myriads;
    const unusual = this.unusual;
    const none = v128.xor(zero, this.zero);
    let anyWrong = none;
    for (; values < end; values += isShort ? 32 : 16, spans += stride << (isShort ? 2 : 1)) {
      const first = load<u64>(spans);
      const second = load<u64>(spans + stride);
      let sizes = i64x2.splat(inline.always(sizesOf(first, second)));
      let low: v128;
      let high: v128;
      if (isShort) {
        const third = load<u64>(spans + (stride << 1));
        const fourth = load<u64>(spans + (stride << 1) + stride);
        sizes = i64x2.replace_lane(sizes, 1, inline.always(sizesOf(third, fourth)));
        low = inline.always(lastWordsOf(first, second));
        high = inline.always(lastWordsOf(third, fourth));
      } else {
        low = v128.load(spanEnd(first) - 16);
        high = v128.load(spanEnd(second) - 16);
      }
      const size = i8x16.swizzle(sizes, spreadSize);
      const text = v128.or(i8x16.swizzle(low, lowDigits), i8x16.swizzle(high, highDigits));
      const sign = v128.and(i8x16.eq(size, sizeAtSign), i8x16.eq(text, minus));
      const digits = v128.andnot(v128.and(i8x16.sub(text, zero), i8x16.ge_u(size, sizeAtDigit)), sign);

      const wrongMark = v128.xor(v128.or(i8x16.swizzle(low, lowMark), i8x16.swizzle(high, highMark)), mark);
      const wrongSize = i32x4.gt_u(i32x4.sub(sizes, leastSize), sizeRange);
      const wrong = v128.or(v128.or(wrongMark, wrongSize), i8x16.gt_u(digits, nine));
      anyWrong = v128.or(anyWrong, wrong);

      const pairs = i16x8.shr_u(i16x8.mul(digits, tens), 8);
      const fours = i32x4.extadd_pairwise_i16x8_u(i16x8.mul(pairs, hundreds));
      if (isShort) {
        const isPositive = i32x4.eq(sign, none);
        const signed = i32x4.sub(isPositive, v128.xor(fours, isPositive));
        v128.store(values, i64x2.extend_low_i32x4_s(signed));
        v128.store(values, i64x2.extend_high_i32x4_s(signed), 16);
      } else {
        const halves = i32x4.mul(fours, myriads);
        const magnitudes = i64x2.shr_u(i64x2.add(halves, i64x2.shl(halves, 32)), 32);
        const isPositive = i64x2.eq(sign, none);
        const signed = i64x2.sub(isPositive, v128.xor(magnitudes, isPositive));
        v128.store(values, v128.bitselect(signed, unusual, i64x2.eq(wrong, none)));
      }
    }
    return !v128.any_true(anyWrong);
  }
}

export class UsualForm {
  private readonly long: Lanes = changetype<Lanes>(heap.alloc(offsetof<Lanes>()));
  private readonly short: Lanes = changetype<Lanes>(heap.alloc(offsetof<Lanes>()));
  private batchesUntilShort: i32 = 0;
  private decimals: i32 = -1;
  private decimalMark: u8 = 0;

  /** `decimals` is below USUAL_DIGITS. */
  set(decimals: i32, decimalMark: u8): void {
    if (decimals === this.decimals && decimalMark === this.decimalMark) return;
    this.decimals = decimals;
    this.decimalMark = decimalMark;
    this.long.describe(USUAL_DIGITS, decimals, decimalMark);
    if (decimals < SHORT_DIGITS) this.short.describe(SHORT_DIGITS, decimals, decimalMark);
  }

  /** Writes the digits of an even count of rows to `values` as integers. Returns whether any row was UNUSUAL. */
  read(spans: usize, stride: usize, rowCount: u32, values: usize): bool {
    let shortCount: u32 = 0;
    if (this.batchesUntilShort > 0) {
      this.batchesUntilShort--;
    } else if (this.decimals < SHORT_DIGITS) {
      if (this.readShort(spans, stride, values, values + ((rowCount & ~3) << 3))) shortCount = rowCount & ~3;
      else this.batchesUntilShort = BATCHES_BETWEEN_TRIES;
    }
    return !this.readLong(spans + shortCount * stride, stride, values + (shortCount << 3), values + (rowCount << 3));
  }

  private readShort(spans: usize, stride: usize, values: usize, end: usize): bool {
    const lanes = this.short;
    return inline.always(lanes.convert(spans, stride, values, end, true));
  }

  private readLong(spans: usize, stride: usize, values: usize, end: usize): bool {
    const lanes = this.long;
    return inline.always(lanes.convert(spans, stride, values, end, false));
  }
}

function sizesOf(one: u64, other: u64): u64 {
  return <u64>(<u32>(one >> 32) - <u32>one) | ((<u64>(<u32>(other >> 32) - <u32>other)) << 32);
}

function lastWordsOf(one: u64, other: u64): v128 {
  return v128.load64_lane(spanEnd(other) - 8, v128.load64_zero(spanEnd(one) - 8), 1);
}
