// Byte ranges are an address and a length. These functions go past their ends, into the SLACK of layout.ts.

// 16 clear bytes, 16 set, 16 clear: any vector mask for a head or a tail is one load from here.
const MASK_STRIP = memory.data<u64>([0, 0, u64.MAX_VALUE, u64.MAX_VALUE, 0, 0], 64);

/** Written only so that loads which are there to fill the cache are not optimised away. */
export const PREFETCH_SINK = memory.data(4);

/** Sets the first `count` of 16 bytes. */
export function headMask(count: usize): v128 {
  return v128.load(MASK_STRIP + 32 - count);
}

/** Sets the first `count` of eight bytes. */
export function headWordMask(count: usize): u64 {
  return load<u64>(MASK_STRIP + 32 - count);
}

/** Sets the last `count` of 16 bytes. */
export function tailMask(count: usize): v128 {
  return v128.load(MASK_STRIP + count);
}

/** For values below 2^31. On arm64, V8 compiles `min` to a branch, which data of mixed lengths would mispredict. */
export function lesserOf(a: u32, b: u32): u32 {
  return b + ((a - b) & <u32>(<i32>(a - b) >> 31));
}

/** `ctz`, which Node 24 on arm64 compiles to a call into C++ for 64 bits. */
export function trailingZeros(bits: u64): u64 {
  return 64 - clz(~bits & (bits - 1));
}

/** The place of a comparison's first true byte, or 16. On arm64 this takes a third of the work of `bitmask`. */
export function firstSetLane(lanes: v128): usize {
  const shifted = i16x8.shr_u(lanes, 4);
  const nibbles = i8x16.shuffle(shifted, shifted, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
  return <usize>(inline.always(trailingZeros(i64x2.extract_lane(nibbles, 0))) >> 2);
}

/** May overwrite 16 bytes past the target. For short ranges this beats `memory.copy`, which is a call into C++. */
export function copyBytes(target: usize, source: usize, length: usize): void {
  let done: usize = 0;
  do {
    v128.store(target + done, v128.load(source + done));
    done += 16;
  } while (done < length);
}

/** As `copyBytes`, overwriting up to 96. A loop over records of mixed lengths would mispredict its end for most. */
export function copyRecord(target: usize, source: usize, length: usize): void {
  inline.always(copyThreeVectors(target, source));
  inline.always(copyThreeVectors(target + 48, source + 48));
  for (let done: usize = 96; done < length; done += 48) inline.always(copyThreeVectors(target + done, source + done));
}

function copyThreeVectors(target: usize, source: usize): void {
  v128.store(target, v128.load(source));
  v128.store(target, v128.load(source, 16), 16);
  v128.store(target, v128.load(source, 32), 32);
}

export function equalBytes(a: usize, b: usize, length: usize): bool {
  let done: usize = 0;
  for (; done + 16 < length; done += 16) {
    if (v128.any_true(v128.xor(v128.load(a + done), v128.load(b + done)))) return false;
  }
  return !v128.any_true(v128.and(v128.xor(v128.load(a + done), v128.load(b + done)), headMask(length - done)));
}

/** Up to eight bytes as an integer that orders as they do, with zeros past their end. */
export function wordAt(start: usize, length: u32): u64 {
  const halfBits = <u64>(lesserOf(length, 8) << 2);
  return bswap(load<u64>(start)) & ~((u64.MAX_VALUE >> halfBits) >> halfBits);
}

export function compareBytes(a: usize, aLength: usize, b: usize, bLength: usize): i32 {
  const shared = lesserOf(aLength, bLength);
  for (let done: usize = 0; done < shared; done += 16) {
    const place = firstSetLane(i8x16.ne(v128.load(a + done), v128.load(b + done)));
    if (place === 16) continue;
    if (done + place >= shared) break;
    return <i32>load<u8>(a + done + place) - <i32>load<u8>(b + done + place);
  }
  return <i32>aLength - <i32>bLength;
}

/** The address of the first such byte in the range, or `end`. */
export function findByte(at: usize, end: usize, byte: u8): usize {
  const wanted = i8x16.splat(byte);
  for (; at < end; at += 16) {
    const place = firstSetLane(i8x16.eq(v128.load(at), wanted));
    if (place < 16) return min(at + place, end);
  }
  return end;
}

export function hasByteFrom(start: usize, length: usize, least: u8): bool {
  let greatest = v128.and(v128.load(start + (length & ~15)), headMask(length & 15));
  for (let at = start, end = start + (length & ~15); at < end; at += 16)
    greatest = i8x16.max_u(greatest, v128.load(at));
  return v128.any_true(i8x16.ge_u(greatest, i8x16.splat(least)));
}

/** The address of the first place in the range that holds these bytes, or 0. */
export function findBytes(start: usize, end: usize, wanted: usize, length: usize): usize {
  if (length === 0) return start;
  const first = v128.load8_splat(wanted);
  const last = v128.load8_splat(wanted + length - 1);
  for (let at = start; at + length <= end; at += 16) {
    const hits = v128.and(i8x16.eq(v128.load(at), first), i8x16.eq(v128.load(at + length - 1), last));
    if (!v128.any_true(hits)) continue;
    for (let places = i8x16.bitmask(hits); places !== 0; places &= places - 1) {
      const found = at + ctz(places);
      if (found + length <= end && equalBytes(found, wanted, length)) return found;
    }
  }
  return 0;
}
