import { CR, LF } from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { SLACK } from "../memory/layout";
import { spanEnd, spanStart } from "./span";

/** Few enough rows that their text and every column's vectors stay in the first-level cache. */
export const BLOCK_ROWS: u32 = 256;
/** An ordinal is the number of a record's input, and in this many bits below that its offset there. */
export const ORDINAL_OFFSET_BITS: u64 = 46;

export enum Problem {
  FieldCount,
  TextAfterQuote,
  NotUtf8,
  NotNumber,
  AmbiguousNumber,
  NumberTooLarge,
  NotTime,
  AmbiguousTime,
  NotJson,
  JsonTooDeep,
  BucketTooLarge,
}

export const NO_COLUMN = -1;

/** One span for each row of the block. */
export class Column {
  /** Where the first span is, and how far apart they are. */
  spans: usize = 0;
  stride: usize = 8;
  /** Which field of the current input this is, from 0. */
  field: i32 = 0;
  /** Whether any JSON record had this path. */
  seen: bool = false;
  /** Its own list of spans. */
  readonly own: usize = heap.alloc(BLOCK_ROWS << 3);

  constructor(public readonly id: i32) {}

  @inline at(row: u32): u64 {
    return load<u64>(this.spans + row * this.stride);
  }

  /** Writes to the column's own list, which `useOwnSpans` brings into use. */
  @inline set(row: u32, span: u64): void {
    store<u64>(this.own + (row << 3), span);
  }

  @inline useOwnSpans(): void {
    this.spans = this.own;
    this.stride = 8;
  }

  keep(rows: usize, count: u32): void {
    for (let index: u32 = 0; index < count; index++) this.set(index, this.at(rowAt(rows, index)));
    this.useOwnSpans();
  }
}

/** A list of row numbers. */
export function newRowList(): usize {
  return heap.alloc((BLOCK_ROWS << 2) + SLACK);
}

export function rowAt(rows: usize, index: u32): u32 {
  return load<u32>(rows + (index << 2));
}

export function setRowAt(rows: usize, index: u32, row: u32): void {
  store<u32>(rows + (index << 2), row);
}

/** The rows being worked on, as columns. */
class Block {
  rowCount: u32 = 0;
  readonly columns: Column[] = [];
  /** Six u32 for each bad record: its start and end, a Problem, the column's id, and the start and end of the text. */
  readonly problems: ByteList = new ByteList();
  /** A record's address plus this is its ordinal, which rises through the inputs. */
  ordinalBase: u64 = 0;

  private readonly records: Column = new Column(NO_COLUMN);
  /** Until the records' spans are asked for, only where the marks of their line ends are. */
  private lineEndMarks: usize = 0;
  private lineEndStride: usize = 0;
  private mayHaveCr: bool = false;
  private readonly rejected: usize = heap.alloc(BLOCK_ROWS);
  private readonly keptRows: usize = newRowList();
  hasRejects: bool = false;

  addColumn(): Column {
    const column = new Column(this.columns.length);
    this.columns.push(column);
    return column;
  }

  /** Starts a block whose rows come one at a time: set each column's span at `rowCount`, then call `addRow`. */
  clear(): void {
    this.rowCount = 0;
    this.lineEndMarks = 0;
    this.records.useOwnSpans();
    for (let index = 0; index < this.columns.length; index++) this.columns[index].useOwnSpans();
  }

  /** Where the span of the next row's record goes, for a reader that adds many rows and then sets `rowCount`. */
  @inline get nextRecord(): usize {
    return this.records.own + (this.rowCount << 3);
  }

  @inline addRow(record: u64): void {
    this.records.set(this.rowCount++, record);
  }

  /** Starts a block whose records lie between line end marks a fixed distance apart. */
  setRows(count: u32, lineEndMarks: usize, stride: usize, mayHaveCr: bool): void {
    this.rowCount = count;
    this.mayHaveCr = mayHaveCr;
    this.lineEndMarks = lineEndMarks;
    this.lineEndStride = stride;
  }

  /** The spans of the whole records, without their line ends. */
  recordSpans(): Column {
    let mark = this.lineEndMarks;
    if (mark === 0) return this.records;
    const stride = this.lineEndStride;
    const mayHaveCr = this.mayHaveCr;
    let before = <u64>load<u32>(mark);
    for (let at = this.records.own, end = at + (this.rowCount << 3); at < end; at += 8) {
      mark += stride;
      const lineEnd = <u64>load<u32>(mark);
      const span = before | (lineEnd << 32);
      store<u64>(at, mayHaveCr ? inline.always(withoutCr(span)) : span);
      before = lineEnd;
    }
    this.records.useOwnSpans();
    this.lineEndMarks = 0;
    return this.records;
  }

  @inline ordinalOf(record: u64): u64 {
    return this.ordinalBase + <u64>spanStart(record);
  }

  /** Notes a record that never became a row. */
  addProblem(record: u64, problem: Problem, columnId: i32, text: u64): void {
    const problems = this.problems;
    problems.push<u32>(<u32>spanStart(record));
    problems.push<u32>(<u32>spanEnd(record));
    problems.push<u32>(problem);
    problems.push<i32>(columnId);
    problems.push<u32>(<u32>spanStart(text));
    problems.push<u32>(<u32>spanEnd(text));
  }

  /** Marks a row for `dropRejected`. Only its first problem is noted. */
  reject(row: u32, problem: Problem, column: Column): void {
    if (this.isRejected(row)) return;
    if (!this.hasRejects) memory.fill(this.rejected, 0, BLOCK_ROWS);
    this.hasRejects = true;
    store<bool>(this.rejected + row, true);
    this.addProblem(this.recordSpans().at(row), problem, column.id, column.at(row));
  }

  @inline isRejected(row: u32): bool {
    return this.hasRejects && load<bool>(this.rejected + row);
  }

  /** Returns whether there were any. The rows are then numbered anew, so whatever was read from them is stale. */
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
  }
}

/** Trims the CR of a CRLF from a span that reaches to a line end's mark. */
export function withoutCr(span: u64): u64 {
  const end = spanEnd(span);
  const isCrLf = u64(load<u16>(end - 1) === (((<u16>LF) << 8) | CR)) & u64(end > spanStart(span));
  return span - (isCrLf << 32);
}

export const block = new Block();
