import { POINT } from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { compareBytes } from "../memory/bytes";
import { numeral } from "../number/numeral";
import { numberProblem, Parsed, parseNumber } from "../number/parse";
import { pushNumberKey, pushTextKey, pushTimeKey } from "../order/keys";
import { pushValueKey, ValueKind } from "../order/value-key";
import { block, Column } from "../records/block";
import { acceptsUtf8 } from "../records/cell";
import { parseTime, time, timeProblem } from "../time/parse";

/** A column or a constant, as a key in the one order. */
export class Operand {
  readonly key: ByteList = new ByteList(32);

  constructor(
    readonly column: Column | null,
    readonly kind: ValueKind,
    private readonly exact: bool,
  ) {}

  /** Returns false when the text is not of the operand's kind. */
  setConstant(start: usize, length: usize): bool {
    if (this.kind === ValueKind.Text) {
      pushTextKey(this.key, start, length);
    } else if (this.kind === ValueKind.Number) {
      if (parseNumber(start, start + length, POINT, true) !== Parsed.Value) return false;
      pushNumberKey(this.key, numeral);
    } else {
      if (parseTime(start, start + length) !== Parsed.Value) return false;
      pushTimeKey(this.key, time.seconds, time.nanoseconds);
    }
    return true;
  }

  /** Returns false when the row has no value here. */
  read(row: u32): bool {
    const column = this.column;
    if (!column) return true;
    if (this.kind === ValueKind.Text && !acceptsUtf8(column, row)) return false;
    this.key.clear();
    const parsed = pushValueKey(this.key, column.at(row), this.kind, this.exact);
    if (parsed > Parsed.Missing) {
      block.reject(row, this.kind === ValueKind.Number ? numberProblem(parsed) : timeProblem(parsed), column);
    }
    return parsed === Parsed.Value;
  }

  @inline compare(other: Operand): i32 {
    return compareBytes(this.key.start, this.key.length, other.key.start, other.key.length);
  }
}
