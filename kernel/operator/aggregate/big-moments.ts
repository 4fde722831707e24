import { ByteList } from "../../memory/byte-list";
import { PREFETCH_SINK } from "../../memory/bytes";
import { BigSum } from "../../number/big-sum";
import { Numeral, numeral } from "../../number/numeral";
import { pack, packScaled } from "../../number/packed";
import { pushNumberKey } from "../../order/keys";
import { GREATEST, Group, groupArena, Kept, keepExtreme, LEAST } from "./group";

const key = new ByteList();

/** The part of a group's moments that does not fit scaled integers. Two BigSums follow these fields. */
@unmanaged
export class BigMoments {
  next: BigMoments | null;
  /** The offset of the state that this belongs to. */
  owner: usize;
  least: Kept | null;
  greatest: Kept | null;
  /** Values strictly between these need no key made. */
  leastPacked: i64;
  greatestPacked: i64;

  @inline get sum(): BigSum {
    return changetype<BigSum>(changetype<usize>(this) + offsetof<BigMoments>());
  }

  @inline get squares(): BigSum {
    return changetype<BigSum>(changetype<usize>(this.sum) + offsetof<BigSum>());
  }

  addExtreme(number: Numeral): void {
    const packed = pack(number);
    this.leastPacked = min(this.leastPacked, packed);
    this.greatestPacked = max(this.greatestPacked, packed);
    key.clear();
    pushNumberKey(key, number);
    this.least = keepExtreme(this.least, LEAST, key.start, key.length);
    this.greatest = keepExtreme(this.greatest, GREATEST, key.start, key.length);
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

/** A loop so short that the cache misses of many rows overlap. A group that has none leads to the zeros at address 0. */
export function prefetchBigMoments(rowGroups: usize, rowCount: u32): void {
  let touched: u32 = 0;
  for (let at = rowGroups, end = at + (rowCount << 2); at < end; at += 4) {
    const big = changetype<BigMoments>(load<Group>(at).big);
    touched |= load<u32>(big.sum.limbs) | load<u32>(big.squares.limbs) | load<u32>(big.squares.limbs, 56);
  }
  store<u32>(PREFETCH_SINK, touched);
}

export function findBigMoments(group: Group, owner: usize): BigMoments | null {
  let big = changetype<BigMoments | null>(group.big);
  while (big && big.owner !== owner) big = big.next;
  return big;
}

export function bigMomentsOf(group: Group, owner: usize): BigMoments {
  const found = inline.always(findBigMoments(group, owner));
  return found ? found : newBigMoments(group, owner);
}

function newBigMoments(group: Group, owner: usize): BigMoments {
  const big = changetype<BigMoments>(groupArena.allocate(offsetof<BigMoments>() + 2 * offsetof<BigSum>()));
  big.next = changetype<BigMoments | null>(group.big);
  big.owner = owner;
  big.least = big.greatest = null;
  big.leastPacked = i64.MAX_VALUE;
  big.greatestPacked = i64.MIN_VALUE;
  big.sum.clear();
  big.squares.clear();
  group.big = changetype<usize>(big);
  return big;
}
