import { COMMA } from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { hasByteFrom } from "../memory/bytes";
import { block } from "../records/block";
import { acceptsUtf8, cell } from "../records/cell";
import { dialect } from "../records/dialect";
import { readerFor } from "../records/readers";
import { spanLength, spanStart } from "../records/span";

/** Copies the records that `beginRecords` readied, with a comma after each. */
export function copyRecords(out: ByteList): void {
  for (const reader = readerFor(dialect.syntax); reader.next(); ) {
    const records = block.recordSpans();
    for (let row: u32 = 0; row < block.rowCount; row++) {
      if (!acceptsUtf8(records, row)) return;
      out.pushBytes(spanStart(records.at(row)), spanLength(records.at(row)));
      out.push<u8>(COMMA);
    }
  }
}

/** Writes the text of those records' cells back to back, and each one's length in UTF-16 as a u32. */
export function copyCells(out: ByteList, lengths: ByteList): void {
  const columns = block.columns;
  for (const reader = readerFor(dialect.syntax); reader.next(); ) {
    for (let row: u32 = 0; row < block.rowCount; row++) {
      for (let index = 0; index < columns.length; index++) {
        cell.read(columns[index].at(row), false);
        const start = cell.start;
        const length = cell.end - start;
        const isAscii = !hasByteFrom(start, length, 0x80);
        if (!isAscii && !acceptsUtf8(columns[index], row)) return;
        out.pushBytes(start, length);
        lengths.push<u32>(isAscii ? length : utf16Length(start, start + length));
      }
    }
  }
}

function utf16Length(at: usize, end: usize): u32 {
  let length: u32 = 0;
  for (; at < end; at++) length += u32((load<u8>(at) & 0xc0) !== 0x80) + u32(load<u8>(at) >= 0xf0);
  return length;
}
