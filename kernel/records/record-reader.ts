import { isBlank, isLineEnd, QUOTE } from "../memory/ascii";
import { BLOCK_ROWS, block, NO_COLUMN, Problem, withoutCr } from "./block";
import { dialect, Syntax } from "./dialect";
import { Scanner } from "./scanner";
import { spanEnd, spanOf, spanStart } from "./span";

/** Turns a scanner's marks into blocks of rows. A subclass finds the fields of one syntax. */
export abstract class RecordReader {
  /** The mark before the next record, and the last mark. */
  protected mark: usize = 0;
  protected lastMark: usize = 0;
  protected sawCr: bool = false;
  private fault: usize = 0;
  private faultsEnd: usize = 0;

  begin(scanner: Scanner): void {
    this.mark = scanner.marks.start;
    this.lastMark = scanner.marks.end - 4;
    this.sawCr = scanner.sawCr;
    this.fault = scanner.faults.start;
    this.faultsEnd = scanner.faults.end;
  }

  /** Fills the block with the next rows, which may be none. Returns false when no record was left. */
  next(): bool {
    if (this.mark === this.lastMark) return false;
    block.clear();
    while (this.mark < this.lastMark && block.rowCount < BLOCK_ROWS) {
      const first = this.mark;
      let last = first + 4;
      while (!isLineEnd(load<u8>(load<u32>(last)))) last += 4;
      this.mark = last;
      const record = withoutCr(spanOf(load<u32>(first) + 1, load<u32>(last)));
      if (this.hasFault(record) || isIgnored(record)) continue;
      if (this.readFields(record, first, <i32>((last - first) >> 2))) block.addRow(record);
    }
    return true;
  }

  /** Sets each column's span for the block's next row, or notes a problem and returns false. */
  protected abstract readFields(record: u64, marks: usize, markCount: i32): bool;

  private hasFault(record: u64): bool {
    const end = spanEnd(record);
    if (this.fault === this.faultsEnd || load<u32>(this.fault) >= end) return false;
    block.addProblem(record, Problem.TextAfterQuote, NO_COLUMN, spanOf(load<u32>(this.fault), end));
    while (this.fault < this.faultsEnd && load<u32>(this.fault) < end) this.fault += 4;
    return true;
  }
}

/** Comments and blank rows are no records, except that every line of plain text is one. */
export function isIgnored(record: u64): bool {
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
