import { KeyKind } from "../abi";
import { Expression } from "../expr/expression";
import { COMMA, SPACE } from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { numeral } from "../number/numeral";
import {
  invertBytes,
  MISSING_TAG,
  OTHER_TAG,
  pushBytesKey,
  pushTimeKey,
  readBytesKey,
  readNumberKey,
  readTimeKeyNanoseconds,
  readTimeKeySeconds,
  reverseValueKey,
  TIME_KEY_BYTES,
} from "../order/keys";
import { printIsoTime } from "../time/print";
import { Batch } from "../vector/batch";
import { pushDecimalKey } from "../vector/order";
import { spanLength, spanStart } from "../vector/span";
import { nanosecondsAt, secondsAt } from "../vector/times";
import { NULL, Vector } from "../vector/vector";

export class SortKey {
  /** With no `value`, the key is the whole record. Where the value is missing and `other` is not, that text follows all values. */
  constructor(
    private readonly value: Expression | null,
    private readonly other: Expression | null,
    readonly kind: KeyKind,
    readonly descending: bool,
  ) {}

  /** Call `prepare` first. */
  @inline vectorIn(batch: Batch): Vector {
    const value = this.value;
    return value ? value.result : batch.recordSpans();
  }

  /** Computes the key, and rejects the rows that have none. */
  prepare(batch: Batch): void {
    const value = this.value;
    const other = this.other;
    if (!value) return;
    batch.rejectErrors(value.evaluate(batch));
    if (other && value.result.hasNulls) batch.rejectErrors(other.evaluate(batch));
  }

  @inline push(out: ByteList, batch: Batch, row: u32): void {
    const vector = this.vectorIn(batch);
    const offset = out.length;
    if (this.kind === KeyKind.Text) {
      pushBytesKey(out, spanStart(vector.at(row)), spanLength(vector.at(row)));
      if (this.descending) invertBytes(out.start + offset, out.end);
    } else {
      this.pushValue(out, vector, row);
      if (this.descending) reverseValueKey(out.start + offset, out.end);
    }
  }

  private pushValue(out: ByteList, vector: Vector, row: u32): void {
    const other = this.other;
    if (vector.at(row) === NULL) {
      const hasText = other !== null && !other.result.isMissing(row);
      out.push<u8>(hasText ? OTHER_TAG : MISSING_TAG);
      if (other && hasText) pushBytesKey(out, spanStart(other.result.at(row)), spanLength(other.result.at(row)));
    } else if (this.kind === KeyKind.Number) pushDecimalKey(out, vector, row);
    else {
      const seconds = secondsAt(vector, row);
      pushTimeKey(out, seconds, nanosecondsAt(vector, row, seconds));
    }
  }

  /** Prints the value that a key stands for, and returns the key's end. What follows the key is left as it was. */
  print(at: usize, end: usize, out: ByteList): usize {
    const isText = this.kind === KeyKind.Text;
    if (!isText && load<u8>(at) === MISSING_TAG) return at + 1;
    const isOther = !isText && load<u8>(at) === OTHER_TAG;
    const start = at + usize(isOther);
    if (this.descending) invertBytes(start, end);
    let next = start + TIME_KEY_BYTES;
    if (isText || isOther) next = readBytesKey(start, out);
    else if (this.kind === KeyKind.Time)
      printIsoTime(out, readTimeKeySeconds(start), readTimeKeyNanoseconds(start), false);
    else {
      next = readNumberKey(start, numeral);
      numeral.print(out);
    }
    if (this.descending) invertBytes(start, end);
    return next;
  }
}

export function prepareKeys(keys: SortKey[], batch: Batch): void {
  for (let index = 0; index < keys.length; index++) keys[index].prepare(batch);
}

export function pushKeys(keys: SortKey[], out: ByteList, batch: Batch, row: u32): void {
  for (let index = 0, count = keys.length; index < count; index++) keys[index].push(out, batch, row);
}

export function printKeys(keys: SortKey[], key: ByteList, out: ByteList): void {
  for (let index = 0, at = key.start; index < keys.length; index++) {
    if (index > 0) out.push<u16>(COMMA | ((<u16>SPACE) << 8));
    at = keys[index].print(at, key.end, out);
  }
}
