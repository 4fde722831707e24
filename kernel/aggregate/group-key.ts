import { printTime } from "../host";
import { ByteList } from "../memory/byte-list";
import { firstSetLane } from "../memory/bytes";
import { numeral, UNFIT } from "../number/numeral";
import { numberProblem, Parsed, parseNumber, readNumber } from "../number/parse";
import {
  MISSING_TAG,
  pushNumberKey,
  pushTextKey,
  pushTimeKey,
  readNumberKey,
  readTextKey,
  readTimeKeySeconds,
  skipNumberKey,
  skipTextKey,
  TIME_KEY_BYTES,
} from "../order/keys";
import { RowWriter } from "../output/row-writer";
import { BLOCK_ROWS, block, Column, NO_COLUMN, Problem } from "../records/block";
import { cell, readKeyText } from "../records/cell";
import { spanLength, spanOf, spanStart } from "../records/span";
import { startOfMonths, startOfSeconds } from "../time/bucket";
import { floorDivide, SECONDS_PER_DAY } from "../time/calendar";
import { readTime, time, timeProblem } from "../time/parse";
import { Result } from "./result";

const NO_BUCKET = i64.MIN_VALUE;

/** One column of a group's key. Rows are grouped by raw bytes, which become an ordered key once for each group. */
export abstract class GroupKey {
  constructor(readonly raw: Column) {}

  /** Prepares `raw` for the block. */
  read(): void {}

  /** Returns false, having written nothing useful, when the key is no number although `isNumeric`. */
  abstract encode(raw: u64, out: ByteList): bool;

  /** Returns the end of the encoded key. */
  abstract decode(at: usize, result: Result): usize;

  /** As `decode`, and writes the cell. */
  write(at: usize, result: Result, writer: RowWriter): usize {
    const end = this.decode(at, result);
    result.write(writer);
    return end;
  }

  abstract skip(at: usize): usize;
}

/** While all its keys are numbers or missing, each is encoded with its value before its text. */
export class TextKey extends GroupKey {
  isNumeric: bool = true;

  constructor(
    column: Column,
    private readonly exact: bool,
    private readonly decimalMark: u8,
  ) {
    super(column);
  }

  encode(raw: u64, out: ByteList): bool {
    const exact = this.exact;
    const text = inline.always(readKeyText(raw, exact));
    const start = spanStart(text);
    const length = spanLength(text);
    if (this.isNumeric && !this.pushValue(start, start + length, out)) return false;
    pushTextKey(out, start, length);
    return true;
  }

  private pushValue(start: usize, end: usize, out: ByteList): bool {
    if (parseNumber(start, end, this.decimalMark, true) === Parsed.Value) {
      pushNumberKey(out, numeral);
      return true;
    }
    cell.set(start, end);
    out.push<u8>(MISSING_TAG);
    return cell.isMissing();
  }

  decode(at: usize, result: Result): usize {
    const end = readTextKey(this.isNumeric ? skipNumberKey(at) : at, result.beginText());
    result.orderBy(at, end, !this.isNumeric);
    return end;
  }

  write(at: usize, result: Result, writer: RowWriter): usize {
    const start = this.isNumeric ? skipNumberKey(at) : at;
    const shifted = v128.load(start);
    const length = firstSetLane(i8x16.eq(shifted, i8x16.splat(0)));
    const isWritten = length - 1 < 15 && writer.shortText(i8x16.sub(shifted, i8x16.splat(1)), length);
    return isWritten ? start + length + 1 : super.write(at, result, writer);
  }

  skip(at: usize): usize {
    return skipTextKey(this.isNumeric ? skipNumberKey(at) : at);
  }
}

/** Its raw key is an i64: where the row's bucket starts. */
abstract class BucketKey extends GroupKey {
  private readonly starts: usize = heap.alloc((BLOCK_ROWS << 3) + 16);

  constructor(protected readonly source: Column) {
    super(new Column(NO_COLUMN));
    for (let row: u32 = 0; row < BLOCK_ROWS; row++) {
      this.raw.set(row, spanOf(this.starts + (row << 3), this.starts + (row << 3) + 8));
    }
    this.raw.useOwnSpans();
  }

  read(): void {
    for (let row: u32 = 0; row < block.rowCount; row++) store<i64>(this.starts + (row << 3), this.bucketOf(row));
  }

  encode(raw: u64, out: ByteList): bool {
    const start = load<i64>(spanStart(raw));
    if (start === NO_BUCKET) out.push<u8>(MISSING_TAG);
    else this.encodeStart(start, out);
    return true;
  }

  decode(at: usize, result: Result): usize {
    const end = this.skip(at);
    if (load<u8>(at) === MISSING_TAG) result.beginText();
    else this.printStart(at, result.beginText());
    result.orderBy(at, end, false);
    return end;
  }

  protected abstract bucketOf(row: u32): i64;
  protected abstract encodeStart(start: i64, out: ByteList): void;
  protected abstract printStart(at: usize, out: ByteList): void;
}

export class NumberBucketKey extends BucketKey {
  /** The width is `width` divided by ten to the `scale`. */
  constructor(
    source: Column,
    private readonly width: i64,
    private readonly scale: i32,
  ) {
    super(source);
  }

  skip(at: usize): usize {
    return skipNumberKey(at);
  }

  protected bucketOf(row: u32): i64 {
    const parsed = readNumber(this.source.at(row));
    const value = parsed === Parsed.Value ? numeral.toScaled(this.scale) : UNFIT;
    if (value !== UNFIT) return floorDivide(value, this.width) * this.width;
    if (parsed === Parsed.Value) block.reject(row, Problem.BucketTooLarge, this.source);
    else if (parsed !== Parsed.Missing) block.reject(row, numberProblem(parsed), this.source);
    return NO_BUCKET;
  }

  protected encodeStart(start: i64, out: ByteList): void {
    numeral.setScaled(start, this.scale);
    pushNumberKey(out, numeral);
  }

  protected printStart(at: usize, out: ByteList): void {
    readNumberKey(at, numeral);
    numeral.print(out);
  }
}

export class TimeBucketKey extends BucketKey {
  constructor(
    source: Column,
    private readonly width: i64,
    private readonly inMonths: bool,
  ) {
    super(source);
  }

  skip(at: usize): usize {
    return at + (load<u8>(at) === MISSING_TAG ? 1 : TIME_KEY_BYTES);
  }

  protected bucketOf(row: u32): i64 {
    const parsed = readTime(this.source.at(row));
    if (parsed === Parsed.Value) {
      return this.inMonths ? startOfMonths(time.seconds, this.width) : startOfSeconds(time.seconds, this.width);
    }
    if (parsed !== Parsed.Missing) block.reject(row, timeProblem(parsed), this.source);
    return NO_BUCKET;
  }

  protected encodeStart(start: i64, out: ByteList): void {
    pushTimeKey(out, start, 0);
  }

  protected printStart(at: usize, out: ByteList): void {
    const isWholeDays = this.inMonths || this.width % SECONDS_PER_DAY === 0;
    const target = out.reserve(64);
    out.end = target + printTime(<f64>readTimeKeySeconds(at), isWholeDays, target);
  }
}
