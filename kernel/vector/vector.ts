// A vector has eight bytes for each row of a batch. Markers among the values stand in for a validity mask, so that
// a loop needs one load a row.
//
//   raw, text   a span; NULL_SPAN is null, and EMPTY_SPAN an empty cell, which is missing and yet reads as ''
//   decimal     the number times ten to the vector's scale; NULL is null, and just above it lie the big decimals
//   double      its bits, which are finite and never negative zero; NULL_DOUBLE is null
import { ABSENT, RecordError, Storage } from "../abi";
import { Arena } from "../memory/arena";
import { ByteList } from "../memory/byte-list";
import { copyBytes } from "../memory/bytes";
import { SLACK } from "../memory/layout";
import { Numeral, powerOfTen, SCALED_DIGITS, UNFIT } from "../number/numeral";
import { NumberStyle } from "../number/style";
import { Dialect, PLAIN_TEXT } from "./dialect";
import { batchRows, newRowList, rowAt } from "./row-list";
import { EMPTY_SPAN, NULL_SPAN, spanOf } from "./span";

export const NULL: i64 = i64.MIN_VALUE;
export const NULL_DOUBLE: i64 = 0x7ff8000000000000;
/** No scaled value is this far from zero. It leaves room for a time of our age in nanoseconds. */
export const SCALED_BOUND: f64 = 9e18;
/** More decimals than this make a number big, rather than cost the whole vector its room for large values. */
export const MAX_SCALE = 9;
const LAST_MARKER: i64 = NULL + u32.MAX_VALUE;

/** A decimal that does not fit its vector. With UNFIT digits, the digits of a Numeral follow these fields. */
@unmanaged
export class BigDecimal {
  digits: i64;
  /** For a Numeral, its point. */
  scale: i32;
  /** The count of a Numeral's digits, negative if it is. */
  signedCount: i32;
}

/** Why a row has no value. It makes a bad record only if an operator uses the row's value. */
@unmanaged
export class RowError {
  text: u64;
  code: RecordError;
  columnId: i32;
}

export function isMarker(value: i64): bool {
  return value <= LAST_MARKER;
}

export function bigDecimalOf(marker: i64): BigDecimal {
  return changetype<BigDecimal>(<usize>marker);
}

/** What a vector points to, other than the input, lies in its arena and lasts as long as the batch. */
export class Vector {
  readonly own: usize = heap.alloc((batchRows << 3) + SLACK);
  /** Where the first value is, and how far apart they are. Only a raw vector's may lie outside its `own`. */
  values: usize = this.own;
  stride: usize = 8;
  readonly nullValue: i64;

  scale: i32 = 0;
  /** No decimal, other than a marker, is further from zero. */
  bound: f64 = 0;
  hasNulls: bool = false;
  hasBigs: bool = false;

  dialect: Dialect = PLAIN_TEXT;
  /** The input's column that it was made from, for messages. */
  columnId: i32 = ABSENT;
  hasErrors: bool = false;
  private errors: usize = 0;

  constructor(
    readonly storage: Storage,
    readonly arena: Arena,
    public numberStyle: NumberStyle,
  ) {
    this.nullValue = storage === Storage.Decimal ? NULL : storage === Storage.Double ? NULL_DOUBLE : NULL_SPAN;
  }

  @inline at(row: u32): i64 {
    assert(row < batchRows);
    return load<i64>(this.values + row * this.stride);
  }

  @inline doubleAt(row: u32): f64 {
    return reinterpret<f64>(this.at(row));
  }

  @inline set(row: u32, value: i64): void {
    assert(row < batchRows);
    store<i64>(this.own + (row << 3), value);
  }

  @inline useOwnValues(): void {
    this.values = this.own;
    this.stride = 8;
  }

  /** Readies it to be filled. Its scale stays, since whoever adds its values up must start again when that changes. */
  @inline clear(): void {
    this.bound = 0;
    this.hasNulls = this.hasBigs = this.hasErrors = false;
  }

  @inline isMissing(row: u32): bool {
    const value = this.at(row);
    return value === this.nullValue || (value === EMPTY_SPAN && this.storage <= Storage.Text);
  }

  @inline setNull(row: u32): void {
    this.set(row, this.nullValue);
    this.hasNulls = true;
  }

  /** What is infinite or no number becomes null. */
  @inline setDouble(row: u32, value: f64): void {
    this.set(row, isFinite(value) ? reinterpret<i64>(value + 0) : NULL_DOUBLE);
  }

  /** Copies the text. */
  @inline setText(row: u32, start: usize, length: usize): void {
    const copy = this.arena.allocate(length);
    copyBytes(copy, start, length);
    this.set(row, spanOf(copy, copy + length));
  }

  /** Copies the list's text, and empties the list. */
  takeText(row: u32, text: ByteList): void {
    this.setText(row, text.start, text.length);
    text.clear();
  }

  /** Sets `digits` divided by ten to the `scale`. Rows must be set in order, since this may rescale those before. */
  @inline setScaled(row: u32, digits: i64, scale: i32): void {
    const magnitude = abs(<f64>digits);
    if (scale === this.scale && magnitude < SCALED_BOUND) {
      this.set(row, digits);
      if (magnitude > this.bound) this.bound = magnitude;
    } else this.setRescaled(row, digits, scale);
  }

