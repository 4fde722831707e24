import { RecordError } from "../abi";
import { Batch } from "../vector/batch";
import { batchRows } from "../vector/row-list";
import { EMPTY_SPAN, spanEnd, spanOf, spanStart, withoutCr } from "../vector/span";
import { JsonParser } from "./json-parser";
import { JsonShapes } from "./json-shapes";
import { isIgnored, RecordReader } from "./record-reader";

/** Little enough that the text and its index stay in the first-level cache. */
const INDEXED_BYTES: usize = 8192;
/** After this many lines of unknown shapes in one batch, some batches go straight to the parser. */
const MOST_MISSES = 16;
const BATCHES_BETWEEN_TRIES = 32;
/** The shapes of a file's start must not keep out those that come later. */
const TRIES_BEFORE_FORGETTING = 16;

/** JSON Lines: a span is a value's JSON text, and is empty where the record lacks the path. */
export class JsonReader extends RecordReader {
  readonly parser: JsonParser = new JsonParser();
  private readonly shapes: JsonShapes = new JsonShapes();
  private batchesUntilShapes: i32 = 0;
  private tryCount: i32 = 0;

  next(batch: Batch): bool {
    if (this.offset === this.lastOffset) return false;
    batch.clear();
    clearRows(batch, 0, batchRows);
    if (this.batchesUntilShapes > 0) this.batchesUntilShapes--;
    else this.readByShapes(batch);
    this.parseRest(batch);
    return true;
  }

  /** Stops early when the lines have too many shapes. */
  private readByShapes(batch: Batch): void {
    for (let missCount = 0; missCount < MOST_MISSES; missCount++) {
      this.offset = this.shapes.readKnown(batch, this.offset, this.lastOffset);
      if (this.offset === this.lastOffset || batch.rowCount === batchRows) return;
      const record = this.takeRecord();
      const parser = this.parser;
      clearRows(batch, batch.rowCount, batch.rowCount + 1);
      parser.index(spanStart(record), spanEnd(record) + 1);
      const isRow = this.addRecord(batch, record, true);
      if (isRow && parser.isReplayable) this.shapes.learn(spanStart(record), spanEnd(record), parser.scalars);
    }
    this.batchesUntilShapes = BATCHES_BETWEEN_TRIES;
    if (++this.tryCount % TRIES_BEFORE_FORGETTING === 0) this.shapes.forget();
  }

  private parseRest(batch: Batch): void {
    for (let indexedEnd: usize = 0; this.offset < this.lastOffset && batch.rowCount < batchRows; ) {
      const record = inline.always(this.takeRecord());
      if (spanEnd(record) >= indexedEnd) {
        const wantedEnd = max(spanEnd(record), spanStart(record) + INDEXED_BYTES);
        indexedEnd = min<usize>(wantedEnd, load<u32>(this.lastOffset)) + 1;
        this.parser.index(spanStart(record), indexedEnd);
      }
      inline.always(this.addRecord(batch, record, false));
    }
  }

  private takeRecord(): u64 {
    this.offset += 4;
    return withoutCr(load<u64>(this.offset - 4));
  }

  private addRecord(batch: Batch, record: u64, notesScalars: bool): bool {
    const parser = this.parser;
    const start = spanStart(record);
    const end = spanEnd(record);
    const row = batch.rowCount;
    if (<i32>load<u8>(start) === batch.dialect.comment) return false;
    if ((!notesScalars && parser.parseQuickly(start, end, row)) || parser.parseCarefully(start, end, row)) {
      batch.addRow(record);
      return true;
    }
    clearRows(batch, row, row + 1);
    const error = parser.tooDeep ? RecordError.JsonTooDeep : RecordError.NotJson;
    if (!isIgnored(record, batch.dialect)) batch.addError(record, error, spanOf(parser.failedAt, end));
    return false;
  }
}

function clearRows(batch: Batch, from: u32, to: u32): void {
  const columns = batch.columns;
  for (let index = 0; index < columns.length; index++) {
    const spans = columns[index].own;
    for (let at = spans + (from << 3), end = spans + (to << 3); at < end; at += 8) store<u64>(at, EMPTY_SPAN);
  }
}
