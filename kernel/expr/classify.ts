// The evidence for a column's kind. A row's class is a bit in that class's field of nine, so that adding up a batch counts
// every class at once; an empty cell is null, whose one bit lies above them all.
import { Parsed, Syntax, ValueClass } from "../abi";
import { Cell, cell } from "../format/cell";
import { COMMA, isDigit, isLetter, MINUS, PERCENT, PLUS, POINT, QUOTE, SPACE, ZERO } from "../memory/ascii";
import { findByte } from "../memory/bytes";
import { codePointAt, skipCharacter } from "../memory/utf8";
import { NOT_PLAIN, parseNumber, parsePlain } from "../number/parse";
import { isShortNumber } from "../number/short-form";
import { parseTime, TimeStyle } from "../time/parse";
import { startsLikeName } from "../time/time-text";
import { Batch } from "../vector/batch";
import { Dialect } from "../vector/dialect";
import { leftRows, rowAt, setRowAt } from "../vector/row-list";
import { spanEnd, spanLength, spanStart } from "../vector/span";
import { NULL, Vector } from "../vector/vector";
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
    const count = known
      ? leaveUnknown(source, known, knownClass, batch.rowCount, result.own)
      : leaveOthers(source, batch.rowCount, result.own);
    for (let index: u32 = 0; index < count; index++) {
      const row = rowAt(leftRows, index);
      result.set(row, spanLength(source.at(row)) === 0 ? NULL : classifyOther(source.at(row), source.dialect, style));
    }
  },
  true,
);

function classBit(valueClass: ValueClass): i64 {
  return (<i64>1) << (valueClass * CLASS_BITS);
}

/** Gives every row the known class, and returns how many it left because they may have another. */
function leaveUnknown(source: Vector, known: Vector, knownClass: ValueClass, rowCount: u32, classes: usize): u32 {
  const bit = classBit(knownClass);
  const unread = known.nullValue;
  const values = known.values;
  const rows = leftRows;
  let count: u32 = 0;
  for (let row: u32 = 0; row < rowCount; row++) {
    store<i64>(classes + (row << 3), bit);
    setRowAt(rows, count, row);
    // A time that could be a number counts as one.
    const isDoubtful = knownClass === ValueClass.Time && !inline.always(isIsoDate(spanStart(source.at(row))));
    count += u32(load<i64>(values + (row << 3)) === unread) | u32(isDoubtful);
  }
  return count;
}

/** The same for the class of numbers. */
function leaveOthers(source: Vector, rowCount: u32, classes: usize): u32 {
  const stride = source.stride;
  const rows = leftRows;
  let count: u32 = 0;
  for (let row: u32 = 0, spans = source.values; row < rowCount; row++, spans += stride) {
    const span = load<u64>(spans);
    store<i64>(classes + (row << 3), classBit(ValueClass.Number));
    setRowAt(rows, count, row);
    count += u32(!inline.always(isShortNumber(spanStart(span), spanEnd(span), true)));
  }
  return count;
}

function classifyOther(span: u64, dialect: Dialect, style: TimeStyle): i64 {
  const start = spanStart(span);
  // No number starts with a zero and another digit unless it is a code.
  if (<u32>load<u8>(start) - ZERO - 1 < 9 && parsePlain(start, spanEnd(span), POINT) !== NOT_PLAIN)
    return classBit(ValueClass.Number);
  if (isWord(start + usize(load<u8>(start) === QUOTE && dialect.syntax !== Syntax.Lines), style))
    return classBit(ValueClass.Text);
  cell.read(span, dialect, false);
  cell.trim();
  return cell.length === 0 || Cell.isNullMark(cell.start, cell.end) ? NULL : classBit(classOfCell(style));
}

function isIsoDate(start: usize): bool {
  return (
    (load<u8>(start, 4) === MINUS && load<u8>(start, 7) === MINUS) ||
    (load<u8>(start, 5) === MINUS && load<u8>(start, 8) === MINUS)
  );
}

/** Whether text is plainly no time, and no word for a missing value. It may look past the text's end, and then say no. */
function isWord(start: usize, style: TimeStyle): bool {
  return (
    isLetter(load<u8>(start)) && style.pattern.length === 0 && !startsLikeName(start) && !Cell.startsLikeMissing(start)
  );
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

/** Of a number: whether its spelling matters, as in `007` or `+49 30`. */
export function isCode(start: usize, end: usize): bool {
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
