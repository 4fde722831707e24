import { Arena } from "../memory/arena";
import { ZERO } from "../memory/ascii";
import { MAX_DIGITS, Numeral, powerOfTen, storeDigits } from "./numeral";

const LIMB_DIGITS = 9;
const LIMB: i64 = 1_000_000_000;
// Room above the top limb for the carries of 2^63 additions.
const CARRY_LIMBS = 3;
const MAX_LIMBS = MAX_DIGITS / LIMB_DIGITS + 2 * CARRY_LIMBS + 2;
// Added to a digit's place before dividing, so that the division rounds down.
const PLACE_BIAS = LIMB_DIGITS << 16;

/** A number being added, as limbs from `termLow` up. */
const term = heap.alloc(MAX_LIMBS << 3);
const product = heap.alloc(MAX_LIMBS << 3);
let termLow = 0;
let termCount = 0;

/**
 * An exact sum of any size, in base 10^9: limb n counts 10^(9n). Limbs are i64 and carry only when the sum is read, which
 * leaves room for nine billion additions.
 */
@unmanaged
export class WideSum {
  private limbs: usize;
  private low: i32;
  private count: i32;

  @inline clear(): void {
    this.limbs = 0;
    this.low = this.count = 0;
  }

  @inline get isEmpty(): bool {
    return this.count === 0;
  }

  /** `factor` is at most 10^9. */
  add(number: Numeral, factor: i64, arena: Arena): void {
    splitIntoLimbs(number);
    this.addLimbs(term, termLow, termCount, number.negative ? -factor : factor, arena);
  }

  addSquare(number: Numeral, arena: Arena): void {
    splitIntoLimbs(number);
    memory.fill(product, 0, termCount << 4);
    for (let row = 0; row < termCount; row++) {
      let carry: i64 = 0;
      for (let place = 0; place < termCount; place++) {
        const total = limbAt(product, row + place) + limbAt(term, row) * limbAt(term, place) + carry;
        carry = total / LIMB;
        setLimb(product, row + place, total - carry * LIMB);
      }
      setLimb(product, row + termCount, carry);
    }
    this.addLimbs(product, termLow << 1, termCount << 1, 1, arena);
  }

  /** Adds `value` divided by ten to the `scale`. */
  addScaled(value: i64, scale: i32, arena: Arena): void {
    if (value === 0) return;
    const lastPlace = PLACE_BIAS - scale;
    const padding = lastPlace % LIMB_DIGITS;
    const low = lastPlace / LIMB_DIGITS - PLACE_BIAS / LIMB_DIGITS;
    const divisor = powerOfTen(LIMB_DIGITS - padding);
    const upper = value / divisor;
    const top = upper / LIMB;
    const target = this.limbsFrom(low, 3, arena);
    setLimb(target, 0, limbAt(target, 0) + (value - upper * divisor) * powerOfTen(padding));
    setLimb(target, 1, limbAt(target, 1) + upper - top * LIMB);
    setLimb(target, 2, limbAt(target, 2) + top);
  }

  toNumeral(out: Numeral): void {
    const count = this.count + CARRY_LIMBS;
    out.negative = !this.carryInto(term, count, 1);
    if (out.negative) this.carryInto(term, count, -1);
    let digitCount = 0;
    for (let place = count - 1; place >= 0; place--) {
      const limb = limbAt(term, place);
      if (limb === 0 && digitCount === 0) continue;
      // A leading 1 keeps a later limb's zeros, and lands on the digit before, which is then put back.
      const at = out.digits + max(digitCount - 1, 0);
      const before = load<u8>(at);
      if (digitCount === 0) {
        digitCount = storeDigits(at, limb);
      } else {
        digitCount += storeDigits(at, limb + LIMB) - 1;
        store<u8>(at, before);
      }
    }
    out.point = digitCount + this.low * LIMB_DIGITS;
    out.setCount(digitCount);
  }

  /** Writes the sum times `sign` as proper limbs. Returns false when that is negative. */
  private carryInto(target: usize, count: i32, sign: i64): bool {
    let carry: i64 = 0;
    for (let place = 0; place < count; place++) {
      const total = (place < this.count ? limbAt(this.limbs, place) * sign : 0) + carry;
      carry = total / LIMB;
      if (total < carry * LIMB) carry--;
      setLimb(target, place, total - carry * LIMB);
    }
    return carry === 0;
  }

  private addLimbs(source: usize, low: i32, count: i32, factor: i64, arena: Arena): void {
    if (count === 0) return;
    const target = this.limbsFrom(low, count, arena);
    for (let place = 0; place < count; place++) {
      setLimb(target, place, limbAt(target, place) + limbAt(source, place) * factor);
    }
  }

  @inline private limbsFrom(low: i32, count: i32, arena: Arena): usize {
    if (low < this.low || low + count > this.low + this.count) this.widen(low, low + count, arena);
    return this.limbs + ((low - this.low) << 3);
  }

  private widen(low: i32, high: i32, arena: Arena): void {
    if (!this.isEmpty) {
      low = min(low, this.low);
      high = max(high, this.low + this.count);
    }
    const limbs = arena.allocate((high - low) << 3);
    for (let place = 0; place < high - low; place++) {
      const old = place + low - this.low;
      setLimb(limbs, place, <u32>old < <u32>this.count ? limbAt(this.limbs, old) : 0);
    }
    this.limbs = limbs;
    this.low = low;
    this.count = high - low;
  }
}

export function newWideSum(): WideSum {
  const sum = changetype<WideSum>(heap.alloc(offsetof<WideSum>()));
  sum.clear();
  return sum;
}

function splitIntoLimbs(number: Numeral): void {
  const lastPlace = number.point - number.count + PLACE_BIAS;
  const digits = number.digits;
  let padding = lastPlace % LIMB_DIGITS;
  let count = 0;
  for (let end = number.count; end > 0; padding = 0) {
    const start = max(end - LIMB_DIGITS + padding, 0);
    let limb = 0;
    for (let index = start; index < end; index++) limb = limb * 10 + (<i32>load<u8>(digits + index) - ZERO);
    setLimb(term, count++, <i64>limb * powerOfTen(padding));
    end = start;
  }
  termLow = lastPlace / LIMB_DIGITS - PLACE_BIAS / LIMB_DIGITS;
  termCount = count;
}

function limbAt(limbs: usize, place: i32): i64 {
  return load<i64>(limbs + (place << 3));
}

function setLimb(limbs: usize, place: i32, value: i64): void {
  store<i64>(limbs + (place << 3), value);
}
