import { ABSENT, WHOLE_LINE } from "../abi";
import { isBlank, SPACE, TAB } from "../memory/ascii";
import { bitWeights, gatherBits, hasFastBitmask } from "../memory/bit-masks";
import { firstSetLane, lesserOf, trailingZeros } from "../memory/bytes";
import { Batch } from "../vector/batch";
import { batchRows } from "../vector/row-list";
import { EMPTY_SPAN, spanEnd, spanOf, spanStart } from "../vector/span";
import { FieldReader } from "./field-reader";

/** Plain text: fields are split on runs of blanks, and those that a line lacks are empty. */
export class LinesReader extends FieldReader {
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

/** Looks at 64 bytes at a time, with one bit for each. */
function fieldOf(line: u64, field: i32): u64 {
  if (field === WHOLE_LINE) return line;
  const end = spanEnd(line);
  if (field === 0 && !isBlank(load<u8>(spanStart(line))))
    return spanOf(spanStart(line), inline.always(findBlank(spanStart(line), end)));
  let followsBlank: u64 = 1;
  for (let at = spanStart(line); at < end; at += 64) {
    const blanks = inline.always(blankBitsAt(at));
    let starts = ~blanks & ((blanks << 1) | followsBlank);
    const count = <i32>popcnt(starts);
    followsBlank = blanks >> 63;
    field -= count;
    if (field >= 0) continue;
    for (field += count; field > 0; field--) starts &= starts - 1;
    const place = inline.always(trailingZeros(starts));
    const start = at + <usize>place;
    if (start >= end) break;
    const later = blanks >> place;
    return spanOf(
      start,
      later === 0 ? findBlank(at + 64, end) : lesserOf(start + <u32>inline.always(trailingZeros(later)), end),
    );
  }
  return EMPTY_SPAN;
}

function blankBitsAt(at: usize): u64 {
  const a = areBlanks(v128.load(at));
  const b = areBlanks(v128.load(at, 16));
  const c = areBlanks(v128.load(at, 32));
  const d = areBlanks(v128.load(at, 48));
  return inline.always(gatherBits(a, b, c, d, bitWeights(), hasFastBitmask));
}

function areBlanks(bytes: v128): v128 {
  return v128.or(i8x16.eq(bytes, i8x16.splat(SPACE)), i8x16.eq(bytes, i8x16.splat(TAB)));
}

function findBlank(at: usize, end: usize): usize {
  for (; at < end; at += 16) {
    const place = firstSetLane(areBlanks(v128.load(at)));
    if (place < 16) return lesserOf(at + place, end);
  }
  return end;
}
