// The casts that read fields as texts, times and booleans.
import { Parsed, RecordError, Storage, Syntax, TextFlag } from "../abi";
import { Cell, cell, isBare } from "../format/cell";
import { isBlank, QUOTE, spells } from "../memory/ascii";
import { isUtf8 } from "../memory/utf8";
import { parseTime, TimeStyle, time, USUAL_SPELLINGS } from "../time/parse";
import { Batch } from "../vector/batch";
import { EMPTY_SPAN, spanEnd, spanLength, spanOf, spanStart } from "../vector/span";
import { setTime } from "../vector/times";
import { Vector } from "../vector/vector";
import { define, Expression } from "./expression";
import { isCastError } from "./parse-decimal";

const LONGEST_MISSING_WORD: usize = 4;

/** Its setting holds TextFlags. */
define("parse_text", (call: Expression, batch: Batch): void => {
  const source = call.arg(0);
  const result = call.result;
  const flags = call.setting(0);
  const shortest = flags & (TextFlag.DropsNulls | TextFlag.DropsMissingWords) ? LONGEST_MISSING_WORD + 1 : 1;
  const values = source.values;
  const stride = source.stride;
  const texts = result.own;
  const isOwnText = flags === (TextFlag.KeepsSpaces | TextFlag.AllowsBytes) && source.dialect.syntax === Syntax.Lines;
  for (let row: u32 = 0, rowCount = batch.rowCount; row < rowCount; row++) {
    const span = load<u64>(values + row * stride);
    const start = spanStart(span);
    const length = spanLength(span);
    if (length >= shortest && (isOwnText || inline.always(isBare(start, length)))) store<u64>(texts + (row << 3), span);
    else readText(source, row, flags, batch, result);
  }
});

function readText(source: Vector, row: u32, flags: i32, batch: Batch, result: Vector): void {
  const span = source.at(row);
  const dialect = source.dialect;
  const mayHoldBytes = (flags & TextFlag.AllowsBytes) !== 0 && dialect.syntax === Syntax.Lines;
  const isChecked = mayHoldBytes || source.storage === Storage.Text || batch.isAscii;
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
