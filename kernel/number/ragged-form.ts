// Amounts such as 12, 7.5 and 19.99 differ in their decimals. One of up to eight bytes is still read within one word, and
// without a branch.
import { MINUS } from "../memory/ascii";
import { leftRows, rowAt, setRowAt } from "../vector/row-list";
import { spanEnd, spanStart } from "../vector/span";
import { NULL, Vector } from "../vector/vector";
import { powerOfTen } from "./numeral";

export const RAGGED_BYTES: u32 = 8;

/** By a number's decimals, what brings it to the vector's scale, or 0 if it has too many. */
const factors = memory.data((<i32>RAGGED_BYTES) << 3, 8);
/** Being loaded from memory keeps them in registers, where V8 would rebuild constants. */
const WIDE_CONSTANTS = memory.data<u64>([0x7676767676767676, 100 * 65536 + 1, 0x2710_0000_0001], 8);

/** Reads the first `count` of `leftRows`, at the result's scale, and leaves there those of other forms. Returns how many. */
export function readRagged(source: Vector, result: Vector, count: u32): u32 {
  for (let decimals = 0; decimals < <i32>RAGGED_BYTES; decimals++)
    store<i64>(factors + (decimals << 3), decimals > result.scale ? 0 : powerOfTen(result.scale - decimals));
  const pastNine = load<u64>(WIDE_CONSTANTS);
  const hundreds = load<u64>(WIDE_CONSTANTS, 8);
  const myriads = load<u64>(WIDE_CONSTANTS, 16);
  const mark = <u64>(source.numberStyle.mark ^ 0x30);
  const spans = source.values;
  const stride = source.stride;
  const values = result.own;
  const rows = leftRows;
  let magnitudes: u64 = 0;
  let anyEmpty: u64 = 0;
  let leftCount: u32 = 0;
  for (let index: u32 = 0; index < count; index++) {
    const row = rowAt(rows, index);
    const span = load<u64>(spans + row * stride);
    const length = <u64>(spanEnd(span) - spanStart(span));
    const word = load<u64>(spanEnd(span) - 8);
    const isNegative = u64(<u8>(word >> (64 - (length << 3))) === MINUS);
    const size = length - isNegative;
    const bytes = (word ^ 0x3030303030303030) & (u64.MAX_VALUE << (64 - (size << 3)));
    const others = ((bytes + pastNine) | bytes) & 0x8080808080808080;
    const hasMark = u64(others !== 0);
    // With no mark, the bits after it are all 64, which shifts take for none.
    const afterMark = clz(others);
    const throughMark = (u64.MAX_VALUE >> afterMark) & -hasMark;
    const digits = (bytes & ~throughMark) | ((bytes << 8) & throughMark);
    const factor = load<u64>(factors + <usize>(afterMark & 56));
    const pairs = ((digits * (10 * 256 + 1)) >> 8) & 0x00ff00ff00ff00ff;
    const fours = ((pairs * hundreds) >> 16) & 0x0000ffff0000ffff;
    const magnitude = ((fours * myriads) >> 32) * factor;

    const wrongMark = ((((bytes << afterMark) >> 56) ^ mark) & -hasMark) | (others & (others - 1));
    const wrongSize = ((length - 1) | (size - 1 - hasMark)) >> 3;
    const isRead = -u64((wrongMark | wrongSize | u64(factor === 0)) === 0);
    const isEmpty = u64(length === 0);
    store<u64>(values + (row << 3), (((magnitude ^ -isNegative) + isNegative) & isRead) | (NULL & ~isRead));
    magnitudes |= magnitude & isRead;
    anyEmpty |= isEmpty;
    setRowAt(rows, leftCount, row);
    leftCount += <u32>(~(isRead | isEmpty) & 1);
  }
  result.bound = max(result.bound, <f64>magnitudes);
  if (anyEmpty) result.hasNulls = true;
  return leftCount;
}
