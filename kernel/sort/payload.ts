import { COMMA, CR, LF, QUOTE, skipBlanks } from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { copyRecord } from "../memory/bytes";
import { isUtf8 } from "../memory/utf8";
import { RowWriter } from "../output/row-writer";
import { block, Column, Problem } from "../records/block";
import { cell } from "../records/cell";
import { dialect, Syntax } from "../records/dialect";
import { spanEnd, spanLength, spanStart } from "../records/span";
import { findStrayKey } from "./stray-key";

export enum PayloadMode {
  /** Only the order is of interest. */
  None,
  /** The record's own bytes. */
  Record,
  /** Its fields' own bytes, in the output's order. */
  Fields,
  /** The text of its fields, in the output's format. */
  Cells,
}

const CR_LF: u16 = CR | ((<u16>LF) << 8);

/** Writes a record as it is to appear in the output. */
class Payload {
  mode: PayloadMode = PayloadMode.None;
  isCrLf: bool = false;
  /** Whether a line that ends in CRLF among LFs stays so. */
  keepsCr: bool = false;
  /** In Record mode, written as it is; else the text of a first cell. */
  readonly label: ByteList = new ByteList();
  readonly columns: Column[] = [];
  writer: RowWriter | null = null;
  /** A key of a JSON record that no column was there for. */
  readonly strayKey: ByteList = new ByteList();

  @inline get isBareRecord(): bool {
    return this.mode === PayloadMode.Record && this.label.length === 0;
  }

  /** Notes the problem of a row that cannot be written. */
  @inline accepts(row: u32, record: u64): bool {
    return this.mode !== PayloadMode.Cells || this.fitsCells(row, record);
  }

  @inline push(out: ByteList, row: u32, record: u64): void {
    if (this.isBareRecord) this.pushLine(out, spanStart(record), spanEnd(record));
    else this.pushOther(out, row, record);
  }

  /** For a line that belongs to the record above. */
  pushUnlabelled(out: ByteList, row: u32, record: u64): void {
    if (this.mode === PayloadMode.Record) this.pushLine(out, spanStart(record), spanEnd(record));
    else this.pushOther(out, row, record);
  }

  @inline private pushLine(out: ByteList, start: usize, end: usize): void {
    const at = out.reserve(end - start + 2);
    const isCrLf = this.isCrLf;
    const keepsCr = this.keepsCr;
    const lineEnd = inline.always(storeLine(at, start, end, isCrLf, keepsCr));
    out.end = lineEnd;
  }

  private pushOther(out: ByteList, row: u32, record: u64): void {
    if (this.mode === PayloadMode.Record) this.pushLabelled(out, spanStart(record), spanEnd(record));
    else if (this.mode !== PayloadMode.None) this.pushCells(out, row);
  }

  private pushLabelled(out: ByteList, start: usize, end: usize): void {
    out.pushBytes(this.label.start, this.label.length);
    if (dialect.syntax === Syntax.JsonLines) {
      // The label opens the object.
      start = skipBlanks(start, end) + 1;
      if (load<u8>(skipBlanks(start, end)) === QUOTE) out.push<u8>(COMMA);
    }
    this.pushLine(out, start, end);
  }

  private pushCells(out: ByteList, row: u32): void {
    const writer = changetype<RowWriter>(this.writer);
    writer.out = out;
    if (this.label.length > 0) writer.text(this.label.start, this.label.length);
    for (let index = 0; index < this.columns.length; index++) {
      const span = this.columns[index].at(row);
      if (this.mode === PayloadMode.Fields) writer.verbatim(spanStart(span), spanLength(span));
      else {
        cell.read(span, true);
        writer.text(cell.start, cell.length);
      }
    }
    writer.endRow();
  }

  private fitsCells(row: u32, record: u64): bool {
    if (dialect.syntax === Syntax.JsonLines && this.strayKey.length === 0) {
      const key = findStrayKey(record, this.columns, row);
      // With its quotes, so that an empty key counts too.
      if (key !== 0) this.strayKey.pushBytes(spanStart(key) - 1, spanLength(key) + 2);
    }
    if (isUtf8(spanStart(record), spanLength(record))) return true;
    for (let index = 0; index < this.columns.length; index++) {
      const column = this.columns[index];
      const span = column.at(row);
      if (isUtf8(spanStart(span), spanLength(span))) continue;
      block.addProblem(record, Problem.NotUtf8, column.id, span);
      return false;
    }
    return true;
  }
}

export const payload = new Payload();

/** Needs room for two bytes more than the line. Returns the end of what it wrote. */
export function storeLine(at: usize, start: usize, end: usize, isCrLf: bool, keepsCr: bool): usize {
  const length = end - start;
  inline.always(copyRecord(at, start, length));
  const hasCr = isCrLf || (keepsCr && load<u16>(end) === CR_LF);
  store<u16>(at + length, hasCr ? CR_LF : LF);
  return at + length + 1 + usize(hasCr);
}
