import { ABSENT, RecordError } from "../abi";
import { isLineEnd, QUOTE, skipBlanks } from "../memory/ascii";
import { Batch } from "../vector/batch";
import { Dialect } from "../vector/dialect";
import { batchRows } from "../vector/row-list";
import { spanEnd, spanOf, spanStart, withoutCr } from "../vector/span";
import { FieldReader } from "./field-reader";
import { isIgnored } from "./record-reader";
import { Scanner } from "./scanner";

/** When every record has the expected fields, the offsets form a grid, and columns point straight into it. */
export class DelimitedReader extends FieldReader {
  private isGrid: bool = false;

  begin(scanner: Scanner): void {
    super.begin(scanner);
    const dialect = scanner.dialect;
    const expectedBytes = (<u64>scanner.recordCount * <u64>dialect.fieldCount) << 2;
    this.isGrid =
      <u64>(this.lastOffset - this.offset) === expectedBytes &&
      scanner.strayTexts.length === 0 &&
      dialect.comment === ABSENT &&
      this.rowsAreWhole(dialect);
  }

  next(batch: Batch): bool {
    if (!this.isGrid) return super.next(batch);
    const dialect = batch.dialect;
    const stride = (<usize>dialect.fieldCount) << 2;
    const rowCount = min(<u32>((this.lastOffset - this.offset) / stride), batchRows);
    if (rowCount === 0) return false;
    batch.setRows(rowCount, this.offset, stride, this.sawCr);
    for (let index = 0; index < batch.columns.length; index++) {
      const column = batch.columns[index];
      column.values = this.offset + ((<usize>column.field) << 2);
      column.stride = stride;
      if (!this.sawCr || column.field !== dialect.fieldCount - 1) continue;
      for (let row: u32 = 0; row < rowCount; row++) column.set(row, withoutCr(column.at(row)));
      column.useOwnValues();
    }
    this.offset += rowCount * stride;
    return true;
  }

  protected readFields(batch: Batch, record: u64, offsets: usize, offsetCount: i32): bool {
    const dialect = batch.dialect;
    if (offsetCount !== dialect.fieldCount && !hasTrailingDelimiter(record, offsets, offsetCount, dialect)) {
      batch.addError(record, RecordError.FieldCount, record, offsetCount);
      return false;
    }
    const columns = batch.columns;
    for (let index = 0; index < columns.length; index++) {
      const column = columns[index];
      column.set(batch.rowCount, withoutCr(load<u64>(offsets + ((<usize>column.field) << 2))));
    }
    return true;
  }

  /** The count of line ends is right; this checks that each is where the grid has it, and that no row is blank. */
  private rowsAreWhole(dialect: Dialect): bool {
    const stride = (<usize>dialect.fieldCount) << 2;
    const delimiter = i8x16.splat(dialect.delimiter);
    const quote = i8x16.splat(QUOTE);
    const last = this.lastOffset;
    // Each pair of lanes has the last byte of a row and its line end. A blank row's last byte is low or the delimiter,
    // unlike nearly any other row's.
    let delimiters = i8x16.splat(0);
    let lowBytes = delimiters;
    let offset = this.offset + stride;
    for (; offset + 3 * stride <= last; offset += stride << 2) {
      const front = endingAt(offset) | (endingAt(offset + stride) << 16);
      const back = endingAt(offset + 2 * stride) | (endingAt(offset + 3 * stride) << 16);
      const endings = i64x2.splat(<u64>front | ((<u64>back) << 32));
      delimiters = v128.or(delimiters, i8x16.eq(endings, delimiter));
      lowBytes = v128.or(lowBytes, i8x16.le_u(endings, quote));
    }
    for (; offset <= last; offset += stride) {
      const ending = i16x8.splat(<u16>endingAt(offset));
      delimiters = v128.or(delimiters, i8x16.eq(ending, delimiter));
      lowBytes = v128.or(lowBytes, i8x16.le_u(ending, quote));
    }
    if (v128.any_true(i16x8.shr_u(delimiters, 8))) return false;
    const mayBeBlank =
      v128.any_true(i16x8.shl(v128.or(delimiters, lowBytes), 8)) || isLineEnd(load<u8>(load<u32>(this.offset) + 1));
    return !mayBeBlank || !this.hasBlankRow(stride, dialect);
  }

  private hasBlankRow(stride: usize, dialect: Dialect): bool {
    const delimiter = dialect.delimiter;
    for (let offset = this.offset, last = this.lastOffset; offset < last; offset += stride) {
      const start = load<u32>(offset) + 1;
      const first = load<u8>(start);
      if (first > QUOTE && first !== delimiter) continue;
      if (isIgnored(withoutCr(spanOf(start, load<u32>(offset + stride))), dialect)) return true;
    }
    return false;
  }
}

function endingAt(offset: usize): u32 {
  return load<u16>(load<u32>(offset) - 1);
}

function hasTrailingDelimiter(record: u64, offsets: usize, offsetCount: i32, dialect: Dialect): bool {
  if (!dialect.trailingDelimiter || offsetCount !== dialect.fieldCount + 1) return false;
  const lastField = load<u64>(offsets + ((<usize>dialect.fieldCount) << 2));
  const end = spanEnd(record);
  const text = skipBlanks(spanStart(lastField), end);
  return text === end || (text + 2 === end && load<u8>(text) === QUOTE && dialect.quoting);
}
