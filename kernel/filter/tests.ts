// As in SQL, a missing number or time passes no comparison, negated or not. The host has moved each `not` into its test.
import { equalBytes, findByte } from "../memory/bytes";
import { numeral } from "../number/numeral";
import { pack, packScaled } from "../number/packed";
import { NOT_PLAIN, parsePlain, plainDecimals, plainValue } from "../number/parse";
import { readNumberKey } from "../order/keys";
import { ValueKind } from "../order/value-key";
import { Column } from "../records/block";
import { cell } from "../records/cell";
import { dialect } from "../records/dialect";
import { Condition } from "./condition";
import { Operand } from "./operand";

export class Comparison extends Condition {
  /** For a column of numbers against a constant, which needs no key for a plain number. */
  private numberColumn: Column | null = null;
  private packedConstant: i64 = 0;

  /** `outcomes` has a bit for each that passes: 1 for less, 2 for equal and 4 for greater. */
  constructor(
    private readonly left: Operand,
    private readonly right: Operand,
    private readonly outcomes: u32,
  ) {
    super();
    if (left.kind === ValueKind.Number && !right.column) {
      readNumberKey(right.key.start, numeral);
      this.packedConstant = pack(numeral);
      this.numberColumn = left.column;
    }
  }

  matches(row: u32): bool {
    const column = this.numberColumn;
    const plain = column ? parsePlain(column.at(row), dialect.decimalMark) : NOT_PLAIN;
    if (plain !== NOT_PLAIN)
      return this.passes(packScaled(plainValue(plain), plainDecimals(plain)), this.packedConstant);
    return this.left.read(row) && this.right.read(row) && this.passes(this.left.compare(this.right), 0);
  }

  @inline private passes(left: i64, right: i64): bool {
    return ((this.outcomes >> (u32(left >= right) + u32(left > right))) & 1) !== 0;
  }
}

export class Membership extends Condition {
  private readonly members: Operand[] = [];
  private isSorted: bool = false;

  constructor(
    private readonly subject: Operand,
    private readonly negated: bool,
  ) {
    super();
  }

  add(member: Operand): void {
    this.members.push(member);
  }

  matches(row: u32): bool {
    if (!this.isSorted) this.members.sort((a: Operand, b: Operand): i32 => a.compare(b));
    this.isSorted = true;
    if (!this.subject.read(row)) return false;
    for (let low = 0, high = this.members.length; low < high; ) {
      const middle = (low + high) >> 1;
      const order = this.subject.compare(this.members[middle]);
      if (order === 0) return !this.negated;
      if (order < 0) high = middle;
      else low = middle + 1;
    }
    return this.negated;
  }
}

export enum Place {
  Anywhere,
  Start,
  End,
}

/** Looks for one text in another, by their keys, which are their bytes shifted and a terminator. */
export class TextSearch extends Condition {
  constructor(
    private readonly subject: Operand,
    private readonly wanted: Operand,
    private readonly place: Place,
    private readonly negated: bool,
  ) {
    super();
  }

  matches(row: u32): bool {
    return this.subject.read(row) && this.wanted.read(row) && this.isFound() !== this.negated;
  }

  private isFound(): bool {
    const text = this.subject.key;
    const wanted = this.wanted.key.start;
    const length = this.wanted.key.length - 1;
    if (length >= text.length) return false;
    const last = text.end - 1 - length;
    if (this.place !== Place.Anywhere || length === 0) {
      return equalBytes(this.place === Place.End ? last : text.start, wanted, length);
    }
    const first = load<u8>(wanted);
    for (let at = findByte(text.start, last + 1, first); at <= last; at = findByte(at + 1, last + 1, first)) {
      if (equalBytes(at, wanted, length)) return true;
    }
    return false;
  }
}

export class MissingTest extends Condition {
  constructor(
    private readonly column: Column,
    private readonly negated: bool,
  ) {
    super();
  }

  matches(row: u32): bool {
    return cell.readValue(this.column.at(row)) === this.negated;
  }
}
