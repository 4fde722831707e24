import { ByteList } from "../memory/byte-list";
import { Numeral, numeral } from "../number/numeral";
import { pack, packScaled } from "../number/packed";
import { WideSum } from "../number/wide-sum";
import { pushNumberKey } from "../order/keys";
import { GREATEST, Group, groupArena, Kept, keepExtreme, LEAST } from "./group";

const key = new ByteList();

/** The part of a group's moments that does not fit scaled integers. Two WideSums follow these fields. */
@unmanaged
export class WideMoments {
  next: WideMoments | null;
  /** The offset of the state that this belongs to. */
  owner: usize;
  least: Kept | null;
  greatest: Kept | null;
  /** Values strictly between these need no key made. */
  leastPacked: i64;
  greatestPacked: i64;

  @inline get sum(): WideSum {
    return changetype<WideSum>(changetype<usize>(this) + offsetof<WideMoments>());
  }

  @inline get squares(): WideSum {
    return changetype<WideSum>(changetype<usize>(this.sum) + offsetof<WideSum>());
  }

  addExtreme(number: Numeral): void {
    const packed = pack(number);
    this.leastPacked = min(this.leastPacked, packed);
    this.greatestPacked = max(this.greatestPacked, packed);
    key.clear();
    pushNumberKey(key, number);
    this.least = keepExtreme(this.least, LEAST, key.start, key.length, key.length);
    this.greatest = keepExtreme(this.greatest, GREATEST, key.start, key.length, key.length);
  }

  addScaledExtreme(value: i64, scale: i32): void {
    const packed = packScaled(value, scale);
    if (packed > this.leastPacked && packed < this.greatestPacked) return;
    numeral.setScaled(value, scale);
    this.addExtreme(numeral);
  }

  /** Adds a 128-bit integer divided by ten to the `scale`, nine digits at a time. */
  addScaledSquares(low: u64, high: u64, scale: i32): void {
    const limb: u64 = 1_000_000_000;
    for (; (low | high) !== 0; scale -= 9) {
      const upper = ((high % limb) << 32) | (low >> 32);
      const lower = ((upper % limb) << 32) | (low & 0xffffffff);
      high /= limb;
      low = ((upper / limb) << 32) | (lower / limb);
      this.squares.addScaled(<i64>(lower % limb), scale, groupArena);
    }
  }
}

export function findWideMoments(group: Group, owner: usize): WideMoments | null {
  let wide = changetype<WideMoments | null>(group.wide);
  while (wide && wide.owner !== owner) wide = wide.next;
  return wide;
}

export function wideMomentsOf(group: Group, owner: usize): WideMoments {
  const found = findWideMoments(group, owner);
  if (found) return found;
  const wide = changetype<WideMoments>(groupArena.allocate(offsetof<WideMoments>() + 2 * offsetof<WideSum>()));
  wide.next = changetype<WideMoments | null>(group.wide);
  wide.owner = owner;
  wide.least = wide.greatest = null;
  wide.leastPacked = i64.MAX_VALUE;
  wide.greatestPacked = i64.MIN_VALUE;
  wide.sum.clear();
  wide.squares.clear();
  group.wide = changetype<usize>(wide);
  return wide;
}
