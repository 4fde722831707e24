// A key prefix stands for an entry in a merge. It is two words whose sign bits are clear: they hold the first bytes in which
// keys can differ, which decide most matches without a look at the entries, and last the number of the input.
import { headMask, lesserOf } from "../memory/bytes";

export const PREFIX_BYTES: usize = 16;
export const GREATEST_WORD: i64 = i64.MAX_VALUE;
const WORD_ORDER = memory.data<u8>([7, 6, 5, 4, 3, 2, 1, 0, 14, 13, 12, 11, 10, 9, 8, 7], 16);

/** The words for the bytes from `depth`, and from seven later, with zeros past the key's end. */
export function wordsOf(key: usize, keyLength: u32, depth: u32): v128 {
  const start = lesserOf(depth, keyLength);
  const bytes = v128.and(v128.load(key + start), headMask(lesserOf(keyLength - start, 16)));
  return inline.always(toWords(bytes));
}

/** Of a key and whatever follows it. No key is the start of another, so where these rise, the keys rise or are equal. */
export function leadingWords(key: usize): v128 {
  return inline.always(toWords(v128.load(key)));
}

export function risesFrom(earlier: v128, later: v128): bool {
  const gaps = i64x2.sub(earlier, later);
  return i64x2.extract_lane(gaps, 0) + (i64x2.extract_lane(gaps, 1) >> 63) < 0;
}

function toWords(bytes: v128): v128 {
  return i64x2.shr_u(i8x16.swizzle(bytes, v128.load(WORD_ORDER)), 1);
}

export function withInput(words: v128, input: i64, inputMask: i64): v128 {
  return v128.or(v128.andnot(words, i64x2(0, inputMask)), i64x2(0, input));
}
