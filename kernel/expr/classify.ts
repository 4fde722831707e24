// The evidence for a column's kind. A row's class is a bit in that class's field of nine, so that adding up a batch counts
// every class at once; an empty cell is null, whose one bit lies above them all.
import { Parsed, Syntax, ValueClass } from "../abi";
import { Cell, cell } from "../format/cell";
import {
  BACKSLASH,
  COMMA,
  isDigit,
  isLetter,
  LETTER_E,
  LETTER_T,
  lowerCase,
  MINUS,
  PERCENT,
  PLUS,
  POINT,
  QUOTE,
  SLASH,
  SPACE,
  ZERO,
} from "../memory/ascii";
import { findByte } from "../memory/bytes";
import { codePointAt, skipCharacter } from "../memory/utf8";
import { NOT_PLAIN, parseNumber, parsePlain } from "../number/parse";
import { isShortNumber } from "../number/short-form";
import { parseTime, TimeStyle } from "../time/parse";
import { mayStartName } from "../time/time-text";
import { Batch } from "../vector/batch";
import { Dialect } from "../vector/dialect";
import { leftRows, rowAt, setRowAt } from "../vector/row-list";
import { spanEnd, spanLength, spanStart } from "../vector/span";
import { NULL, Vector } from "../vector/vector";
import { define, Expression } from "./expression";

export const CLASS_BITS = 9;
/** A shorter date with points, such as `1.2.10`, is far likelier to be a version. */
const SHORTEST_DOTTED_DATE: usize = 8;

/** Its setting is the likely ValueClass. A second argument, the fields read as that class, spares reading them again. */
define(
  "classify",
  (call: Expression, batch: Batch): void => {
    const source = call.arg(0);
    const result = call.result;
    const known = call.args.length > 1 ? call.arg(1) : null;
    const likelyClass = <ValueClass>call.setting(0);
    const style = batch.dialect.times;
    result.bound = <f64>classBit(ValueClass.Count);
    const rowCount = batch.rowCount;
    let count: u32;
    if (known) count = leaveUnknown(source, known, likelyClass, rowCount, result.own);
    else if (likelyClass === ValueClass.Text && style.pattern.length === 0)
      count = leaveNonWords(source, rowCount, result.own);
    else count = leaveNonNumbers(source, rowCount, result.own);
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
    const needsParsing = knownClass === ValueClass.Time && !inline.always(isIsoDate(spanStart(source.at(row))));
    count += u32(load<i64>(values + (row << 3)) === unread) | u32(needsParsing);
  }
  return count;
}

/** The same for the class of numbers. */
function leaveNonNumbers(source: Vector, rowCount: u32, classes: usize): u32 {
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

/** The same for the class of text. */
function leaveNonWords(source: Vector, rowCount: u32, classes: usize): u32 {
  const hasQuotes = usize(source.dialect.syntax !== Syntax.Lines);
  const stride = source.stride;
  const rows = leftRows;
  let count: u32 = 0;
  for (let row: u32 = 0, spans = source.values; row < rowCount; row++, spans += stride) {
    const span = load<u64>(spans);
    const start = spanStart(span) + (hasQuotes & usize(load<u8>(spanStart(span)) === QUOTE));
    store<i64>(classes + (row << 3), classBit(ValueClass.Text));
    setRowAt(rows, count, row);
    count += u32(spanLength(span) === 0) | u32(!inline.always(isWord(start)));
  }
  return count;
}

function classifyOther(span: u64, dialect: Dialect, style: TimeStyle): i64 {
  const start = spanStart(span);
  // No number starts with a zero and another digit unless it is a code.
  if (<u32>load<u8>(start) - ZERO - 1 < 9 && parsePlain(start, spanEnd(span), POINT) !== NOT_PLAIN)
    return classBit(ValueClass.Number);
  cell.read(span, dialect, false);
  cell.trim();
  if (cell.length === 0 || Cell.isNullMark(cell.start, cell.end)) return NULL;
  const isText = style.pattern.length === 0 && (isWord(cell.start) || isIdentifier(cell.start, cell.end));
  return classBit(isText ? ValueClass.Text : classOfCell(style));
}

function isIsoDate(start: usize): bool {
  return load<u8>(start + usize(load<u8>(start) === QUOTE), 4) === MINUS;
}

/** Whether text that is not empty is plainly of no other class. It may look past the text's end, and then say no. */
function isWord(start: usize): bool {
  const first = <u32>load<u8>(start);
  // Signs of currencies, other minus signs and other spaces start with these two bytes.
  const mayStartWord =
    (u32(first > ZERO + 9) | u32(first === SLASH)) & u32(first !== BACKSLASH) & u32((first | 0x20) !== 0xe2);
  const pair = <u32>load<u16>(start) | 0x2020;
  const mayBeMissing = u32(pair === 0x616e) | u32(pair === 0x756e) | u32(pair === 0x2f6e);
  return (mayStartWord & ~mayBeMissing & u32(!inline.always(mayStartName(start)))) !== 0;
}

/** Whether digits lead to something that no number or time has there, as in a hash or a UUID. */
function isIdentifier(start: usize, end: usize): bool {
  let at = start;
  while (at < end && isDigit(load<u8>(at))) at++;
  if (at === start || at === end) return false;
  const next = lowerCase(load<u8>(at));
  return isLetter(load<u8>(at)) && next !== LETTER_E && next !== LETTER_T;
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
