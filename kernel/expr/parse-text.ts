// The casts that read fields as texts, times and booleans.
import { Parsed, RecordError, Storage, Syntax, TextFlag } from "../abi";
import { Cell, cell } from "../format/cell";
import { BACKSLASH, HASH, isBlank, LETTER_N, lowerCase, QUOTE, SPACE, spells } from "../memory/ascii";
import { headMask } from "../memory/bytes";
import { isUtf8 } from "../memory/utf8";
import { zone } from "../time/calendar";
import { NOT_PLAIN_ISO, parseIsoMinute, parseIsoRest } from "../time/iso";
import { parseTime, TimeStyle, time, USUAL_SPELLINGS } from "../time/parse";
import { Batch } from "../vector/batch";
import { leftRows, rowAt, setRowAt } from "../vector/row-list";
import { EMPTY_SPAN, spanEnd, spanLength, spanOf, spanStart } from "../vector/span";
import { setTime } from "../vector/times";
import { Vector } from "../vector/vector";
import { define, Expression } from "./expression";
import { isCastError } from "./parse-decimal";

const LONGEST_MISSING_WORD: usize = 4;
/** Past the end of the year 9999. */
const LATEST_SECOND: f64 = 2.6e11;
const CAPITAL_Z: u8 = 0x5a;

/** Its setting holds TextFlags. */
define("parse_text", (call: Expression, batch: Batch): void => {
  const source = call.arg(0);
  const flags = call.setting(0);
  const count = copyPlainTexts(source, flags, batch.rowCount, call.result.own);
  for (let index: u32 = 0; index < count; index++) readText(source, rowAt(leftRows, index), flags, call.result);
});

/** Copies every span, less any quotes, and returns how many rows it left because that may not be their text. */
function copyPlainTexts(source: Vector, flags: i32, rowCount: u32, texts: usize): u32 {
  const isJson = source.dialect.syntax === Syntax.JsonLines;
  const hasQuotes = usize(isJson || source.dialect.quoting);
  const dropsWords = isJson || (flags & (TextFlag.DropsNulls | TextFlag.DropsMissingWords)) !== 0;
  const isOwnText = flags === (TextFlag.KeepsSpaces | TextFlag.AllowsBytes) && source.dialect.syntax === Syntax.Lines;
  const stride = source.stride;
  const rows = leftRows;
  let count: u32 = 0;
  for (let row: u32 = 0, spans = source.values; row < rowCount; row++, spans += stride) {
    const span = load<u64>(spans);
    const quoteLength = hasQuotes & usize(load<u8>(spanStart(span)) === QUOTE);
    const start = spanStart(span) + quoteLength;
    const end = spanEnd(span) - quoteLength;
    const mayBeMissing = dropsWords && inline.always(mayBeMissingWord(start, end));
    store<u64>(texts + (row << 3), spanOf(start, end));
    setRowAt(rows, count, row);
    count += u32(start >= end || (!isOwnText && (mayBeMissing || !inline.always(isPlainText(start, end)))));
  }
  return count;
}

function mayBeMissingWord(start: usize, end: usize): bool {
  const first = load<u8>(start);
  return (
    end - start <= LONGEST_MISSING_WORD && (lowerCase(first) === LETTER_N || first === HASH || first === BACKSLASH)
  );
}

/** Whether it is ASCII with no escape or quote in it, and no blank at either end. */
function isPlainText(start: usize, end: usize): bool {
  let odd = i8x16.splat(0);
  let at = start;
  for (; at + 16 < end; at += 16) odd = v128.or(odd, inline.always(markOdd(v128.load(at))));
  odd = v128.or(odd, v128.and(inline.always(markOdd(v128.load(at))), headMask(end - at)));
  return (
    (u32(load<u8>(start) > SPACE) & u32(load<u8>(end - 1) > SPACE) & u32(!v128.any_true(i8x16.shr_u(odd, 7)))) !== 0
  );
}

/** Sets the top bit of each byte that is not so. */
function markOdd(bytes: v128): v128 {
  return v128.or(bytes, v128.or(i8x16.eq(bytes, i8x16.splat(BACKSLASH)), i8x16.eq(bytes, i8x16.splat(QUOTE))));
}

function readText(source: Vector, row: u32, flags: i32, result: Vector): void {
  const span = source.at(row);
  const dialect = source.dialect;
  const mayHoldBytes = (flags & TextFlag.AllowsBytes) !== 0 && dialect.syntax === Syntax.Lines;
  const isChecked = mayHoldBytes || source.storage === Storage.Text;
  if (!isChecked && !isUtf8(spanStart(span), spanLength(span))) {
    result.fail(row, RecordError.NotUtf8, span);
    return;
  }
  const isMissing =
    flags & TextFlag.DropsMissingWords
      ? !cell.readValue(span, dialect)
      : (flags & TextFlag.DropsNulls) !== 0 && Cell.isNullMark(spanStart(span), spanEnd(span));
  cell.read(span, dialect, (flags & TextFlag.KeepsSpaces) !== 0);
  if (flags & TextFlag.Composes && !mayHoldBytes) cell.compose();
  if (isMissing || cell.length === 0) result.set(row, EMPTY_SPAN);
  else if (cell.start >= spanStart(span) && cell.end <= spanEnd(span)) result.set(row, spanOf(cell.start, cell.end));
  else result.setText(row, cell.start, cell.length);
}

