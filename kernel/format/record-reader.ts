import { RecordError, Syntax } from "../abi";
import { isBlank, isLineEnd, QUOTE } from "../memory/ascii";
import { Batch, Source } from "../vector/batch";
import { Dialect } from "../vector/dialect";
import { batchRows } from "../vector/row-list";
import { spanEnd, spanOf, spanStart, withoutCr } from "../vector/span";
import { Scanner } from "./scanner";

/** Turns a scanner's offsets into batches. A subclass finds the fields of one syntax. */
export abstract class RecordReader extends Source {
  /** The offset before the next record, and the last offset. */
  protected offset: usize = 0;
  protected lastOffset: usize = 0;
  protected sawCr: bool = false;
  private stray: usize = 0;
  private straysEnd: usize = 0;

  begin(scanner: Scanner): void {
    this.offset = scanner.offsets.start;
    this.lastOffset = scanner.offsets.end - 4;
    this.sawCr = scanner.sawCr;
    this.stray = scanner.strayTexts.start;
    this.straysEnd = scanner.strayTexts.end;
  }

  next(batch: Batch): bool {
    if (this.offset === this.lastOffset) return false;
    batch.clear();
    while (this.offset < this.lastOffset && batch.rowCount < batchRows) {
      const first = this.offset;
      let last = first + 4;
      while (!isLineEnd(load<u8>(load<u32>(last)))) last += 4;
      this.offset = last;
      const record = withoutCr(spanOf(load<u32>(first) + 1, load<u32>(last)));
      if (this.hasStrayText(batch, record) || isIgnored(record, batch.dialect)) continue;
      if (this.readFields(batch, record, first, <i32>((last - first) >> 2))) batch.addRow(record);
    }
    return true;
  }

  /** Sets each column's span for the batch's next row, or notes an error and returns false. */
  protected abstract readFields(batch: Batch, record: u64, offsets: usize, offsetCount: i32): bool;

  private hasStrayText(batch: Batch, record: u64): bool {
    const end = spanEnd(record);
    if (this.stray === this.straysEnd || load<u32>(this.stray) >= end) return false;
    batch.addError(record, RecordError.TextAfterQuote, spanOf(load<u32>(this.stray), end));
    while (this.stray < this.straysEnd && load<u32>(this.stray) < end) this.stray += 4;
    return true;
  }
}

/** Comments and blank rows are no records, except that every line of plain text is one. */
export function isIgnored(record: u64, dialect: Dialect): bool {
  const start = spanStart(record);
  const end = spanEnd(record);
  if (<i32>load<u8>(start) === dialect.comment) return true;
  if (dialect.syntax === Syntax.Lines) return false;
  // With one column, `""` is how a row with an empty cell is written.
  const skipsEmptyQuotes = dialect.quoting && dialect.fieldCount !== 1;
  for (let at = start; at < end; at++) {
    const byte = load<u8>(at);
    if (skipsEmptyQuotes && byte === QUOTE && load<u8>(at + 1) === QUOTE && load<u8>(at + 2) !== QUOTE) at++;
    else if (byte !== dialect.delimiter && !isBlank(byte)) return false;
  }
  return true;
}
