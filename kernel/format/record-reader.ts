import { Syntax } from "../abi";
import { isBlank, QUOTE } from "../memory/ascii";
import { Source } from "../vector/batch";
import { Dialect } from "../vector/dialect";
import { spanEnd, spanStart } from "../vector/span";
import { Scanner } from "./scanner";

/** Turns a scanner's offsets into batches. */
export abstract class RecordReader extends Source {
  /** The offset before the next record, and the last offset. */
  protected offset: usize = 0;
  protected lastOffset: usize = 0;
  protected sawCr: bool = false;

  begin(scanner: Scanner): void {
    this.offset = scanner.offsets.start;
    this.lastOffset = scanner.offsets.end - 4;
    this.sawCr = scanner.sawCr;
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
