import { Arena } from "../memory/arena";
import { ByteList } from "../memory/byte-list";
import { addToLimb, Limbs, limbAt } from "./limbs";

const LIMB_BITS = 30;
const LIMB: i64 = 1 << 30;
const CARRY_LIMBS = 2;
/** Limb 0 counts the least double there is. */
const LEAST_EXPONENT = -1074;
const carried = heap.alloc((2100 / LIMB_BITS + 3 + 2 * CARRY_LIMBS) << 3);

/** An exact sum of doubles, in base 2^30. Limbs carry only when it is read, which leaves room for 2^33 additions. */
@unmanaged
export class BinarySum extends Limbs {
  @inline add(bits: i64, arena: Arena): void {
    const biased = <u32>(bits >>> 52) & 0x7ff;
    const mantissa = (bits & 0xf_ffff_ffff_ffff) | (i64(biased > 0) << 52);
    if (mantissa === 0) return;
    const place = biased - u32(biased > 0);
    const shift = <i64>(place % LIMB_BITS);
    const sign = (bits >> 63) | 1;
    const upper = mantissa >> (LIMB_BITS - shift);
    const target = this.limbsFrom(place / LIMB_BITS, 3, arena);
    addToLimb(target, 0, ((mantissa << shift) & (LIMB - 1)) * sign);
    addToLimb(target, 1, (upper & (LIMB - 1)) * sign);
    addToLimb(target, 2, (upper >> LIMB_BITS) * sign);
  }

  /** The place of the first limb, their count, negative if the sum is, and the limbs. */
  save(out: ByteList): void {
    const count = this.count + CARRY_LIMBS;
    const isNegative = this.carryInto(carried, count, LIMB);
    const used = usedLimbs(count);
    out.push<i32>(this.low);
    out.push<i32>(isNegative ? -used : used);
    out.pushBytes(carried, used << 3);
  }

  /** Returns the end of what `save` wrote. */
  addSaved(saved: usize, arena: Arena): usize {
    const count = load<i32>(saved, 4);
    this.addLimbs(saved + 8, load<i32>(saved), abs(count), count < 0 ? -1 : 1, arena);
    return saved + 8 + (abs(count) << 3);
  }

  /** The nearest double. */
  toDouble(): f64 {
    const count = this.count + CARRY_LIMBS;
    const isNegative = this.carryInto(carried, count, LIMB);
    // The leading 63 bits, and a last one for all that follow, convert with one correct rounding.
    let leading: u64 = 0;
    let exponent = (this.low + usedLimbs(count)) * LIMB_BITS + LEAST_EXPONENT;
    for (let place = usedLimbs(count) - 1; place >= 0; place--) {
      const limb = <u64>limbAt(carried, place);
      const taken = min<u64>(clz(leading) - 1, LIMB_BITS);
      const left = LIMB_BITS - taken;
      leading = (leading << taken) | (limb >> left) | u64((limb & (((<u64>1) << left) - 1)) !== 0);
      exponent -= <i32>taken;
    }
    return NativeMath.scalbn(isNegative ? -(<f64>leading) : <f64>leading, exponent);
  }
}

function usedLimbs(count: i32): i32 {
  while (count > 0 && limbAt(carried, count - 1) === 0) count--;
  return count;
}
