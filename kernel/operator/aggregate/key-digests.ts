import { lesserOf } from "../../memory/bytes";
import { BATCH_ROWS, listRowsWith, newRowList, rowAt } from "../../vector/row-list";
import { spanEnd, spanLength, spanStart } from "../../vector/span";
import { Vector } from "../../vector/vector";
import { INLINE_KEY_BYTES } from "./group";

const LONG_SIZE = <u32>INLINE_KEY_BYTES + 2;

/** For each byte of a digest, the greatest size of span that lacks it. The last byte is never the key's. */
const SIZE_WITHOUT_BYTE = memory.data<u8>([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 0xff], 16);

/** Each row's key as the 16 bytes that head its Group, and as a hash. */
export class KeyDigests {
  readonly digests: usize = heap.alloc(BATCH_ROWS << 4);
  /** u32: the high half of each hash, which is the well mixed one. */
  readonly hashes: usize = heap.alloc(BATCH_ROWS << 2);
  /** The rows whose digest is only a hash. */
  readonly longRows: usize = newRowList();
  longCount: u32 = 0;
  private readonly sizes: usize = heap.alloc(BATCH_ROWS << 2);
  /** A field, so that it stays in a register. */
  private readonly multiplier: u64 = 0x9e3779b97f4a7c15;

  /** The seed keeps an input from being made to collide. */
  constructor(private readonly seed: u64) {}

  read(keys: Vector, rowCount: u32): void {
    const seed = this.seed;
    const multiplier = this.multiplier;
    const digests = this.digests;
    const hashes = this.hashes;
    const stride = keys.stride;
    const sizes = this.sizes;
    const places = v128.load(SIZE_WITHOUT_BYTE);
    // Two rows to a turn. An odd last row is read twice.
    const lastSpan = keys.values + (rowCount - 1) * stride;
    for (let spans = keys.values, offset: usize = 0; offset < rowCount << 2; offset += 8, spans += stride << 1) {
      const one = load<u64>(spans);
      const other = load<u64>(spans < lastSpan ? spans + stride : spans);
      const oneSize = inline.always(sizeOf(one));
      const otherSize = inline.always(sizeOf(other));
      const oneDigest = inline.always(digestOf(one, oneSize, places));
      const otherDigest = inline.always(digestOf(other, otherSize, places));
      const oneHash = inline.always(mix(seed, multiplier, oneDigest));
      const otherHash = inline.always(mix(seed, multiplier, otherDigest));
      v128.store(digests + (offset << 2), oneDigest);
      v128.store(digests + (offset << 2), otherDigest, 16);
      store<u64>(hashes + offset, (oneHash >> 32) | (otherHash & 0xffffffff00000000));
      store<u64>(sizes + offset, <u64>oneSize | ((<u64>otherSize) << 32));
    }
    this.longCount = listRowsWith(<i8>LONG_SIZE, sizes, rowCount, this.longRows);
    if (this.longCount > 0) this.readLong(keys);
  }

  hashOf(digest: v128, isLong: bool): u32 {
    return <u32>((isLong ? <u64>i64x2.extract_lane(digest, 0) : mix(this.seed, this.multiplier, digest)) >> 32);
  }

  private readLong(keys: Vector): void {
    const seed = this.seed;
    const multiplier = this.multiplier;
    const digests = this.digests;
    const hashes = this.hashes;
    const rows = this.longRows;
    const spans = keys.values;
    const stride = keys.stride;
    for (let index: u32 = 0, count = this.longCount; index < count; index++) {
      const row = rowAt(rows, index);
      const span = load<u64>(spans + row * stride);
      const length = <u64>spanLength(span);
      const last = spanEnd(span) - 16;
      let hash = seed + length * multiplier;
      let at = spanStart(span);
      do {
        hash = rotl(inline.always(mix(hash, multiplier, v128.load(at))), 27);
        at += 16;
      } while (at < last);
      hash = inline.always(mix(hash, multiplier, v128.load(last)));
      v128.store(digests + (row << 4), i64x2(hash, length));
      store<u32>(hashes + (row << 2), hash >> 32);
    }
  }
}

function sizeOf(span: u64): u32 {
  return lesserOf(<u32>(span >> 32) - <u32>span, LONG_SIZE);
}

function digestOf(span: u64, size: u32, places: v128): v128 {
  const sizes = i8x16.splat(<u8>size);
  return v128.bitselect(v128.load(<u32>span, 1), sizes, i8x16.gt_u(sizes, places));
}

function mix(seed: u64, multiplier: u64, bytes: v128): u64 {
  const low = (<u64>i64x2.extract_lane(bytes, 0) ^ seed) * multiplier;
  return (low ^ (low >> 29) ^ <u64>i64x2.extract_lane(bytes, 1)) * multiplier;
}
