import { writePlaces } from "./bit-masks";

/** Lists the rows whose u32 in `values` is `wanted`, which is below 127, and returns how many those are. */
export function listRowsWith(wanted: i8, values: usize, rowCount: u32, rows: usize): u32 {
  let end = rows;
  for (let first: u32 = 0; first < rowCount; first += 64) {
    let found: u64 = 0;
    for (let row: u32 = 0; row < 64; row += 16) {
      const at = values + ((first + row) << 2);
      const front = i16x8.narrow_i32x4_s(v128.load(at), v128.load(at, 16));
      const back = i16x8.narrow_i32x4_s(v128.load(at, 32), v128.load(at, 48));
      found |= (<u64>i8x16.bitmask(i8x16.eq(i8x16.narrow_i16x8_s(front, back), i8x16.splat(wanted)))) << row;
    }
    end = inline.always(writePlaces(end, found & (u64.MAX_VALUE >> (64 - min(rowCount - first, 64))), first, 6));
  }
  return <u32>(end - rows) >> 2;
}
