import { KeyKind } from "../../abi";
import { logTime } from "../../format/log-time";
import { storeLine } from "../../format/record-writer";
import { ByteList } from "../../memory/byte-list";
import { powerOfTen } from "../../number/numeral";
import { ENTRY_HEADER_BYTES, Entry } from "../../order/entry";
import { storeBytesKey, storeTimeKey, TIME_KEY_BYTES } from "../../order/keys";
import { Batch } from "../../vector/batch";
import { spanEnd, spanLength, spanStart } from "../../vector/span";
import { Vector } from "../../vector/vector";
import { Keyed, MergeRules } from "./merge-rules";

/** Makes entries of the batch's records from `row` on, as they are. It stops before one that has no key. */
export function pushPlainEntries(out: ByteList, batch: Batch, row: u32, rules: MergeRules): void {
  const records = batch.recordSpans();
  const rowCount = batch.rowCount;
  const writer = rules.output.records;
  const key = rules.keys[0];
  const isOneKey = rules.keys.length === 1 && !key.descending && key.kind !== KeyKind.Number;
  const vector: Vector | null = rules.isByTime ? null : key.vectorIn(batch);
  let room =
    spanEnd(records.at(rowCount - 1)) -
    spanStart(records.at(row)) +
    rowCount * (ENTRY_HEADER_BYTES + TIME_KEY_BYTES + 2);
  for (let other = row; vector && key.kind === KeyKind.Text && other < rowCount; other++)
    room += spanLength(vector.at(other));
  out.reserve(room);
  for (; row < rowCount; row++) {
    if (isOneKey) row = pushInPlace(out, records.own, row, rowCount, vector, key.kind, writer.isCrLf, writer.keepsCr);
    if (row === rowCount) break;
    const record = records.at(row);
    const offset = out.length;
    out.end += ENTRY_HEADER_BYTES;
    if (rules.pushKey(out, batch, row, record) !== Keyed.Yes) {
      out.end = out.start + offset;
      break;
    }
    const keyEnd = out.reserve(room);
    out.end = finishEntry(out.start + offset, keyEnd, record, writer.isCrLf, writer.keepsCr);
  }
}

/**
 * Writes the commonest keys of logs into room that is there: the line's time, or else one vector's text or time. Returns
 * the row that it stopped at. With no call in it, the loop keeps its values in registers.
 */
function pushInPlace(
  out: ByteList,
  records: usize,
  row: u32,
  rowCount: u32,
  vector: Vector | null,
  kind: KeyKind,
  isCrLf: bool,
  keepsCr: bool,
): u32 {
  const values = vector ? vector.values : 0;
  const scale = vector && kind === KeyKind.Time ? vector.scale : 0;
  if (scale > 9) return row;
  const unit = powerOfTen(scale);
  const nanosecondsPerUnit = powerOfTen(9 - scale);
  let at = out.end;
  for (; row < rowCount; row++) {
    const record = load<u64>(records + (row << 3));
    const key = at + ENTRY_HEADER_BYTES;
    let keyEnd: usize = 0;
    if (values === 0) keyEnd = logTime.storeSameMinuteKey(key, spanStart(record), spanEnd(record));
    else {
      const value = load<i64>(values + (row << 3));
      if (kind === KeyKind.Text) keyEnd = inline.always(storeBytesKey(key, spanStart(value), spanLength(value)));
      else if (value >= 0) {
        const seconds = <i64>(<u64>value / <u64>unit);
        keyEnd = inline.always(storeTimeKey(key, seconds, <u32>((value - seconds * unit) * nanosecondsPerUnit)));
      }
    }
    if (keyEnd === 0) break;
    at = inline.always(finishEntry(at, keyEnd, record, isCrLf, keepsCr));
  }
  out.end = at;
  return row;
}

/** Returns the entry's end. */
function finishEntry(at: usize, keyEnd: usize, record: u64, isCrLf: bool, keepsCr: bool): usize {
  const end = inline.always(storeLine(keyEnd, spanStart(record), spanEnd(record), isCrLf, keepsCr));
  const keyLength = <u32>(keyEnd - at - ENTRY_HEADER_BYTES);
  const entry = changetype<Entry>(at);
  entry.size = <u32>(end - at);
  entry.keyLength = keyLength;
  entry.groupLength = keyLength;
  return end;
}
