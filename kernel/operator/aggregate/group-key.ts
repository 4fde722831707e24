import { Parsed, Storage } from "../../abi";
import { cell, readKeyText } from "../../format/cell";
import { ByteList } from "../../memory/byte-list";
import { firstSetLane } from "../../memory/bytes";
import { numeral } from "../../number/numeral";
import { parseNumber } from "../../number/parse";
import { MISSING_TAG, pushNumberKey, pushTextKey, readNumberKey, skipNumberKey, skipTextKey } from "../../order/keys";
import { Batch } from "../../vector/batch";
import { pushDecimalKey } from "../../vector/order";
import { EMPTY_SPAN, spanLength, spanOf, spanStart } from "../../vector/span";
import { isMarker, NULL, Vector } from "../../vector/vector";

/**
 * One column of a group's key. Rows are grouped by raw bytes, which become an ordered key once for each group. `values`
 * is what the rows have, or where finished groups put theirs.
 */
export abstract class GroupKey {
  constructor(
    readonly values: Vector,
    readonly raw: Vector,
  ) {}

  /** Whether the batch's values have another scale than the table's keys. */
  changesScale(): bool {
    return false;
  }

  /** Prepares `raw` for the batch. */
  read(_batch: Batch): void {}

  /** Returns false, having written nothing useful, when the key is no number although `isNumeric`. */
  abstract encode(raw: u64, out: ByteList): bool;

  /** Sets a row of `values`, and returns the end of the encoded key. */
  abstract decode(at: usize, row: u32): usize;

  abstract skip(at: usize): usize;
}

/** While all its keys are numbers or missing, each is encoded with its value before its text. */
export class TextKey extends GroupKey {
  constructor(
    values: Vector,
    private readonly isExact: bool,
    private readonly decimalMark: u8,
    public isNumeric: bool,
  ) {
    super(values, values);
  }

  encode(raw: u64, out: ByteList): bool {
    const isExact = this.isExact;
    const dialect = this.values.dialect;
    const text = inline.always(readKeyText(raw, dialect, isExact));
    const start = spanStart(text);
    const length = spanLength(text);
    if (this.isNumeric && !this.pushValue(start, start + length, out)) return false;
    pushTextKey(out, start, length);
    return true;
  }

  private pushValue(start: usize, end: usize, out: ByteList): bool {
    if (parseNumber(start, end, this.decimalMark) === Parsed.Value) {
      pushNumberKey(out, numeral);
      return true;
    }
    cell.set(start, end);
    out.push<u8>(MISSING_TAG);
    return cell.isMissing();
  }

  decode(at: usize, row: u32): usize {
    const start = this.isNumeric ? skipNumberKey(at) : at;
    let length = inline.always(firstSetLane(i8x16.eq(v128.load(start), i8x16.splat(0))));
    if (length === 16) length = skipTextKey(start) - 1 - start;
    const text = this.values.arena.allocate(length);
    for (let done: usize = 0; done < length; done += 16)
      v128.store(text + done, i8x16.sub(v128.load(start + done), i8x16.splat(1)));
    this.values.set(row, length === 0 ? EMPTY_SPAN : spanOf(text, text + length));
    return start + length + 1;
  }

  skip(at: usize): usize {
    return skipTextKey(this.isNumeric ? skipNumberKey(at) : at);
  }
}

/** Its raw key is the eight bytes of a scaled value or of null. A big decimal's is longer: eight zeros, and its number key. */
export class DecimalKey extends GroupKey {
  private scale: i32 = 0;
  private readonly bigKey: ByteList = new ByteList();

  constructor(values: Vector) {
    super(values, new Vector(Storage.Text, values.arena, values.numberStyle));
  }

  changesScale(): bool {
    return this.values.scale !== this.scale;
  }

  read(batch: Batch): void {
    const values = this.values;
    this.scale = values.scale;
    for (let row: u32 = 0, at = values.values; row < batch.rowCount; row++, at += 8)
      this.raw.set(row, spanOf(at, at + 8));
    for (let row: u32 = 0; values.hasBigs && row < batch.rowCount; row++) {
      if (!isMarker(values.at(row)) || values.at(row) === NULL) continue;
      this.bigKey.push<u64>(0);
      pushDecimalKey(this.bigKey, values, row);
      this.raw.takeText(row, this.bigKey);
    }
  }

  encode(raw: u64, out: ByteList): bool {
    const value = load<i64>(spanStart(raw));
    if (spanLength(raw) > 8) out.pushBytes(spanStart(raw) + 8, spanLength(raw) - 8);
    else if (value === NULL) out.push<u8>(MISSING_TAG);
    else {
      numeral.setScaled(value, this.scale);
      pushNumberKey(out, numeral);
    }
    return true;
  }

  decode(at: usize, row: u32): usize {
    if (load<u8>(at) === MISSING_TAG) {
      this.values.setNull(row);
      return at + 1;
    }
    const end = readNumberKey(at, numeral);
    this.values.setNumeral(row, numeral);
    return end;
  }

  skip(at: usize): usize {
    return skipNumberKey(at);
  }
}
