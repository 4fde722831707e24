import { Parsed, RecordError } from "../abi";
import { isBlank, isDigit, MINUS, POINT, skipBlanks, spells } from "../memory/ascii";
import { addNumerals, multiplyNumerals } from "../number/arithmetic";
import { Numeral, numeral, otherNumeral } from "../number/numeral";
import { parseNumber } from "../number/parse";
import { Batch } from "../vector/batch";
import { spanEnd, spanStart } from "../vector/span";
import { define, Expression } from "./expression";

/** The two signs for micro are given as their UTF-8 bytes. */
const UNITS: StaticArray<string> = ["ns", "us", "\xc2\xb5s", "\xce\xbcs", "ms", "s", "sec", "m", "min", "h", "d", "w"];
const UNIT_NANOSECONDS: StaticArray<f64> = [1, 1e3, 1e3, 1e3, 1e6, 1e9, 1e9, 6e10, 6e10, 36e11, 864e11, 6048e11];

const total = new Numeral();

/** Reads a text such as `1.5s` or `1h 30m` as seconds. */
define("parse_duration", (call: Expression, batch: Batch): void => {
  const source = call.arg(0);
  for (let row: u32 = 0; row < batch.rowCount; row++) {
    const span = source.at(row);
    if (source.isMissing(row)) call.result.setNull(row);
    else if (parseDuration(spanStart(span), spanEnd(span))) call.result.setNumeral(row, total);
    else call.result.fail(row, RecordError.NotDuration, span);
  }
});

function parseDuration(at: usize, end: usize): bool {
  const sign: i64 = load<u8>(at) === MINUS ? -1 : 1;
  at += usize(sign < 0);
  total.setCount(0);
  do {
    const start = at;
    while (at < end && isInNumber(load<u8>(at))) at++;
    if (parseNumber(start, at, POINT) !== Parsed.Value) return false;
    const unitStart = skipBlanks(at, end);
    for (at = unitStart; at < end && !isInNumber(load<u8>(at)) && !isBlank(load<u8>(at)); ) at++;
    const unit = findUnit(unitStart, at);
    // Zero needs no unit.
    if (unit < 0) return numeral.count === 0 && unitStart === end;
    otherNumeral.setScaled(<i64>UNIT_NANOSECONDS[unit], 9);
    multiplyNumerals(numeral, otherNumeral);
    addNumerals(total, numeral, sign);
    at = skipBlanks(at, end);
  } while (at < end);
  return !total.isTooLarge;
}

function isInNumber(byte: u8): bool {
  return isDigit(byte) || byte === POINT;
}

function findUnit(start: usize, end: usize): i32 {
  let index = UNITS.length - 1;
  while (index >= 0 && (<usize>UNITS[index].length !== end - start || !spells(start, end, UNITS[index]))) index--;
  return index;
}
