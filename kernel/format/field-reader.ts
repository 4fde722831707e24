import { RecordError } from "../abi";
import { isLineEnd } from "../memory/ascii";
import { Batch } from "../vector/batch";
import { batchRows } from "../vector/row-list";
import { spanEnd, spanOf, withoutCr } from "../vector/span";
import { isIgnored, RecordReader } from "./record-reader";
import { Scanner } from "./scanner";

/** Reads records one by one, whatever they hold. A subclass finds their fields, and has a faster way for the usual ones. */
export abstract class FieldReader extends RecordReader {
  private stray: usize = 0;
  private straysEnd: usize = 0;

  begin(scanner: Scanner): void {
    super.begin(scanner);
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
