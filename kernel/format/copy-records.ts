// Records for a user's own task, in the forms that JavaScript takes fastest. Each stops at text that is not UTF-8.

import { COMMA } from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { utf16Length } from "../memory/utf8";
import { Batch, Source } from "../vector/batch";
import { spanLength, spanStart } from "../vector/span";
import { cell } from "./cell";

/** Copies whole records, with a comma after each. */
export function copyRecords(source: Source, batch: Batch, out: ByteList): void {
  while (source.next(batch)) {
    const records = batch.recordSpans();
    for (let row: u32 = 0; row < batch.rowCount; row++) {
      if (!batch.acceptsUtf8(records, row)) return;
      out.pushBytes(spanStart(records.at(row)), spanLength(records.at(row)));
      out.push<u8>(COMMA);
    }
  }
}

/** Writes the text of the cells back to back, and each one's length in UTF-16 as a u32. */
export function copyCells(source: Source, batch: Batch, out: ByteList, lengths: ByteList): void {
  const columns = batch.columns;
  while (source.next(batch)) {
    const isAscii = batch.rowCount > 0 && batch.isAscii;
    for (let row: u32 = 0; row < batch.rowCount; row++) {
      for (let index = 0; index < columns.length; index++) {
        if (!isAscii && !batch.acceptsUtf8(columns[index], row)) return;
        cell.read(columns[index].at(row), batch.dialect, false);
        out.pushBytes(cell.start, cell.length);
        lengths.push<u32>(isAscii ? cell.length : utf16Length(cell.start, cell.length));
      }
    }
  }
}
