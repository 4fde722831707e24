import { ByteList } from "../memory/byte-list";
import { ENTRY_HEADER_BYTES, Entry } from "../order/entry";
import { storeBytesKey, TIME_KEY_BYTES } from "../order/keys";
import { block } from "../records/block";
import { spanEnd, spanLength, spanStart } from "../records/span";
import { logTime, TimePlace } from "./log-time";
import { payload } from "./payload";
import { Keyed, pushKeys, sortKeys } from "./sort-keys";

/** Makes entries of the block's records from `row` on, as they are. It stops before one that has no key. */
export function pushPlainEntries(out: ByteList, row: u32): void {
  const records = block.recordSpans().own;
  const rowCount = block.rowCount;
  // The two commonest keys of logs are written in place, into room that is made once.
  const isByTime = logTime.place !== TimePlace.None;
  const raw = !isByTime && sortKeys.length === 1 ? sortKeys[0].rawSpans : null;
  const textBytes = spanEnd(load<u64>(records + ((rowCount - 1) << 3))) - spanStart(load<u64>(records + (row << 3)));
  const room = 2 * textBytes + rowCount * (ENTRY_HEADER_BYTES + TIME_KEY_BYTES + 2);
  let at = out.reserve(room);
  for (; row < rowCount; row++) {
    const record = load<u64>(records + (row << 3));
    const start = spanStart(record);
    const end = spanEnd(record);
    const key = at + ENTRY_HEADER_BYTES;
    let keyEnd: usize = 0;
    if (isByTime) keyEnd = logTime.storeSameMinuteKey(key, start, end);
    else if (raw) {
      const span = raw.at(row);
      keyEnd = inline.always(storeBytesKey(key, spanStart(span), spanLength(span)));
    }
    if (keyEnd === 0) {
      const offset = at - out.start;
      out.end = key;
      const hasKey = pushKeys(out, row, record) === Keyed.Yes;
      keyEnd = out.reserve(room);
      at = out.start + offset;
      if (!hasKey) break;
    }
    const entry = changetype<Entry>(at);
    entry.keyLength = entry.groupLength = <u32>(keyEnd - entry.key);
    at = payload.storeLine(keyEnd, start, end);
    entry.size = <u32>(at - changetype<usize>(entry));
  }
  out.end = at;
}
