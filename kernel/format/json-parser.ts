import { MAX_JSON_DEPTH } from "../abi";
import { BACKSLASH, COLON, COMMA, CR, isBlank, OPEN_BRACE, OPEN_BRACKET, QUOTE } from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { findByte } from "../memory/bytes";
import { spanOf } from "../vector/span";
import { JsonPath } from "./json-path";
import { skipScalar, skipString, unescapeJson } from "./json-text";

/** Shapes go no deeper, so that a value within one is refused no later than the parser would refuse it. */
export const MAX_SHAPE_DEPTH = 32;
// Each closing bracket is two above its opening one.
const TO_CLOSING: u8 = 2;

/** A value that the parser met, as `JsonShapes` learns it. */
@unmanaged
export class ValueSeen {
  start: usize;
  end: usize;
  path: JsonPath | null;
}

/** Checks any JSON, and sets the spans of the columns whose paths it meets, at one row. */
export class JsonParser {
  /** The outermost values of the last record that hold nothing wanted, other than objects. */
  readonly values: ByteList = new ByteList();
  /** Whether replaying `values` would set the same columns. */
  replayable: bool = true;
  tooDeep: bool = false;
  /** Where the last record stopped being JSON. */
  failedAt: usize = 0;
  private end: usize = 0;
  private row: u32 = 0;
  private recordNumber: u64 = 0;
  private readonly key: ByteList = new ByteList();

  parseRecord(start: usize, end: usize, root: JsonPath, row: u32): bool {
    this.row = row;
    this.recordNumber++;
    this.values.clear();
    this.replayable = true;
    this.tooDeep = false;
    this.end = end;
    const at = this.skipSpace(start);
    const after = load<u8>(at) === OPEN_BRACE ? this.parseValue(at, root, 0, true) : this.fail(at);
    if (after === 0) return false;
    this.failedAt = this.skipSpace(after);
    return this.failedAt === end;
  }

  /** Skips a value that lies at least `depth` deep in a record ending at `end`. Returns its end, or 0. */
  skipValue(at: usize, end: usize, depth: i32): usize {
    this.end = end;
    return this.parseValue(at, null, depth, false);
  }

  private parseValue(start: usize, path: JsonPath | null, depth: i32, noted: bool): usize {
    const first = load<u8>(start);
    const isContainer = first === OPEN_BRACE || first === OPEN_BRACKET;
    const hasWantedParts = path !== null && path.children.length > 0;
    const column = path ? path.column : null;
    if (path && depth > 0 && path.clearBelow(this.row, this.recordNumber)) this.replayable = false;
    // An object's keys become part of the shape. An array's length varies too much for that.
    const isStructure = isContainer && (hasWantedParts || (first === OPEN_BRACE && !column));
    const end = isContainer ? this.parseContainer(start, path, depth + 1, noted && isStructure) : skipScalar(start);
    if (end === 0) return isContainer ? 0 : this.fail(start);
    if (path && column) {
      path.span = spanOf(start, end);
      path.recordNumber = this.recordNumber;
      column.set(this.row, path.span);
      column.seen = true;
      if (isStructure) this.replayable = false;
    }
    if (noted && !isStructure) {
      const value = changetype<ValueSeen>(this.values.reserve(offsetof<ValueSeen>()));
      value.start = start;
      value.end = end;
      value.path = path;
      this.values.end += offsetof<ValueSeen>();
    }
    return end;
  }

  private parseContainer(start: usize, path: JsonPath | null, depth: i32, noted: bool): usize {
    if (depth > MAX_JSON_DEPTH) {
      this.tooDeep = true;
      return this.fail(start);
    }
    if (noted && depth > MAX_SHAPE_DEPTH) this.replayable = false;
    const isObject = load<u8>(start) === OPEN_BRACE;
    const closing = load<u8>(start) + TO_CLOSING;
    let at = this.skipSpace(start + 1);
    if (load<u8>(at) === closing) return at + 1;
    for (let index = 0; at < this.end; index++) {
      let child: JsonPath | null = null;
      if (isObject) {
        const keyEnd = load<u8>(at) === QUOTE ? skipString(at) : 0;
        if (keyEnd === 0) return this.fail(at);
        if (path) child = this.findKey(path, at + 1, keyEnd - 1);
        at = this.skipSpace(keyEnd);
        if (load<u8>(at) !== COLON) return this.fail(at);
        at = this.skipSpace(at + 1);
      } else if (path) {
        child = path.findIndex(index);
      }
      at = this.parseValue(at, child, depth, noted);
      if (at === 0) return 0;
      at = this.skipSpace(at);
      if (load<u8>(at) === closing) return at + 1;
      if (load<u8>(at) !== COMMA) return this.fail(at);
      at = this.skipSpace(at + 1);
    }
    return this.fail(at);
  }

  private findKey(path: JsonPath, start: usize, end: usize): JsonPath | null {
    if (findByte(start, end, BACKSLASH) === end) return path.findKey(start, end - start);
    unescapeJson(start, end, this.key);
    return path.findKey(this.key.start, this.key.length);
  }

  @inline private skipSpace(at: usize): usize {
    while (load<u8>(at) <= 0x20 && at < this.end && (isBlank(load<u8>(at)) || load<u8>(at) === CR)) at++;
    return at;
  }

  private fail(at: usize): usize {
    this.failedAt = at;
    return 0;
  }
}
