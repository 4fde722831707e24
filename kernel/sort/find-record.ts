import { ByteList } from "../memory/byte-list";
import { compareBytes } from "../memory/bytes";
import { block } from "../records/block";
import { dialect } from "../records/dialect";
import { readerFor } from "../records/readers";
import { spanStart } from "../records/span";
import { payload } from "./payload";
import { Keyed, pushKeys } from "./sort-keys";

/** Finds the first of the readied records whose key is not below this one. Returns its address, and its key in `out`. */
export function findRecordFrom(key: usize, length: usize, out: ByteList): usize {
  let found: usize = 0;
  for (const reader = readerFor(dialect.syntax); found === 0 && reader.next(); ) {
    for (let row: u32 = 0; found === 0 && row < block.rowCount; row++) {
      const record = block.recordSpans().at(row);
      out.clear();
      if (!payload.accepts(row, record) || pushKeys(out, row, record) !== Keyed.Yes) continue;
      if (compareBytes(out.start, out.length, key, length) >= 0) found = spanStart(record);
    }
  }
  block.problems.clear();
  return found;
}
