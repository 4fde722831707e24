import { writePlaces } from "../memory/bit-masks";
import { SLACK } from "../memory/layout";

/** Few enough rows that their text and every column's vectors stay in the first-level cache. */
export const BATCH_ROWS: u32 = 256;

/** The rows that a source puts in a batch. A program with thousands of vectors takes fewer, to save memory. */
export let batchRows = BATCH_ROWS;

/** Call it before any vector is made. */
export function limitBatchRows(rows: u32): void {
  batchRows = min(rows, BATCH_ROWS);
}

/** Room for a u32 for each row, such as a list of row numbers. */
export function newRowList(): usize {
  return heap.alloc((BATCH_ROWS << 2) + SLACK);
}

export function rowAt(rows: usize, index: u32): u32 {
  assert(index < BATCH_ROWS);
  return load<u32>(rows + (index << 2));
}

export function setRowAt(rows: usize, index: u32, row: u32): void {
  assert(index <= BATCH_ROWS);
  store<u32>(rows + (index << 2), row);
}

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

/**
 * For a routine's rows that its first loop leaves to a second. With no call in it, the first keeps its values in
 * registers, and listing a row takes no branch.
 */
export const leftRows = newRowList();
