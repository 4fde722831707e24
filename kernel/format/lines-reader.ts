import { ABSENT, WHOLE_LINE } from "../abi";
import { SPACE, skipBlanks, TAB } from "../memory/ascii";
import { firstSetLane, lesserOf } from "../memory/bytes";
import { Batch } from "../vector/batch";
import { batchRows } from "../vector/row-list";
import { EMPTY_SPAN, spanEnd, spanOf, spanStart } from "../vector/span";
import { RecordReader } from "./record-reader";

/** Plain text: fields are split on runs of blanks, and those that a line lacks are empty. */
export class LinesReader extends RecordReader {
  next(batch: Batch): bool {
    if (batch.dialect.comment !== ABSENT) return super.next(batch);
    const rowCount = min(<u32>(this.lastOffset - this.offset) >> 2, batchRows);
    if (rowCount === 0) return false;
    batch.setRows(rowCount, this.offset, 4, this.sawCr);
    this.offset += rowCount << 2;
    const lines = batch.recordSpans().own;
    for (let index = 0; index < batch.columns.length; index++) {
      const column = batch.columns[index];
      const field = column.field;
      for (let offset: usize = 0, spans = column.own; offset < rowCount << 3; offset += 8) {
        store<u64>(spans + offset, inline.always(fieldOf(load<u64>(lines + offset), field)));
      }
      column.useOwnValues();
    }
    return true;
  }

  protected readFields(batch: Batch, record: u64, _offsets: usize, _offsetCount: i32): bool {
    const columns = batch.columns;
    for (let index = 0; index < columns.length; index++)
      columns[index].set(batch.rowCount, fieldOf(record, columns[index].field));
    return true;
  }
}

function fieldOf(line: u64, field: i32): u64 {
  if (field === WHOLE_LINE) return line;
  const end = spanEnd(line);
  for (let at = skipBlanks(spanStart(line), end); at < end; field--) {
    const fieldEnd = inline.always(findBlank(at, end));
    if (field === 0) return spanOf(at, fieldEnd);
    at = skipBlanks(fieldEnd + 1, end);
  }
  return EMPTY_SPAN;
}

function findBlank(at: usize, end: usize): usize {
  for (; at < end; at += 16) {
    const bytes = v128.load(at);
    const place = firstSetLane(v128.or(i8x16.eq(bytes, i8x16.splat(SPACE)), i8x16.eq(bytes, i8x16.splat(TAB))));
    if (place < 16) return lesserOf(at + place, end);
  }
  return end;
}
