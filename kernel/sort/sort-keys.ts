import { printTime } from "../host";
import { COMMA, POINT, SPACE, ZERO } from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { isUtf8 } from "../memory/utf8";
import { numeral } from "../number/numeral";
import { NOT_PLAIN, numberProblem, Parsed, parsePlain, plainDecimals, plainValue } from "../number/parse";
import {
  invertBytes,
  MISSING_TAG,
  OTHER_TAG,
  pushBytesKey,
  pushNumberKey,
  readBytesKey,
  readNumberKey,
  readTimeKeyNanoseconds,
  readTimeKeySeconds,
  reverseValueKey,
  TIME_KEY_BYTES,
} from "../order/keys";
import { pushValueKey, ValueKind } from "../order/value-key";
import { block, Column, NO_COLUMN, Problem } from "../records/block";
import { cell } from "../records/cell";
import { dialect, Syntax } from "../records/dialect";
import { spanLength, spanStart } from "../records/span";
import { timeProblem } from "../time/parse";
import { logTime, TimePlace } from "./log-time";

export enum Keyed {
  Yes,
  /** The record is bad, and its problem is noted. */
  Bad,
  /** A line of a log that has no time. */
  Untimed,
}

export class SortKey {
  /** With no column, the key is the whole record, or the time that is found in it. */
  constructor(
    private readonly column: Column | null,
    private readonly kind: ValueKind,
    private readonly descending: bool,
  ) {}

  /** The spans whose bytes make the key as they are, if it is such a key. */
  get rawSpans(): Column | null {
    const column = this.column;
    if (this.descending) return null;
    if (!column) return block.recordSpans();
    return this.kind === ValueKind.Text && dialect.syntax === Syntax.Lines ? column : null;
  }

  @inline push(out: ByteList, row: u32, record: u64): bool {
    const column = this.column;
    const offset = out.length;
    if (!column) pushBytesKey(out, spanStart(record), spanLength(record));
    else if (this.kind !== ValueKind.Text) return this.pushValue(out, column, row, record);
    else {
      const span = column.at(row);
      if (dialect.syntax === Syntax.Lines) pushBytesKey(out, spanStart(span), spanLength(span));
      else {
        cell.read(span, true);
        if (!pushText(out)) return refuse(record, Problem.NotUtf8, column, row);
      }
    }
    if (this.descending) invertBytes(out.start + offset, out.end);
    return true;
  }

  private pushValue(out: ByteList, column: Column, row: u32, record: u64): bool {
    const offset = out.length;
    const span = column.at(row);
    const isNumber = this.kind === ValueKind.Number;
    const plain = isNumber ? parsePlain(span, dialect.decimalMark) : NOT_PLAIN;
    if (plain !== NOT_PLAIN) {
      numeral.setScaled(plainValue(plain), plainDecimals(plain));
      pushNumberKey(out, numeral);
    } else {
      const parsed = pushValueKey(out, span, this.kind, true);
      if (parsed === Parsed.Missing) out.push<u8>(MISSING_TAG);
      else if (parsed === Parsed.Invalid && isNumber) {
        out.push<u8>(OTHER_TAG);
        if (!pushText(out)) return refuse(record, Problem.NotUtf8, column, row);
      } else if (parsed !== Parsed.Value) {
        return refuse(record, isNumber ? numberProblem(parsed) : timeProblem(parsed), column, row);
      }
    }
    if (this.descending) reverseValueKey(out.start + offset, out.end);
    return true;
  }

  /** Prints the value that a key stands for, and returns the key's end. What follows the key is left as it was. */
  print(at: usize, end: usize, out: ByteList): usize {
    const isText = this.kind === ValueKind.Text;
    if (!isText && load<u8>(at) === MISSING_TAG) return at + 1;
    const isOther = !isText && load<u8>(at) === OTHER_TAG;
    const start = at + usize(isOther);
    if (this.descending) invertBytes(start, end);
    let next = start + TIME_KEY_BYTES;
    if (isText || isOther) next = readBytesKey(start, out);
    else if (this.kind === ValueKind.Time) printTimeKey(start, out);
    else {
      next = readNumberKey(start, numeral);
      numeral.print(out);
    }
    if (this.descending) invertBytes(start, end);
    return next;
  }
}

export const sortKeys: SortKey[] = [];

/** Pushes all the keys of a row. Unless the answer is Yes, what it pushed is to be discarded. */
export function pushKeys(out: ByteList, row: u32, record: u64): Keyed {
  if (logTime.place !== TimePlace.None) {
    const parsed = logTime.pushKey(out, record);
    if (parsed !== Parsed.Ambiguous) return parsed === Parsed.Value ? Keyed.Yes : Keyed.Untimed;
    block.addProblem(record, Problem.AmbiguousTime, NO_COLUMN, record);
    return Keyed.Bad;
  }
  for (let index = 0, count = sortKeys.length; index < count; index++) {
    if (!sortKeys[index].push(out, row, record)) return Keyed.Bad;
  }
  return Keyed.Yes;
}

export function printKeys(at: usize, end: usize, out: ByteList): void {
  for (let index = 0; index < sortKeys.length; index++) {
    if (index > 0) out.push<u16>(COMMA | ((<u16>SPACE) << 8));
    at = sortKeys[index].print(at, end, out);
  }
}

/** Pushes the cell. Plain lines may hold any bytes; other text must be UTF-8. */
function pushText(out: ByteList): bool {
  return (
    pushBytesKey(out, cell.start, cell.length) || dialect.syntax === Syntax.Lines || isUtf8(cell.start, cell.length)
  );
}

function refuse(record: u64, problem: Problem, column: Column, row: u32): bool {
  block.addProblem(record, problem, column.id, column.at(row));
  return false;
}

function printTimeKey(at: usize, out: ByteList): void {
  const clockBytes: usize = 19;
  const printed = numeral.digits;
  const length = printTime(<f64>readTimeKeySeconds(at), false, printed);
  out.pushBytes(printed, clockBytes);
  let rest = readTimeKeyNanoseconds(at);
  if (rest > 0) out.push<u8>(POINT);
  for (; rest > 0; rest = (rest % 100_000_000) * 10) out.push<u8>(ZERO + <u8>(rest / 100_000_000));
  out.pushBytes(printed + clockBytes, length - clockBytes);
}
