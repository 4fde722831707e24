import { Syntax } from "../abi";
import { COMMA, CR, LF, QUOTE, skipBlanks } from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { copyRecord } from "../memory/bytes";
import { Batch } from "../vector/batch";
import { spanEnd, spanStart } from "../vector/span";

const CR_LF: u16 = CR | ((<u16>LF) << 8);

/** Writes records as their own bytes. */
export class RecordWriter {
  isCrLf: bool = false;
  /** Whether a line that ends in CRLF among LFs stays so. */
  keepsCr: bool = false;

  @inline write(out: ByteList, record: u64): void {
    this.writeLine(out, spanStart(record), spanEnd(record));
  }

  /** The batch's label goes before the record as it is. */
  writeLabelled(out: ByteList, batch: Batch, record: u64): void {
    let start = spanStart(record);
    const end = spanEnd(record);
    out.pushBytes(batch.label.start, batch.label.length);
    if (batch.dialect.syntax === Syntax.JsonLines) {
      // The label opens the object.
      start = skipBlanks(start, end) + 1;
      if (load<u8>(skipBlanks(start, end)) === QUOTE) out.push<u8>(COMMA);
    }
    this.writeLine(out, start, end);
  }

  @inline private writeLine(out: ByteList, start: usize, end: usize): void {
    const at = out.reserve(end - start + 2);
    const isCrLf = this.isCrLf;
    const keepsCr = this.keepsCr;
    const lineEnd = inline.always(storeLine(at, start, end, isCrLf, keepsCr));
    out.end = lineEnd;
  }
}

/** Needs room for two bytes more than the line. Returns the end of what it wrote. */
export function storeLine(at: usize, start: usize, end: usize, isCrLf: bool, keepsCr: bool): usize {
  const length = end - start;
  inline.always(copyRecord(at, start, length));
  const hasCr = isCrLf || (keepsCr && load<u16>(end) === CR_LF);
  store<u16>(at + length, hasCr ? CR_LF : LF);
  return at + length + 1 + usize(hasCr);
}
