import { equalBytes } from "../memory/bytes";
import { EMPTY_SPAN } from "../vector/span";
import { Column } from "../vector/vector";

/** A place in a JSON record that a column wants, or that lies on the way to one. */
export class JsonPath {
  column: Column | null = null;
  /** The value that was last found here, and in which of the parser's records. */
  span: u64 = EMPTY_SPAN;
  recordNumber: u64 = 0;
  readonly children: JsonPath[] = [];

  /** `index` is the key as an array index, or -1. */
  constructor(
    private readonly key: usize,
    private readonly keyLength: usize,
    private readonly index: i32,
  ) {}

  findKey(key: usize, length: usize): JsonPath | null {
    for (let at = 0; at < this.children.length; at++) {
      const child = this.children[at];
      if (child.keyLength === length && equalBytes(child.key, key, length)) return child;
    }
    return null;
  }

  /** Finds or adds the path below this one. The key's bytes must stay where they are. */
  childFor(key: usize, length: usize, index: i32): JsonPath {
    const known = this.findKey(key, length);
    return known ? known : this.children[this.children.push(new JsonPath(key, length, index)) - 1];
  }

  findIndex(index: i32): JsonPath | null {
    for (let at = 0; at < this.children.length; at++) {
      if (this.children[at].index === index) return this.children[at];
    }
    return null;
  }

  /**
   * Of a repeated key only the last counts, so this clears what an earlier one set below this path, and returns whether
   * there was any. A column may also be spelt as a dotted key, whose value stays.
   */
  clearBelow(row: u32, recordNumber: u64): bool {
    let hadValue = false;
    for (let at = 0; at < this.children.length; at++) {
      const child = this.children[at];
      if (child.clearBelow(row, recordNumber)) hadValue = true;
      const column = child.column;
      if (!column || child.recordNumber !== recordNumber || column.at(row) !== child.span) continue;
      column.set(row, EMPTY_SPAN);
      hadValue = true;
    }
    return hadValue;
  }
}
