import { Arena } from "../../memory/arena";
import { compareBytes, copyBytes } from "../../memory/bytes";

export const INLINE_KEY_BYTES: usize = 15;
export const GROUP_HEADER_BYTES: usize = 24;

/** This header, then each accumulator's state, then the whole key if it is too long to be inline. */
@unmanaged
export class Group {
  /**
   * The key's digest: a short key padded with its length plus one, so that no two look alike; or a long one's hash and
   * length, which end in a zero.
   */
  digestLow: u64;
  digestHigh: u64;
  keyLength: u32;
  /** The first of the group's `BigMoments`, or 0. */
  big: usize;
}

/** Holds the groups and all that hangs from them, until they are written out. */
export const groupArena = new Arena();

/** The least or greatest of some keys, with bytes that belong to it after it. */
@unmanaged
export class Kept {
  capacity: u32;
  keyLength: u32;
  length: u32;

  @inline get key(): usize {
    return changetype<usize>(this) + offsetof<Kept>();
  }
}

export const LEAST = 1;
export const GREATEST = -1;

/** Returns what to keep from now on. `direction` is LEAST or GREATEST. */
export function keepExtreme(kept: Kept | null, direction: i32, key: usize, length: usize): Kept {
  const stays = kept !== null && compareBytes(key, length, kept.key, kept.keyLength) * direction >= 0;
  return stays ? changetype<Kept>(kept) : keepBytes(kept, key, length, length);
}

/** Returns a copy of the bytes, in the place of the old one where they fit. */
export function keepBytes(kept: Kept | null, key: usize, keyLength: usize, length: usize): Kept {
  if (!kept || kept.capacity < length) {
    const capacity = ((kept ? length << 1 : length) + 15) & ~15;
    kept = changetype<Kept>(groupArena.allocate(offsetof<Kept>() + capacity));
    kept.capacity = <u32>capacity;
  }
  kept.keyLength = <u32>keyLength;
  kept.length = <u32>length;
  copyBytes(kept.key, key, length);
  return kept;
}
