import { MAX_PLACES } from "../abi";
import { MINUS, POINT, ZERO } from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { copyBytes, trailingZeros } from "../memory/bytes";
import { SLACK } from "../memory/layout";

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
  assert(<u32>exponent <= <u32>SCALED_DIGITS);
  return load<i64>(POWERS_OF_TEN + (exponent << 3));
}

/** For values from 1 up to 2^63, exclusive. */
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

  get decimals(): i32 {
    return max(this.count - this.point, 0);
  }

  get sign(): i32 {
    return this.negative ? -1 : i32(this.count > 0);
  }

  get isTooLarge(): bool {
    return max(this.point, this.count - this.point) > MAX_PLACES;
  }

  /** Call after writing the digits. */
  @inline dropTrailingZeros(): void {
    this.setCount(this.count);
  }

  /** Takes `count` digits that have just been written, less the zeros at their end. */
  @inline setCount(count: i32): void {
    const digits = this.digits;
    while (count > 0 && load<u8>(digits + count - 1) === ZERO) count--;
    this.count = count;
    if (count === 0) {
      this.negative = false;
      this.point = 0;
    }
  }

  /** Becomes `value` divided by ten to the `scale`. */
  setScaled(value: i64, scale: i32): void {
    const count = storeDigits(this.digits, <u64>abs(value));
    this.negative = value < 0;
    this.point = count - scale;
    this.setCount(count);
  }

  /** The first `count` digits as an integer, with zeros for any that it lacks. `count` is at most SCALED_DIGITS. */
  leadingDigits(count: i32): i64 {
    const digits = this.digits;
    const present = min(count, this.count);
    let value: i64 = 0;
    for (let done = 0, step = ((present - 1) & 7) + 1; done < present; done += step, step = 8) {
      value = value * 100_000_000 + inline.always(readEightDigits(load<u64>(digits + done) << (64 - (step << 3))));
    }
    return count > 0 ? value * powerOfTen(count - present) : 0;
  }

  /** This times ten to the `scale`, rounded down; UNFIT when that has too many digits. */
  toScaled(scale: i32): i64 {
    if (this.count === 0) return 0;
    const count = this.point + scale;
    if (count > SCALED_DIGITS) return UNFIT;
    const magnitude = this.leadingDigits(count);
    return this.negative ? -magnitude - i64(this.count > count) : magnitude;
  }

  /** At least as many as `printAt` writes. */
  @inline get printedBytes(): usize {
    return this.count + abs(this.point) + 3;
  }

  print(out: ByteList): void {
    const end = this.printAt(out.reserve(this.printedBytes));
    out.end = end;
  }

  /** Plain digits, with no exponent. Returns their end. */
  printAt(at: usize): usize {
    const digits = this.digits;
    const count = this.count;
    const point = this.point;
    store<u8>(at, MINUS);
    at += usize(this.negative);
    if (point > 0) {
      copyBytes(at, digits, min(point, count));
      for (let index = count; index < point; index++) store<u8>(at + index, ZERO);
      at += point;
    } else {
      store<u8>(at++, ZERO);
    }
    if (point < count) {
      store<u8>(at++, POINT);
      for (let index = point; index < 0; index++) store<u8>(at++, ZERO);
      copyBytes(at, digits + max(point, 0), count - max(point, 0));
      at += count - max(point, 0);
    }
    return at;
  }
}

/** Eight ASCII digits, of which the first may be zero bytes. */
export function readEightDigits(text: u64): i64 {
  const pairs = (((text & 0x0f0f0f0f0f0f0f0f) * (10 * 256 + 1)) >> 8) & 0x00ff00ff00ff00ff;
  return <i64>joinFours(((pairs * (100 * 65536 + 1)) >> 16) & 0x0000ffff0000ffff);
}

/** Joins two four-digit numbers, the more significant in the low half. */
export function joinFours(fours: u64): u64 {
  return (fours * (((<u64>10_000) << 32) + 1)) >> 32;
}

/** Writes an integer's digits, eight at a time, and returns how many there are. */
export function storeDigits(target: usize, value: u64): i32 {
  const upper = value / 100_000_000;
  const text = inline.always(eightDigitsOf(value - upper * 100_000_000));
  if (upper !== 0) {
    const count = storeDigits(target, upper);
    store<u64>(target + count, text | 0x3030303030303030);
    return count + 8;
  }
  const zeroBits = inline.always(trailingZeros(text | ((<u64>1) << 56))) & 56;
  store<u64>(target, (text >> zeroBits) | 0x3030303030303030);
  return 8 - <i32>(zeroBits >> 3);
}

/** Splits a value below 10^8 into fours, pairs and digits, dividing all lanes at once by multiplying. */
export function eightDigitsOf(value: u64): u64 {
  const upperFour = (value * 109_951_163) >> 40;
  const fours = upperFour | ((value - upperFour * 10_000) << 32);
  const upperPairs = ((fours * 10_486) >> 20) & 0x0000007f0000007f;
  const pairs = upperPairs | ((fours - upperPairs * 100) << 16);
  const tens = ((pairs * 103) >> 10) & 0x000f000f000f000f;
  return tens | ((pairs - tens * 10) << 8);
}

/** Scratch for whoever has just read a number. */
export const numeral = new Numeral();
/** Scratch for a second operand. */
export const otherNumeral = new Numeral();