/** Its setting is a CastMode. With a text, that is the one pattern to read by. */
define("parse_time", (call: Expression, batch: Batch): void => {
  const source = call.arg(0);
  const result = call.result;
  const style = styleOf(call, batch);
  // Computed text need not be spelt as the input's times are.
  const hasSecondTry = source.storage === Storage.Text && call.text.length === 0 && style.pattern.length > 0;
  for (let row: u32 = 0; row < batch.rowCount; row++) {
    if (style.pattern.length === 0) row = readPlainTimes(source, row, batch.rowCount, result);
    if (row === batch.rowCount) break;
    const span = source.at(row);
    cell.set(spanStart(span), spanEnd(span));
    const isPlain =
      cell.length > LONGEST_MISSING_WORD && load<u8>(cell.start) > QUOTE && !isBlank(load<u8>(cell.end - 1));
    let parsed =
      isPlain || cell.readValue(span, source.dialect) ? parseTime(cell.start, cell.end, style) : Parsed.Missing;
    if (parsed === Parsed.Invalid && hasSecondTry) parsed = parseTime(cell.start, cell.end, USUAL_SPELLINGS);
    if (parsed === Parsed.Value) setTime(result, row, time.seconds, time.nanoseconds);
    else if (isCastError(parsed, call.setting(0))) result.fail(row, timeError(parsed), span);
    else result.setNull(row);
  }
});

/** Reads on for as long as rows are ISO times that fit the result's scale, with no zone but `Z`. Returns where it stopped. */
function readPlainTimes(source: Vector, row: u32, rowCount: u32, result: Vector): u32 {
  const scale = result.scale;
  if (scale !== 0 && scale !== 3) return row;
  const unit: i64 = scale === 0 ? 1 : 1000;
  const hasQuotes = usize(source.dialect.syntax === Syntax.JsonLines);
  const values = source.values;
  const stride = source.stride;
  const times = result.own;
  const isZoneUtc = zone.isUtc;
  // Times in order mostly share their minute with the one before.
  let minuteText = i8x16.splat(0);
  let minute = NOT_PLAIN_ISO;
  let wasUtc = false;
  result.bound = max(result.bound, LATEST_SECOND * <f64>unit);
  for (; row < rowCount; row++) {
    const span = load<u64>(values + row * stride);
    const quoteLength = hasQuotes & usize(load<u8>(spanStart(span)) === QUOTE);
    const start = spanStart(span) + quoteLength;
    const end = spanEnd(span) - quoteLength;
    const isUtc = load<u8>(end - 1) === CAPITAL_Z;
    const rest = inline.always(parseIsoRest(start, end - start - usize(isUtc), scale));
    if (rest < 0) break;
    if (v128.any_true(v128.xor(v128.load(start), minuteText)) || isUtc !== wasUtc) {
      minute = inline.always(parseIsoMinute(start, isUtc || isZoneUtc));
      minuteText = v128.load(start);
      wasUtc = isUtc;
    }
    if (minute === NOT_PLAIN_ISO) break;
    store<i64>(times + (row << 3), minute * unit + rest);
  }
  return row;
}

function styleOf(call: Expression, batch: Batch): TimeStyle {
  if (call.text.length === 0) return batch.dialect.times;
  if (call.state === 0) {
    const style = new TimeStyle();
    style.pattern.pushBytes(call.text.start, call.text.length);
    // As in SQL, a pattern with no year reads times of 1900.
    style.latestMonth = 1900 * 12 + 11;
    call.state = changetype<usize>(style);
  }
  return changetype<TimeStyle>(call.state);
}

export function timeError(parsed: Parsed): RecordError {
  if (parsed === Parsed.AmbiguousDigits) return RecordError.AmbiguousDigits;
  return parsed === Parsed.Ambiguous ? RecordError.AmbiguousTime : RecordError.NotTime;
}

/** False and true by turns. */
const TRUTHS: StaticArray<string> = ["false", "true", "0", "1", "f", "t", "no", "yes", "n", "y"];

/** Its setting is a CastMode. */
define("parse_bool", (call: Expression, batch: Batch): void => {
  const source = call.arg(0);
  const result = call.result;
  for (let row: u32 = 0; row < batch.rowCount; row++) {
    const isPresent = cell.readValue(source.at(row), source.dialect);
    let index = 0;
    while (
      index < TRUTHS.length &&
      (<usize>TRUTHS[index].length !== cell.length || !spells(cell.start, cell.end, TRUTHS[index]))
    )
      index++;
    if (index < TRUTHS.length) result.setScaled(row, index & 1, 0);
    else if (isPresent && isCastError(Parsed.Invalid, call.setting(0)))
      result.fail(row, RecordError.NotBoolean, source.at(row));
    else result.setNull(row);
  }
});
