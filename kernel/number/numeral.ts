import { ByteList } from "../memory/byte-list";
import { MINUS, POINT, SLACK, ZERO } from "../memory/bytes";

/** The most digits that a number in the input may have on either side of its point. */
export const MAX_PLACES = 2000;
/** Squares have twice the places, and sums a few more. */
export const MAX_DIGITS = 4 * MAX_PLACES + 64;
/** The most digits of a scaled integer. */
export const SCALED_DIGITS = 18;
export const UNFIT: i64 = i64.MIN_VALUE;

const POWERS_OF_TEN = memory.data((SCALED_DIGITS + 1) << 3, 8);
for (let exponent = 0, power: i64 = 1; exponent <= SCALED_DIGITS; exponent++, power *= 10) {
  store<i64>(POWERS_OF_TEN + (exponent << 3), power);
}

export function powerOfTen(exponent: i32): i64 {
  return load<i64>(POWERS_OF_TEN + (exponent << 3));
}

/** For values from 1 up to 10^18, exclusive. */
export function countDigits(value: u64): i32 {
  const estimate = <i32>(((64 - clz(value)) * 1233) >> 12);
  return estimate + i32(value >= <u64>powerOfTen(estimate));
}

/** Any decimal number, exactly: 0.DIGITS times ten to the `point`. Each value has one form, and zero has no digits. */
export class Numeral {
  negative: bool = false;
  point: i32 = 0;
  count: i32 = 0;
  /** ASCII digits, with no zero first or last. */
  readonly digits: usize = heap.alloc(MAX_DIGITS + SLACK);

  /** The digit at an index, which is 0 outside the digits. */
  @inline digitAt(index: i32): i32 {
    return <u32>index < <u32>this.count ? <i32>load<u8>(this.digits + index) - ZERO : 0;
  }

  get decimals(): i32 {
    return max(this.count - this.point, 0);
  }

  /** Call after writing the digits. */
  @inline dropTrailingZeros(): void {
    let count = this.count;
    while (count > 0 && load<u8>(this.digits + count - 1) === ZERO) count--;
    this.count = count;
    if (count === 0) {
      this.negative = false;
      this.point = 0;
    }
  }

  /** Becomes `value` divided by ten to the `scale`. */
  setScaled(value: i64, scale: i32): void {
    let magnitude = <u64>abs(value);
    const count = magnitude >= <u64>powerOfTen(SCALED_DIGITS) ? SCALED_DIGITS + 1 : countDigits(magnitude | 1);
    const digits = this.digits;
    for (let index = count - 1; index >= 0; index--) {
      const rest = tenthOf(magnitude);
      store<u8>(digits + index, ZERO + <u8>(magnitude - rest * 10));
      magnitude = rest;
    }
    this.negative = value < 0;
    this.point = count - scale;
    this.count = count;
    this.dropTrailingZeros();
  }

  /** The first `count` digits as an integer. */
  leadingDigits(count: i32): i64 {
    let value: i64 = 0;
    for (let index = 0; index < count; index++) value = value * 10 + this.digitAt(index);
    return value;
  }

  /** This times ten to the `scale`, rounded down; UNFIT when that has too many digits. */
  toScaled(scale: i32): i64 {
    if (this.count === 0) return 0;
    const count = this.point + scale;
    if (count > SCALED_DIGITS) return UNFIT;
    const magnitude = this.leadingDigits(count);
    return this.negative ? -magnitude - i64(this.count > count) : magnitude;
  }

  /** Plain digits, with no exponent. */
  print(out: ByteList): void {
    const count = this.count;
    const point = this.point;
    if (this.negative) out.push<u8>(MINUS);
    if (point <= 0) out.push<u8>(ZERO);
    else out.pushBytes(this.digits, min(point, count));
    if (point >= count) {
      out.pushRepeated(ZERO, point - count);
      return;
    }
    out.push<u8>(POINT);
    out.pushRepeated(ZERO, -point);
    out.pushBytes(this.digits + max(point, 0), count - max(point, 0));
  }
}

// V8 turns only a 32-bit division by a constant into a multiplication.
function tenthOf(value: u64): u64 {
  return value >> 32 ? value / 10 : <u64>(<u32>value / 10);
}

/** Scratch for whoever has just read a number. */
export const numeral = new Numeral();
