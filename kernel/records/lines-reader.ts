import { ByteList } from "../memory/byte-list";
import { SPACE, skipBlanks, TAB } from "../memory/bytes";
import { block } from "./block";
import { RecordReader } from "./record-reader";
import { Scanner } from "./scanner";
import { EMPTY_SPAN, spanEnd, spanOf, spanStart } from "./span";

/** The field of a column that stands for the whole line. */
export const WHOLE_LINE = -1;

/** Plain text: fields are split on runs of blanks, and those that a line lacks are empty. */
export class LinesReader extends RecordReader {
  private fieldsNeeded: i32 = 0;
  private readonly fields: ByteList = new ByteList();

  begin(scanner: Scanner): void {
    super.begin(scanner);
    this.fieldsNeeded = 0;
    for (let index = 0; index < block.columns.length; index++) {
      this.fieldsNeeded = max(this.fieldsNeeded, block.columns[index].field + 1);
    }
  }

  protected readFields(record: u64, _marks: usize, _markCount: i32): bool {
    const found = splitOnBlanks(record, this.fieldsNeeded, this.fields);
    const columns = block.columns;
    for (let index = 0; index < columns.length; index++) {
      const column = columns[index];
      const field = column.field;
      if (field === WHOLE_LINE) column.set(block.rowCount, record);
      else column.set(block.rowCount, field < found ? load<u64>(this.fields.start + (field << 3)) : EMPTY_SPAN);
    }
    return true;
  }
}

/** Fills `spans` with the line's first fields, and returns how many. */
export function splitOnBlanks(line: u64, most: i32, spans: ByteList): i32 {
  const end = spanEnd(line);
  let count = 0;
  spans.clear();
  for (let at = skipBlanks(spanStart(line), end); at < end && count < most; count++) {
    const fieldEnd = findBlank(at, end);
    spans.push<u64>(spanOf(at, fieldEnd));
    at = skipBlanks(fieldEnd, end);
  }
  return count;
}

function findBlank(at: usize, end: usize): usize {
  for (; at < end; at += 16) {
    const bytes = v128.load(at);
    const found = i8x16.bitmask(v128.or(i8x16.eq(bytes, i8x16.splat(SPACE)), i8x16.eq(bytes, i8x16.splat(TAB))));
    if (found) return min(at + ctz(found), end);
  }
  return end;
}
