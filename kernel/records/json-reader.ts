import { block, NO_COLUMN, Problem } from "./block";
import { JsonParser } from "./json-parser";
import { JsonPath } from "./json-path";
import { JsonShapes } from "./json-shapes";
import { RecordReader } from "./record-reader";
import { EMPTY_SPAN, spanEnd, spanOf, spanStart } from "./span";

export const jsonRoot = new JsonPath(0, 0, -1);

/** JSON Lines: a span is a value's JSON text, and is empty where the record lacks the path. */
export class JsonReader extends RecordReader {
  private readonly parser: JsonParser = new JsonParser();
  private readonly shapes: JsonShapes = new JsonShapes(this.parser);

  protected readFields(record: u64, _marks: usize, _markCount: i32): bool {
    const start = spanStart(record);
    const end = spanEnd(record);
    clearRow();
    if (this.shapes.match(start, end)) return true;
    clearRow();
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

function clearRow(): void {
  const columns = block.columns;
  for (let index = 0; index < columns.length; index++) columns[index].set(block.rowCount, EMPTY_SPAN);
}
