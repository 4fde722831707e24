import { SPACE, skipBlanks, TAB } from "../memory/ascii";
import { firstSetLane, lesserOf } from "../memory/bytes";
import { BLOCK_ROWS, block } from "./block";
import { dialect, NO_COMMENT } from "./dialect";
import { RecordReader } from "./record-reader";
import { EMPTY_SPAN, spanEnd, spanOf, spanStart } from "./span";

/** The field of a column that stands for the whole line. */
const WHOLE_LINE = -1;

/** Plain text: fields are split on runs of blanks, and those that a line lacks are empty. */
export class LinesReader extends RecordReader {
  next(): bool {
    if (dialect.comment !== NO_COMMENT) return super.next();
    const rowCount = min(<u32>(this.lastMark - this.mark) >> 2, BLOCK_ROWS);
    if (rowCount === 0) return false;
    block.setRows(rowCount, this.mark, 4, this.sawCr);
    this.mark += rowCount << 2;
    const lines = block.recordSpans().own;
    for (let index = 0; index < block.columns.length; index++) {
      const column = block.columns[index];
      const field = column.field;
      for (let offset: usize = 0, spans = column.own; offset < rowCount << 3; offset += 8) {
        store<u64>(spans + offset, inline.always(fieldOf(load<u64>(lines + offset), field)));
      }
      column.useOwnSpans();
    }
    return true;
  }

  protected readFields(record: u64, _marks: usize, _markCount: i32): bool {
    const columns = block.columns;
    for (let index = 0; index < columns.length; index++)
      columns[index].set(block.rowCount, fieldOf(record, columns[index].field));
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
