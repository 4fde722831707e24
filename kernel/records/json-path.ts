import { equalBytes } from "../memory/bytes";
import { Column } from "./block";
import { EMPTY_SPAN } from "./span";

/** A place in a JSON record that a column wants, or that lies on the way to one. */
export class JsonPath {
  column: Column | null = null;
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

  findIndex(index: i32): JsonPath | null {
    for (let at = 0; at < this.children.length; at++) {
      if (this.children[at].index === index) return this.children[at];
    }
    return null;
  }

  /** Of a repeated key only the last counts. Returns whether an earlier one had set anything below this path. */
  clearBelow(row: u32): bool {
    let hadValue = false;
    for (let at = 0; at < this.children.length; at++) {
      const child = this.children[at];
      if (child.clearBelow(row)) hadValue = true;
      const column = child.column;
      if (!column || column.at(row) === EMPTY_SPAN) continue;
      column.set(row, EMPTY_SPAN);
      hadValue = true;
    }
    return hadValue;
  }
}
