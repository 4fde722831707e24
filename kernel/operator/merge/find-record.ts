import { ByteList } from "../../memory/byte-list";
import { compareBytes } from "../../memory/bytes";
import { Batch, Source } from "../../vector/batch";
import { spanStart } from "../../vector/span";
import { prepareKeys } from "../sort-keys";
import { Keyed, MergeRules } from "./merge-rules";

/** Finds the first record whose key is not below `least`, whatever a filter says. Returns its address, and its key in `out`. */
export function findRecordFrom(
  source: Source,
  batch: Batch,
  rules: MergeRules,
  least: usize,
  length: usize,
  out: ByteList,
): usize {
  let found: usize = 0;
  while (found === 0 && source.next(batch)) {
    if (batch.rowCount > 0) prepareKeys(rules.keys, batch);
    for (let row: u32 = 0; found === 0 && row < batch.rowCount; row++) {
      const record = batch.recordSpans().at(row);
      out.clear();
      if (batch.isRejected(row) || rules.pushKey(out, batch, row, record) !== Keyed.Yes) continue;
      if (compareBytes(out.start, out.length, least, length) >= 0) found = spanStart(record);
    }
  }
  batch.errors.clear();
  return found;
}
