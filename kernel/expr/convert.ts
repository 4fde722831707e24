// Literals, and the casts between values that are already read.
import { RecordError, Storage } from "../abi";
import { POINT } from "../memory/ascii";
import { doubleToNumeral, numeralToDouble, scaledToDouble } from "../number/double";
import { numeral, SCALED_DIGITS, UNFIT } from "../number/numeral";
import { parseNumber } from "../number/parse";
import { MAX_SHORT_SCALE, printShort, SHORT_BOUND, SHORT_BYTES } from "../number/short-form";
import { POINT_STYLE } from "../number/style";
import { Batch } from "../vector/batch";
import { spanOf } from "../vector/span";
import { bigDecimalOf, isMarker, NULL, NULL_DOUBLE, Vector } from "../vector/vector";
import { builder, define, Expression } from "./expression";

/** Its text is the value, and a setting makes it null. */
define("literal", (call: Expression, _batch: Batch): void => {
  const result = call.result;
  const text = call.text;
  if (call.numbers.length > 0) result.setNull(0);
  else if (result.storage === Storage.Text) result.set(0, spanOf(text.start, text.end));
  else {
    parseNumber(text.start, text.end, POINT);
    result.setNumeral(0, numeral);
  }
});

/** The name of the record's input. */
define("label", (call: Expression, batch: Batch): void => {
  for (let row: u32 = 0; row < batch.rowCount; row++) call.result.set(row, spanOf(batch.label.start, batch.label.end));
});

define("to_double", (call: Expression, batch: Batch): void => {
  const source = call.arg(0);
  const result = call.result;
  const scale = source.scale;
  for (let row: u32 = 0, rowCount = batch.rowCount; row < rowCount; row++) {
    const value = source.at(row);
    if (!isMarker(value)) result.setDouble(row, inline.always(scaledToDouble(value, scale)));
    else if (value === NULL) result.setNull(row);
    else if (bigDecimalOf(value).digits !== UNFIT) {
      result.setDouble(row, scaledToDouble(bigDecimalOf(value).digits, bigDecimalOf(value).scale));
    } else {
      source.readNumeral(row, numeral);
      result.setDouble(row, numeralToDouble(numeral));
    }
  }
});

/** A double becomes the decimal that it is printed as. */
define("to_decimal", (call: Expression, batch: Batch): void => {
  const source = call.arg(0);
  for (let row: u32 = 0; row < batch.rowCount; row++) {
    if (source.at(row) === NULL_DOUBLE) call.result.setNull(row);
    else {
      doubleToNumeral(source.doubleAt(row), numeral);
      call.result.setNumeral(row, numeral);
    }
  }
});

/** Plain digits, with no exponent and no zeros at the end of a fraction. */
define("print_number", (call: Expression, batch: Batch): void => {
  const source = call.arg(0);
  const result = call.result;
  const isDouble = source.storage === Storage.Double;
  const scale = source.scale;
  const mayBeShort = !isDouble && scale <= MAX_SHORT_SCALE;
  let at = result.arena.allocate(batch.rowCount * SHORT_BYTES);
  for (let row: u32 = 0, rowCount = batch.rowCount; row < rowCount; row++) {
    const value = source.at(row);
    if (mayBeShort && <u64>abs(value) < <u64>SHORT_BOUND) {
      const start = at;
      at = inline.always(printShort(start, value, scale));
      result.set(row, spanOf(start, at));
    } else if (value === source.nullValue) result.setNull(row);
    else {
      if (isDouble) doubleToNumeral(source.doubleAt(row), numeral);
      else source.readNumeral(row, numeral);
      setPrinted(result, row);
    }
  }
});

/** Sets a row to the text of `numeral`. */
export function setPrinted(result: Vector, row: u32): void {
  const start = result.arena.allocate(numeral.printedBytes);
  result.set(row, spanOf(start, numeral.printAt(start)));
}

/** Passes a decimal unless its second argument is false. Then it is out of range, or with a setting null. */
define("within", (call: Expression, batch: Batch): void => {
  const source = call.arg(0);
  for (let row: u32 = 0; row < batch.rowCount; row++) {
    if (call.arg(1).at(row) !== 0) call.result.copyFrom(source, row);
    else if (call.setting(0)) call.result.setNull(row);
    else failOutOfRange(call.result, source, row);
  }
});

/** Passes a time unless its second argument is false. The third is the time as it was written. */
define("require_date", (call: Expression, batch: Batch): void => {
  for (let row: u32 = 0; row < batch.rowCount; row++) {
    if (call.arg(1).at(row) !== 0) call.result.copyFrom(call.arg(0), row);
    else call.result.fail(row, RecordError.NotDate, call.arg(2).at(row));
  }
});

/** Passes texts on, to be read with a decimal point whatever mark the inputs have. */
define("with_points", (call: Expression, batch: Batch): void => {
  call.result.numberStyle = POINT_STYLE;
  for (let row: u32 = 0; row < batch.rowCount; row++) call.result.set(row, call.arg(0).at(row));
});

/** Fails a row, quoting the decimal that is to blame. */
export function failOutOfRange(result: Vector, source: Vector, row: u32): void {
  source.readNumeral(row, numeral);
  numeral.print(builder);
  result.takeText(row, builder);
  result.fail(row, RecordError.OutOfRange, result.at(row));
}

/** A decimal that is not null, rounded down, for use as a count or a place. */
export function integerAt(source: Vector, row: u32): i64 {
  const most: i64 = 1 << 40;
  if (source.scale === 0 && !isMarker(source.at(row))) return max(min(source.at(row), most), -most);
  source.readNumeral(row, numeral);
  return numeral.point >= SCALED_DIGITS ? most * numeral.sign : max(min(numeral.toScaled(0), most), -most);
}
