import { Arena } from "../memory/arena";
import { ZERO } from "../memory/ascii";
import { addToLimb, Limbs, limbAt, setLimb } from "./limbs";
import { MAX_DIGITS, Numeral, powerOfTen, storeDigits } from "./numeral";

const LIMB_DIGITS = 9;
const LIMB: i64 = 1_000_000_000;
// Room above the top limb for the carries of 2^63 additions.
const CARRY_LIMBS = 3;
const MAX_LIMBS = MAX_DIGITS / LIMB_DIGITS + 2 * CARRY_LIMBS + 8;
// Added to a digit's place before dividing, so that the division rounds down.
const PLACE_BIAS = LIMB_DIGITS << 16;

/** A number being added, as limbs from `termLow` up. */
const term = heap.alloc(MAX_LIMBS << 3);
const factor = heap.alloc(MAX_LIMBS << 3);
const product = heap.alloc(MAX_LIMBS << 3);
let termLow = 0;
let termCount = 0;

/**
 * An exact sum of any size, in base 10^9: limb n counts 10^(9n). Limbs are i64 and carry only when the sum is read, which
 * leaves room for two billion additions.
 */
@unmanaged
export class BigSum extends Limbs {
  /** Adds the number `times` over, which is at most 10^9. */
  add(number: Numeral, times: i64, arena: Arena): void {
    splitIntoLimbs(number);
    this.addLimbs(term, termLow, termCount, number.negative ? -times : times, arena);
  }

  addProduct(one: Numeral, other: Numeral, arena: Arena): void {
    splitIntoLimbs(other);
    const factorLow = termLow;
    const factorCount = termCount;
    for (let place = 0; place < factorCount; place++) setLimb(factor, place, limbAt(term, place));
    if (one !== other) splitIntoLimbs(one);
    for (let place = 0; place < termCount; place++) setLimb(product, place, 0);
    for (let row = 0; row < factorCount; row++) {
      let carry: i64 = 0;
      for (let place = 0; place < termCount; place++) {
        const total = limbAt(product, row + place) + limbAt(factor, row) * limbAt(term, place) + carry;
        carry = total / LIMB;
        setLimb(product, row + place, total - carry * LIMB);
      }
      setLimb(product, row + termCount, carry);
    }
    this.addLimbs(product, termLow + factorLow, termCount + factorCount, one.sign * other.sign, arena);
  }

  /** Adds `value` divided by ten to the `scale`, and the square of that to `squares`. */
  addScaled(value: i64, scale: i32, arena: Arena, squares: BigSum | null = null): void {
    if (value === 0) return;
    const lastPlace = PLACE_BIAS - scale;
    const low = lastPlace / LIMB_DIGITS - PLACE_BIAS / LIMB_DIGITS;
    const padding = powerOfTen(lastPlace % LIMB_DIGITS);
    const upper = carryOf(value);
    const paddedLower = (value - upper * LIMB) * padding;
    const carry = carryOf(paddedLower);
    const first = paddedLower - carry * LIMB;
    const third = carryOf(upper * padding);
    const second = upper * padding - third * LIMB + carry;
    let target = this.limbsFrom(low, 3, arena);
    addToLimb(target, 0, first);
    addToLimb(target, 1, second);
    addToLimb(target, 2, third);
    if (!squares) return;
    target = squares.limbsFrom(low * 2, 6, arena);
    let carried = inline.always(addAndCarry(target, 0, first * first, 0));
    carried = inline.always(addAndCarry(target, 1, 2 * first * second, carried));
    carried = inline.always(addAndCarry(target, 2, 2 * first * third + second * second, carried));
    carried = inline.always(addAndCarry(target, 3, 2 * second * third, carried));
    addToLimb(target, 5, inline.always(addAndCarry(target, 4, third * third, carried)));
  }

  toNumeral(out: Numeral): void {
    const count = this.count + CARRY_LIMBS;
    out.negative = this.carryInto(term, count, LIMB);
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
}

/** May be off by one, which limbs that carry only when read can bear. A division would take several times as long. */
function carryOf(amount: i64): i64 {
  return <i64>(<f64>amount * 1e-9);
}

function addAndCarry(limbs: usize, place: i32, amount: i64, carried: i64): i64 {
  const carry = carryOf(amount);
  addToLimb(limbs, place, amount - carry * LIMB + carried);
  return carry;
}

export function newBigSum(): BigSum {
  const sum = changetype<BigSum>(heap.alloc(offsetof<BigSum>()));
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
