import { isLineEnd, QUOTE, skipBlanks } from "../memory/ascii";
import { BLOCK_ROWS, block, Problem, withoutCr } from "./block";
import { dialect, NO_COMMENT } from "./dialect";
import { isIgnored, RecordReader } from "./record-reader";
import { Scanner } from "./scanner";
import { spanEnd, spanOf, spanStart } from "./span";

/** When every record has the expected fields, the marks form a grid, and columns point straight into it. */
export class DelimitedReader extends RecordReader {
  private isGrid: bool = false;

  begin(scanner: Scanner): void {
    super.begin(scanner);
    const expectedBytes = (<u64>scanner.recordCount * <u64>dialect.fieldCount) << 2;
    this.isGrid =
      <u64>(this.lastMark - this.mark) === expectedBytes &&
      scanner.faults.length === 0 &&
      dialect.comment === NO_COMMENT &&
      this.rowsAreWhole();
  }

  next(): bool {
    if (!this.isGrid) return super.next();
    const stride = (<usize>dialect.fieldCount) << 2;
    const rowCount = min(<u32>((this.lastMark - this.mark) / stride), BLOCK_ROWS);
    if (rowCount === 0) return false;
    block.setRows(rowCount, this.mark, stride, this.sawCr);
    for (let index = 0; index < block.columns.length; index++) {
      const column = block.columns[index];
      column.spans = this.mark + ((<usize>column.field) << 2);
      column.stride = stride;
      if (!this.sawCr || column.field !== dialect.fieldCount - 1) continue;
      for (let row: u32 = 0; row < rowCount; row++) column.set(row, withoutCr(column.at(row)));
      column.useOwnSpans();
    }
    this.mark += rowCount * stride;
    return true;
  }

  protected readFields(record: u64, marks: usize, markCount: i32): bool {
    if (markCount !== dialect.fieldCount && !hasTrailingDelimiter(record, marks, markCount)) {
      block.addProblem(record, Problem.FieldCount, markCount, record);
      return false;
    }
    const columns = block.columns;
    for (let index = 0; index < columns.length; index++) {
      const column = columns[index];
      column.set(block.rowCount, withoutCr(load<u64>(marks + ((<usize>column.field) << 2))));
    }
    return true;
  }

  /** The count of line ends is right; this checks that each is where the grid has it, and that no row is blank. */
  private rowsAreWhole(): bool {
    const stride = (<usize>dialect.fieldCount) << 2;
    const delimiter = i8x16.splat(dialect.delimiter);
    const quote = i8x16.splat(QUOTE);
    const last = this.lastMark;
    // Each pair of lanes has the last byte of a row and its line end. A blank row's last byte is low or the delimiter,
    // unlike nearly any other row's.
    let delimiters = i8x16.splat(0);
    let lowBytes = delimiters;
    let mark = this.mark + stride;
    for (; mark + 3 * stride <= last; mark += stride << 2) {
      const front = endingAt(mark) | (endingAt(mark + stride) << 16);
      const back = endingAt(mark + 2 * stride) | (endingAt(mark + 3 * stride) << 16);
      const endings = i64x2.splat(<u64>front | ((<u64>back) << 32));
      delimiters = v128.or(delimiters, i8x16.eq(endings, delimiter));
      lowBytes = v128.or(lowBytes, i8x16.le_u(endings, quote));
    }
    for (; mark <= last; mark += stride) {
      const ending = i16x8.splat(<u16>endingAt(mark));
      delimiters = v128.or(delimiters, i8x16.eq(ending, delimiter));
      lowBytes = v128.or(lowBytes, i8x16.le_u(ending, quote));
    }
    if (v128.any_true(i16x8.shr_u(delimiters, 8))) return false;
    const mayBeBlank =
      v128.any_true(i16x8.shl(v128.or(delimiters, lowBytes), 8)) || isLineEnd(load<u8>(load<u32>(this.mark) + 1));
    return !mayBeBlank || !this.hasBlankRow(stride);
  }

  private hasBlankRow(stride: usize): bool {
    const delimiter = dialect.delimiter;
    for (let mark = this.mark, last = this.lastMark; mark < last; mark += stride) {
      const start = load<u32>(mark) + 1;
      const first = load<u8>(start);
      if (first > QUOTE && first !== delimiter) continue;
      if (isIgnored(withoutCr(spanOf(start, load<u32>(mark + stride))))) return true;
    }
    return false;
  }
}

function endingAt(mark: usize): u32 {
  return load<u16>(load<u32>(mark) - 1);
}

function hasTrailingDelimiter(record: u64, marks: usize, markCount: i32): bool {
  if (!dialect.trailingDelimiter || markCount !== dialect.fieldCount + 1) return false;
  const lastField = load<u64>(marks + ((<usize>dialect.fieldCount) << 2));
  const end = spanEnd(record);
  const text = skipBlanks(spanStart(lastField), end);
  return text === end || (text + 2 === end && load<u8>(text) === QUOTE && dialect.quoting);
}
