import { ABSENT, RecordError, Storage } from "../abi";
import { Arena } from "../memory/arena";
import { ByteList } from "../memory/byte-list";
import { hasByteFrom } from "../memory/bytes";
import { isUtf8 } from "../memory/utf8";
import { NumberStyle } from "../number/style";
import { Dialect } from "./dialect";
import { BATCH_ROWS, newRowList, setRowAt } from "./row-list";
import { spanEnd, spanLength, spanStart, withoutCr } from "./span";
import { Column, Vector } from "./vector";

/** How much of a bad value a message may quote. */
const QUOTED_BYTES: usize = 256;

/** Up to BATCH_ROWS rows as columns, with the records that they came from. A source fills the same one again and again. */
export class Batch {
  rowCount: u32 = 0;
  /** Changes whenever the rows do, which makes what was computed from them stale. */
  version: u64 = 0;
  readonly columns: Column[] = [];
  /** Holds what the vectors point to, until the next rows come. */
  readonly arena: Arena = new Arena();
  /** How the records are written, and the name that their input goes by. */
  readonly dialect: Dialect = new Dialect();
  readonly label: ByteList = new ByteList();
  /** How numbers are read from text that no column holds. */
  readonly textStyle: NumberStyle = new NumberStyle();
  /** List.Errors in abi.ts has its layout. */
  readonly errors: ByteList = new ByteList();
  /** A record's address plus this is its ordinal, which rises through the inputs. */
  ordinalBase: u64 = 0;
  hasRejects: bool = false;
  /** The rows so far that were not rejected. */
  acceptedCount: f64 = 0;

  private readonly records: Vector = this.newVector(Storage.Raw);
  /** Until the records' spans are asked for, only where the offsets of their line ends are. */
  private lineEnds: usize = 0;
  private lineEndStride: usize = 0;
  private mayHaveCr: bool = false;
  private readonly rejected: usize = heap.alloc(BATCH_ROWS);
  private readonly keptRows: usize = newRowList();
  private asciiVersion: u64 = 0;
  private wasAscii: bool = false;

  newVector(storage: Storage): Vector {
    return new Vector(storage, this.arena, this.textStyle);
  }

  addColumn(storage: Storage): Column {
    const isRaw = storage === Storage.Raw;
    const column = new Column(storage, this.arena, isRaw ? new NumberStyle() : this.textStyle);
    column.columnId = this.columns.push(column) - 1;
    if (isRaw) column.dialect = this.dialect;
    return column;
  }

  /** Starts a batch whose rows come one at a time: set each column's value at `rowCount`, then call `addRow`. */
  clear(): void {
    this.setRows(0, 0, 0, false);
    for (let index = 0; index < this.columns.length; index++) {
      this.columns[index].useOwnValues();
      this.columns[index].clear();
    }
  }

  /** Where the span of the next row's record goes, for a reader that adds many rows and then sets `rowCount`. */
  @inline get nextRecord(): usize {
    return this.records.own + (this.rowCount << 3);
  }

  @inline addRow(record: u64): void {
    this.records.set(this.rowCount++, record);
  }

  /** Starts a batch whose records lie between the offsets of line ends, which are a fixed distance apart. */
  setRows(count: u32, lineEnds: usize, stride: usize, mayHaveCr: bool): void {
    this.version++;
    this.arena.reset();
    this.hasRejects = false;
    this.rowCount = count;
    this.mayHaveCr = mayHaveCr;
    this.lineEnds = lineEnds;
    this.lineEndStride = stride;
  }

  /** The spans of the whole records, without their line ends. */
  recordSpans(): Vector {
    let offset = this.lineEnds;
    if (offset === 0) return this.records;
    const stride = this.lineEndStride;
    const mayHaveCr = this.mayHaveCr;
    let before = <u64>load<u32>(offset);
    for (let at = this.records.own, end = at + (this.rowCount << 3); at < end; at += 8) {
      offset += stride;
      const lineEnd = <u64>load<u32>(offset);
      const span = before | (lineEnd << 32);
      store<u64>(at, mayHaveCr ? inline.always(withoutCr(span)) : span);
      before = lineEnd;
    }
    this.lineEnds = 0;
    return this.records;
  }

  /** Whether the records, and all that lies between them, are ASCII. The batch must have rows. */
  get isAscii(): bool {
    if (this.asciiVersion === this.version) return this.wasAscii;
    const records = this.recordSpans();
    const start = spanStart(records.at(0));
    this.asciiVersion = this.version;
    this.wasAscii = !hasByteFrom(start, spanEnd(records.at(this.rowCount - 1)) - start, 0x80);
    return this.wasAscii;
  }

  @inline ordinalOf(record: u64): u64 {
    return this.ordinalBase + <u64>spanStart(record);
  }

  /** Notes a record that is no row. For a wrong number of fields, `columnId` is that number. */
  addError(record: u64, code: RecordError, text: u64, columnId: i32 = ABSENT): void {
    const errors = this.errors;
    errors.push<u32>(<u32>spanStart(record));
    errors.push<u32>(<u32>spanEnd(record));
    errors.push<u32>(code);
    errors.push<i32>(columnId);
    errors.pushSized(spanStart(text), min(spanLength(text), QUOTED_BYTES));
  }

  /** Marks a row for `dropRejected`. Only its first error is noted. */
  reject(row: u32, code: RecordError, text: u64, columnId: i32): void {
    if (this.isRejected(row)) return;
    if (!this.hasRejects) memory.fill(this.rejected, 0, BATCH_ROWS);
    this.hasRejects = true;
    this.acceptedCount--;
    store<bool>(this.rejected + row, true);
    this.addError(this.recordSpans().at(row), code, text, columnId);
  }

  /** Rejects the row unless its field is UTF-8. */
  acceptsUtf8(fields: Vector, row: u32): bool {
    const span = fields.at(row);
    if (isUtf8(spanStart(span), spanLength(span))) return true;
    this.reject(row, RecordError.NotUtf8, span, fields.columnId);
    return false;
  }

  /** Rejects the row if the vector has an error there, and returns whether it has. */
  rejectError(vector: Vector, row: u32): bool {
    const error = vector.errorAt(row);
    if (error) this.reject(row, error.code, error.text, error.columnId);
    return error !== null;
  }

  rejectErrors(vector: Vector): void {
    if (vector.hasErrors) for (let row: u32 = 0; row < this.rowCount; row++) this.rejectError(vector, row);
  }

  @inline isRejected(row: u32): bool {
    return this.hasRejects && load<bool>(this.rejected + row);
  }

  /** Returns whether there were any. The rows are then numbered anew. */
  dropRejected(): bool {
    if (!this.hasRejects) return false;
    let count: u32 = 0;
    for (let row: u32 = 0; row < this.rowCount; row++) {
      if (!this.isRejected(row)) setRowAt(this.keptRows, count++, row);
    }
    this.keep(this.keptRows, count);
    return true;
  }

  /** Keeps only these rows, which are in rising order and not rejected. */
  keep(rows: usize, count: u32): void {
    this.hasRejects = false;
    if (count === this.rowCount) return;
    this.recordSpans().keep(rows, count);
    for (let index = 0; index < this.columns.length; index++) this.columns[index].keep(rows, count);
    this.rowCount = count;
    this.version++;
  }
}

/** Where batches come from: the records of some text, or finished groups. */
export abstract class Source {
  /** Fills the batch with the next rows, which may be none. Returns false when nothing was left. */
  abstract next(batch: Batch): bool;
}
