import { Arena } from "../memory/arena";

/** A window of the i64 limbs of a sum, which widens to take in whatever is added. */
@unmanaged
export class Limbs {
  limbs: usize;
  /** The place of the first limb. */
  protected low: i32;
  protected count: i32;

  @inline clear(): void {
    this.limbs = 0;
    this.low = this.count = 0;
  }

  protected addLimbs(source: usize, low: i32, count: i32, factor: i64, arena: Arena): void {
    if (count === 0) return;
    const target = this.limbsFrom(low, count, arena);
    for (let place = 0; place < count; place++) addToLimb(target, place, limbAt(source, place) * factor);
  }

  @inline protected limbsFrom(low: i32, count: i32, arena: Arena): usize {
    if (low < this.low || low + count > this.low + this.count) this.widen(low, low + count, arena);
    return this.limbs + ((low - this.low) << 3);
  }

  /** Writes the sum's magnitude as `count` limbs below `base`, and returns whether the sum is negative. */
  @inline protected carryInto(target: usize, count: i32, base: i64): bool {
    let sign: i64 = -1;
    let carry: i64;
    do {
      sign = -sign;
      carry = 0;
      for (let place = 0; place < count; place++) {
        const total = (place < this.count ? limbAt(this.limbs, place) * sign : 0) + carry;
        carry = total / base;
        if (total < carry * base) carry--;
        setLimb(target, place, total - carry * base);
      }
    } while (carry !== 0);
    return sign < 0;
  }

  private widen(low: i32, high: i32, arena: Arena): void {
    if (this.count > 0) {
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

export function limbAt(limbs: usize, place: i32): i64 {
  return load<i64>(limbs + (place << 3));
}

export function setLimb(limbs: usize, place: i32, value: i64): void {
  store<i64>(limbs + (place << 3), value);
}

export function addToLimb(limbs: usize, place: i32, amount: i64): void {
  setLimb(limbs, place, limbAt(limbs, place) + amount);
}
