// The evidence for a column's kind. A row's class is a bit in that class's field of nine, so that adding up a batch counts
// every class at once; an empty cell is null, whose one bit lies above them all.
import { Parsed, ValueClass } from "../abi";
import { Cell, cell } from "../format/cell";
import { COMMA, isDigit, isLetter, MINUS, PERCENT, PLUS, POINT, SPACE, ZERO } from "../memory/ascii";
import { findByte } from "../memory/bytes";
import { codePointAt, skipCharacter } from "../memory/utf8";
import { NOT_PLAIN, parseNumber, parsePlain } from "../number/parse";
import { parseTime, TimeStyle } from "../time/parse";
import { startsLikeName } from "../time/time-text";
import { Batch } from "../vector/batch";
import { spanEnd, spanLength, spanStart } from "../vector/span";
import { NULL } from "../vector/vector";
import { define, Expression } from "./expression";

export const CLASS_BITS = 9;
/** A shorter date with points, such as `1.2.10`, is far likelier to be a version. */
const SHORTEST_DOTTED_DATE: usize = 8;

/** A second argument, the fields as numbers or as times, spares reading them again. Its setting is their ValueClass. */
define(
  "classify",
  (call: Expression, batch: Batch): void => {
    const source = call.arg(0);
    const result = call.result;
    const known = call.args.length > 1 ? call.arg(1) : null;
    const knownClass = known ? call.setting(0) : ValueClass.Text;
    const style = batch.dialect.times;
    result.bound = <f64>classBit(ValueClass.Count);
    for (let row: u32 = 0, rowCount = batch.rowCount; row < rowCount; row++) {
      const span = source.at(row);
      const start = spanStart(span);
      // A time that could be a number counts as one.
      const isKnown =
        known !== null && known.at(row) !== NULL && (knownClass === ValueClass.Number || isIsoDate(start));
      if (isKnown) result.set(row, classBit(knownClass));
      else if (isPlainNumber(span)) result.set(row, classBit(ValueClass.Number));
      else if (spanLength(span) > 4 && isWord(start, style)) result.set(row, classBit(ValueClass.Text));
      else {
        cell.read(span, source.dialect, false);
        cell.trim();
        if (cell.length === 0 || Cell.isNullMark(cell.start, cell.end)) result.setNull(row);
        else result.set(row, classBit(classOfCell(style)));
      }
    }
  },
  true,
);

function classBit(valueClass: ValueClass): i64 {
  return (<i64>1) << (valueClass * CLASS_BITS);
}

/** Whether it starts with a digit other than zero, as no code does, and has only digits and a point. */
function isPlainNumber(span: u64): bool {
  const start = spanStart(span);
  return <u32>load<u8>(start) - ZERO - 1 < 9 && parsePlain(start, spanEnd(span), POINT) !== NOT_PLAIN;
}

function isIsoDate(start: usize): bool {
  return (
    (load<u8>(start, 4) === MINUS && load<u8>(start, 7) === MINUS) ||
    (load<u8>(start, 5) === MINUS && load<u8>(start, 8) === MINUS)
  );
}

function isWord(start: usize, style: TimeStyle): bool {
  return isLetter(load<u8>(start)) && style.pattern.length === 0 && !startsLikeName(start) && !isBlankAfterWord(start);
}

/** A word for a missing value may have spaces after it. */
function isBlankAfterWord(start: usize): bool {
  return (load<u8>(start) | 0x20) === 0x6e && (load<u8>(start, 4) <= SPACE || load<u8>(start, 3) <= SPACE);
}

/** Of the trimmed text in `cell`, whatever the decimal mark and the order of day and month. */
export function classOfCell(style: TimeStyle): ValueClass {
  const start = cell.start;
  const end = cell.end;
  if (cell.isMissing()) return ValueClass.MissingWord;
  if (parseNumber(start, end, POINT) !== Parsed.Invalid || parseNumber(start, end, COMMA) !== Parsed.Invalid) {
    return isCode(start, end) ? ValueClass.Code : ValueClass.Number;
  }
  const isVersion = end - start < SHORTEST_DOTTED_DATE && findByte(start, end, POINT) < end;
  if (!isVersion && parseTime(start, end, style.anyDayOrder) !== Parsed.Invalid) return ValueClass.Time;
  return isAmount(start, end) ? ValueClass.Amount : ValueClass.Text;
}

function isCode(start: usize, end: usize): bool {
  const digits = start + usize(load<u8>(start) === MINUS);
  const hasLeadingZero = load<u8>(digits) === ZERO && digits + 1 < end && isDigit(load<u8>(digits, 1));
  return hasLeadingZero || load<u8>(start) === PLUS || findByte(start, end, SPACE) < end;
}

/** Digits and their marks, with one sign of a currency or of per cent. */
function isAmount(at: usize, end: usize): bool {
  let digitCount = 0;
  let unitCount = 0;
  for (; at < end; at = skipCharacter(at)) {
    const character = codePointAt(at);
    if (isDigit(character)) digitCount++;
    else if (character === 0x24 || character === PERCENT || character - 0xa2 < 4 || character - 0x20a0 < 0x20)
      unitCount++;
    else if (character - 0x28 > 6 && character !== SPACE && character !== 0xa0) return false;
  }
  return digitCount > 0 && unitCount === 1;
}
