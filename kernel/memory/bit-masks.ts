// The scanner works on 64 bytes at a time, with one bit for each byte.

/** Whether the processor gathers a vector's top bits in one instruction, as x86-64 does and arm64 does not. */
export let hasFastBitmask = false;

export function useFastBitmask(isFast: bool): void {
  hasFastBitmask = isFast;
}

const BIT_WEIGHTS = memory.data<u64>([0x8040201008040201, 0x8040201008040201], 16);

export function bitWeights(): v128 {
  return v128.load(BIT_WEIGHTS);
}

/** Turns four vectors of comparison results into 64 bits. */
export function gatherBits(a: v128, b: v128, c: v128, d: v128, weights: v128, useBitmask: bool): u64 {
  if (useBitmask) {
    const low = <u32>(i8x16.bitmask(a) | (i8x16.bitmask(b) << 16));
    const high = <u32>(i8x16.bitmask(c) | (i8x16.bitmask(d) << 16));
    return <u64>low | ((<u64>high) << 32);
  }
  const front = inline.always(joinPairs(v128.and(a, weights), v128.and(b, weights)));
  const back = inline.always(joinPairs(v128.and(c, weights), v128.and(d, weights)));
  const nibbles = inline.always(joinPairs(front, back));
  return i64x2.extract_lane(inline.always(joinPairs(nibbles, nibbles)), 0);
}

function joinPairs(a: v128, b: v128): v128 {
  return v128.or(
    i8x16.shuffle(a, b, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30),
    i8x16.shuffle(a, b, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31),
  );
}

/** Sets each bit that has an odd number of set bits at or below it. */
export function prefixParity(bits: u64): u64 {
  bits ^= bits << 1;
  bits ^= bits << 2;
  bits ^= bits << 4;
  bits ^= bits << 8;
  bits ^= bits << 16;
  return bits ^ (bits << 32);
}

/**
 * Writes `base` plus the place of each set bit, and returns the new end. It writes about `usualCount` places whether
 * there are that many or not, which is cheaper than a mispredicted branch.
 */
export function writePlaces(out: usize, bits: u64, base: usize, usualCount: u32): usize {
  const end = out + ((<usize>popcnt(bits)) << 2);
  // Places are counted back from the last, which spares each a step of `trailingZeros`.
  const lasts = <u64>(base + 63) * 0x1_0000_0001;
  bits = inline.always(writeTwoPlaces(out, bits, lasts));
  out += 8;
  if (usualCount > 2) {
    bits = inline.always(writeFourPlaces(out, bits, lasts));
    out += 16;
    if (usualCount > 6) {
      bits = inline.always(writeTwoPlaces(out, bits, lasts));
      out += 8;
      if (usualCount > 8) {
        bits = inline.always(writeFourPlaces(out, bits, lasts));
        out += 16;
      }
    }
  }
  for (; bits !== 0; out += 16) bits = inline.always(writeFourPlaces(out, bits, lasts));
  return end;
}

function writeFourPlaces(out: usize, bits: u64, lasts: u64): u64 {
  return inline.always(writeTwoPlaces(out + 8, writeTwoPlaces(out, bits, lasts), lasts));
}

function writeTwoPlaces(out: usize, first: u64, lasts: u64): u64 {
  const second = first & (first - 1);
  store<u64>(out, lasts - clz(first ^ (first - 1)) - (clz(second ^ (second - 1)) << 32));
  return second & (second - 1);
}
