import { BACKSLASH, COLON, OPEN_BRACE, QUOTE, skipBlanks, spells } from "../memory/ascii";
import { spanEnd, spanOf, spanStart } from "../vector/span";
import { Vector } from "../vector/vector";

/** The span of a key in a valid JSON record whose value none of the columns holds, or 0. A null is no value. */
export function findStrayKey(record: u64, columns: Vector[], row: u32): u64 {
  let key: u64 = 0;
  for (let at = spanStart(record), end = spanEnd(record); at < end; ) {
    const byte = load<u8>(at++);
    if (byte === QUOTE) {
      const start = at;
      while (load<u8>(at) !== QUOTE) at += 1 + usize(load<u8>(at) === BACKSLASH);
      key = spanOf(start, at++);
    } else if (byte === COLON) {
      at = skipBlanks(at, end);
      const valueEnd = endOfColumnAt(at, columns, row);
      if (valueEnd !== 0) at = valueEnd;
      else if (load<u8>(at) !== OPEN_BRACE && !spells(at, end, "null")) return key;
    }
  }
  return 0;
}

function endOfColumnAt(at: usize, columns: Vector[], row: u32): usize {
  for (let index = 0; index < columns.length; index++) {
    if (spanStart(columns[index].at(row)) === at) return spanEnd(columns[index].at(row));
  }
  return 0;
}
