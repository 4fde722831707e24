import { BLOCK_ROWS, block, NO_COLUMN, Problem, withoutCr } from "./block";
import { JsonParser } from "./json-parser";
import { JsonPath } from "./json-path";
import { JsonShapes } from "./json-shapes";
import { isIgnored, RecordReader } from "./record-reader";
import { EMPTY_SPAN, spanEnd, spanOf, spanStart } from "./span";

export const jsonRoot = new JsonPath(0, 0, -1);

/** JSON Lines: a span is a value's JSON text, and is empty where the record lacks the path. */
export class JsonReader extends RecordReader {
  private readonly parser: JsonParser = new JsonParser();
  private readonly shapes: JsonShapes = new JsonShapes(this.parser);

  next(): bool {
    if (this.mark === this.lastMark) return false;
    block.clear();
    clearRows(0, BLOCK_ROWS);
    while (true) {
      const mark = this.shapes.readKnown(this.mark, this.lastMark);
      this.mark = mark;
      if (mark === this.lastMark || block.rowCount === BLOCK_ROWS) return true;
      this.mark = mark + 4;
      const record = withoutCr(load<u64>(mark));
      const row = block.rowCount;
      clearRows(row, row + 1);
      if (!isIgnored(record) && this.readFields(record, mark, 1)) block.addRow(record);
      else clearRows(row, row + 1);
    }
  }

  protected readFields(record: u64, _marks: usize, _markCount: i32): bool {
    const start = spanStart(record);
    const end = spanEnd(record);
    const parser = this.parser;
    if (parser.parseRecord(start, end, jsonRoot)) {
      this.shapes.learn(start, end);
      return true;
    }
    const problem = parser.tooDeep ? Problem.JsonTooDeep : Problem.NotJson;
    block.addProblem(record, problem, NO_COLUMN, spanOf(parser.failedAt, end));
    return false;
  }
}

function clearRows(from: u32, to: u32): void {
  const columns = block.columns;
  for (let index = 0; index < columns.length; index++) {
    const spans = columns[index].own;
    for (let at = spans + (from << 3), end = spans + (to << 3); at < end; at += 8) store<u64>(at, EMPTY_SPAN);
  }
}
