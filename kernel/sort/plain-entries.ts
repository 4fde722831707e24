import { ByteList } from "../memory/byte-list";
import { ENTRY_HEADER_BYTES, Entry } from "../order/entry";
import { storeBytesKey, TIME_KEY_BYTES } from "../order/keys";
import { block, Column } from "../records/block";
import { spanEnd, spanLength, spanStart } from "../records/span";
import { logTime, TimePlace } from "./log-time";
import { payload, storeLine } from "./payload";
import { Keyed, pushKeys, sortKeys } from "./sort-keys";

/** Makes entries of the block's records from `row` on, as they are. It stops before one that has no key. */
export function pushPlainEntries(out: ByteList, row: u32): void {
  const records = block.recordSpans().own;
  const rowCount = block.rowCount;
  const isByTime = logTime.place !== TimePlace.None;
  const raw = !isByTime && sortKeys.length === 1 ? sortKeys[0].rawSpans : null;
  const textBytes = spanEnd(load<u64>(records + ((rowCount - 1) << 3))) - spanStart(load<u64>(records + (row << 3)));
  const room = 2 * textBytes + rowCount * (ENTRY_HEADER_BYTES + TIME_KEY_BYTES + 2);
  out.reserve(room);
  for (; row < rowCount; row++) {
    if (isByTime || raw) row = pushInPlace(out, records, row, raw);
    if (row === rowCount) break;
    const record = load<u64>(records + (row << 3));
    const offset = out.length;
    out.end += ENTRY_HEADER_BYTES;
    if (pushKeys(out, row, record) !== Keyed.Yes) {
      out.end = out.start + offset;
      break;
    }
    const keyEnd = out.reserve(room);
    out.end = finishEntry(out.start + offset, keyEnd, record, payload.isCrLf, payload.keepsCr);
  }
}

/**
 * Writes the two commonest keys of logs, a time or else `raw`, into room that is there, and returns the row that it
 * stopped at. With no call in it, the loop keeps its values in registers.
 */
function pushInPlace(out: ByteList, records: usize, row: u32, raw: Column | null): u32 {
  const isCrLf = payload.isCrLf;
  const keepsCr = payload.keepsCr;
  let at = out.end;
  for (const rowCount = block.rowCount; row < rowCount; row++) {
    const record = load<u64>(records + (row << 3));
    const key = at + ENTRY_HEADER_BYTES;
    let keyEnd: usize;
    if (raw) {
      const span = raw.at(row);
      keyEnd = inline.always(storeBytesKey(key, spanStart(span), spanLength(span)));
    } else keyEnd = logTime.storeSameMinuteKey(key, spanStart(record), spanEnd(record));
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