  private setRescaled(row: u32, digits: i64, scale: i32): void {
    if (scale > this.scale && scale <= MAX_SCALE) this.raiseScale(row, scale);
    const shift = this.scale - scale;
    const magnitude = <u32>shift <= <u32>SCALED_DIGITS ? abs(<f64>digits) * <f64>powerOfTen(shift) : Infinity;
    if (magnitude >= SCALED_BOUND) {
      this.setBig(row, digits, scale);
      return;
    }
    this.set(row, digits * powerOfTen(shift));
    this.bound = max(this.bound, magnitude);
  }

  private raiseScale(rowCount: u32, scale: i32): void {
    const oldScale = this.scale;
    this.scale = scale;
    for (let row: u32 = 0; row < rowCount; row++) {
      if (!isMarker(this.at(row))) this.setRescaled(row, this.at(row), oldScale);
    }
  }

  @inline setBig(row: u32, digits: i64, scale: i32, extraBytes: usize = 0): BigDecimal {
    const big = changetype<BigDecimal>(this.arena.allocate(offsetof<BigDecimal>() + extraBytes));
    big.digits = digits;
    big.scale = scale;
    this.set(row, NULL + <i64>changetype<usize>(big));
    this.hasBigs = true;
    return big;
  }

  /** As `setScaled`, for any number. */
  setNumeral(row: u32, number: Numeral): void {
    if (number.decimals > this.scale && number.decimals <= MAX_SCALE) this.raiseScale(row, number.decimals);
    this.setNumeralAtScale(row, number);
  }

  /** Leaves the scale as it is, so that rows may be set in any order. */
  setNumeralAtScale(row: u32, number: Numeral): void {
    const value = number.decimals <= this.scale ? number.toScaled(this.scale) : UNFIT;
    if (value !== UNFIT) {
      this.setScaled(row, value, this.scale);
      return;
    }
    if (number.count <= SCALED_DIGITS) {
      this.setBig(row, number.toScaled(number.count - number.point), number.count - number.point);
      return;
    }
    const big = this.setBig(row, UNFIT, number.point, number.count);
    big.signedCount = number.negative ? -number.count : number.count;
    copyBytes(changetype<usize>(big) + offsetof<BigDecimal>(), number.digits, number.count);
  }

  /** Reads a decimal that is not null. */
  readNumeral(row: u32, out: Numeral): void {
    const value = this.at(row);
    assert(value !== NULL);
    const big = bigDecimalOf(value);
    if (!isMarker(value)) out.setScaled(value, this.scale);
    else if (big.digits !== UNFIT) out.setScaled(big.digits, big.scale);
    else {
      out.negative = big.signedCount < 0;
      out.count = abs(big.signedCount);
      out.point = big.scale;
      copyBytes(out.digits, changetype<usize>(big) + offsetof<BigDecimal>(), out.count);
    }
  }

  /** Takes a row's value, or its error, from a vector with the same storage. Rows must be set in order. */
  @inline copyFrom(source: Vector, row: u32): void {
    const value = source.at(row);
    if (value === source.nullValue) {
      this.setNull(row);
      if (source.hasErrors) this.inheritError(source, row);
    } else if (this.storage !== Storage.Decimal) this.set(row, value);
    else if (!isMarker(value)) this.setScaled(row, value, source.scale);
    else {
      this.set(row, value);
      this.hasBigs = true;
    }
  }

  @inline errorAt(row: u32): RowError | null {
    return this.hasErrors ? load<RowError | null>(this.errors + (row << 2)) : null;
  }

  /** `text` is the span of what could not be used, which must last as long as the batch. */
  fail(row: u32, code: RecordError, text: u64): void {
    const error = changetype<RowError>(this.arena.allocate(offsetof<RowError>()));
    error.text = text;
    error.code = code;
    error.columnId = this.columnId;
    this.setError(row, error);
  }

  /** A row keeps its first error. */
  inheritError(source: Vector, row: u32): void {
    const error = source.errorAt(row);
    if (error && !this.errorAt(row)) this.setError(row, error);
  }

  private setError(row: u32, error: RowError): void {
    if (this.errors === 0) this.errors = newRowList();
    if (!this.hasErrors) memory.fill(this.errors, 0, batchRows << 2);
    this.hasErrors = true;
    store<RowError>(this.errors + (row << 2), error);
    this.setNull(row);
  }

  /** Gives every row the first one's value. */
  broadcast(): void {
    for (let row: u32 = 1; row < batchRows; row++) {
      this.set(row, this.at(0));
      if (this.hasErrors) this.setError(row, changetype<RowError>(this.errorAt(0)));
    }
  }

  /** Keeps only these rows, of a vector that has no errors. */
  keep(rows: usize, count: u32): void {
    const values = this.values;
    const stride = this.stride;
    const own = this.own;
    for (let index: u32 = 0; index < count; index++) {
      store<u64>(own + (index << 3), load<u64>(values + rowAt(rows, index) * stride));
    }
    this.useOwnValues();
  }
}

/** A vector that a source fills. */
export class Column extends Vector {
  /** Which field of the current input this is, from 0. */
  field: i32 = 0;
  /** Whether any JSON record had this path. */
  seen: bool = false;
}
