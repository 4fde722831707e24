import { ABSENT, RecordError } from "../abi";
import { Batch } from "../vector/batch";
import { batchRows } from "../vector/row-list";
import { EMPTY_SPAN, spanEnd, spanOf, spanStart, withoutCr } from "../vector/span";
import { JsonParser } from "./json-parser";
import { JsonPath } from "./json-path";
import { JsonShapes } from "./json-shapes";
import { isIgnored, RecordReader } from "./record-reader";

/** JSON Lines: a span is a value's JSON text, and is empty where the record lacks the path. */
export class JsonReader extends RecordReader {
  readonly root: JsonPath = new JsonPath(0, 0, ABSENT);
  private readonly parser: JsonParser = new JsonParser();
  private readonly shapes: JsonShapes = new JsonShapes(this.parser);

  next(batch: Batch): bool {
    if (this.offset === this.lastOffset) return false;
    batch.clear();
    clearRows(batch, 0, batchRows);
    while (true) {
      const offset = this.shapes.readKnown(batch, this.offset, this.lastOffset);
      this.offset = offset;
      if (offset === this.lastOffset || batch.rowCount === batchRows) return true;
      this.offset = offset + 4;
      const record = withoutCr(load<u64>(offset));
      const row = batch.rowCount;
      clearRows(batch, row, row + 1);
      if (!isIgnored(record, batch.dialect) && this.readFields(batch, record, offset, 1)) batch.addRow(record);
      else clearRows(batch, row, row + 1);
    }
  }

  protected readFields(batch: Batch, record: u64, _offsets: usize, _offsetCount: i32): bool {
    const start = spanStart(record);
    const end = spanEnd(record);
    const parser = this.parser;
    if (parser.parseRecord(start, end, this.root, batch.rowCount)) {
      this.shapes.learn(start, end);
      return true;
    }
    const error = parser.tooDeep ? RecordError.JsonTooDeep : RecordError.NotJson;
    batch.addError(record, error, spanOf(parser.failedAt, end));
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
