import { AmbiguousMarks, CastMode, Parsed, RecordError } from "../abi";
import { cell } from "../format/cell";
import { skipNumber } from "../format/json-text";
import { isDigit, MINUS, PLUS, POINT, ZERO } from "../memory/ascii";
import { numeral, powerOfTen, SCALED_DIGITS } from "../number/numeral";
import { NOT_PLAIN, parsePlain, plainDecimals, plainValue } from "../number/parse";
import { RAGGED_BYTES, readRagged } from "../number/ragged-form";
import { isShortNumber } from "../number/short-form";
import { UNUSUAL, USUAL_DIGITS, UsualForm } from "../number/usual-form";
import { Batch } from "../vector/batch";
import { leftRows, rowAt, setRowAt } from "../vector/row-list";
import { spanEnd, spanLength, spanStart } from "../vector/span";
import { MAX_SCALE, Vector } from "../vector/vector";
import { isCode } from "./classify";
import { setPrinted } from "./convert";
import { define, Expression } from "./expression";

const NO_USUAL_FORM = -1;
const SAMPLED_ROWS: u32 = 16;
const BATCHES_BETWEEN_SAMPLES = 16;

/** Reads fields or texts as decimals. Its setting is a CastMode. */
define("parse_decimal", (call: Expression, batch: Batch): void => {
  if (call.state === 0) call.state = changetype<usize>(new DecimalParser(call.arg(0), call.result, call.setting(0)));
  changetype<DecimalParser>(call.state).parse(batch.rowCount);
});

class DecimalParser {
  /** The decimals that nearly all recent numbers had, if they had at most eight digits too. */
  private usualDecimals: i32 = NO_USUAL_FORM;
  private readonly usualForm: UsualForm = new UsualForm();
  private hasShortNumbers: bool = true;
  private batchesUntilSample: i32 = 0;

  constructor(
    private readonly source: Vector,
    private readonly result: Vector,
    private readonly mode: CastMode,
  ) {}

  parse(rowCount: u32): void {
    const result = this.result;
    let scale: i32;
    do {
      scale = result.scale;
      const hasUsualForm = this.usualDecimals !== NO_USUAL_FORM;
      result.bound = hasUsualForm ? <f64>powerOfTen(USUAL_DIGITS + scale - this.usualDecimals) : 0;
      let count = hasUsualForm ? this.readUsual(rowCount) : leaveAll(rowCount);
      const fitsBadly = count > max(rowCount >> 2, SAMPLED_ROWS >> 1);
      if (this.hasShortNumbers && count > 0) count = readRagged(this.source, result, count);
      this.readOthers(count);
      if (fitsBadly && scale === result.scale && --this.batchesUntilSample < 0) this.sampleForms(rowCount);
    } while (scale !== result.scale);
    if (scale > 0 && !this.source.numberStyle.isProved) this.weighMarks(rowCount);
  }

  /** Returns how many rows it left. */
  private readUsual(rowCount: u32): u32 {
    const source = this.source;
    const values = this.result.own;
    const factor = powerOfTen(this.result.scale - this.usualDecimals);
    this.usualForm.set(this.usualDecimals, source.numberStyle.mark);
    const hasUnusual = this.usualForm.read(source.values, source.stride, rowCount & ~1, values);
    if (rowCount & 1) store<i64>(values + ((rowCount - 1) << 3), UNUSUAL);
    else if (!hasUnusual && factor === 1) return 0;
    const rows = leftRows;
    let leftCount: u32 = 0;
    for (let row: u32 = 0; row < rowCount; row++) {
      const value = load<i64>(values + (row << 3));
      store<i64>(values + (row << 3), value * factor);
      setRowAt(rows, leftCount, row);
      leftCount += u32(value === UNUSUAL);
    }
    return leftCount;
  }

  private readOthers(count: u32): void {
    const source = this.source;
    const result = this.result;
    const decimalMark = source.numberStyle.mark;
    let magnitudes: i64 = 0;
    for (let index: u32 = 0; index < count; index++) {
      const row = rowAt(leftRows, index);
      const span = source.at(row);
      const plain = inline.always(parsePlain(spanStart(span), spanEnd(span), decimalMark, true));
      const decimals = plainDecimals(plain);
      // Without its last zeros, a number may have few enough decimals for the vector.
      if (plain === NOT_PLAIN || (decimals > MAX_SCALE && load<u8>(spanEnd(span) - 1) <= ZERO)) {
        this.readRare(row);
        continue;
      }
      if (decimals > result.scale && decimals <= MAX_SCALE) result.scale = decimals;
      const shift = result.scale - decimals;
      const magnitude = abs(plainValue(plain));
      if (shift >= 0 && magnitude < powerOfTen(SCALED_DIGITS - shift)) {
        result.set(row, plainValue(plain) * powerOfTen(shift));
        magnitudes |= magnitude * powerOfTen(shift);
      } else result.setBig(row, plainValue(plain), decimals);
    }
    result.bound = max(result.bound, <f64>magnitudes);
  }

  /** Chooses the loops for the next batches by some of this one's rows. */
  private sampleForms(rowCount: u32): void {
    const count = min(rowCount, SAMPLED_ROWS);
    let shortCount: u32 = 0;
    // Eight bits for each count of decimals that a usual form may have.
    let votes: u64 = 0;
    for (let row: u32 = 0; row < count; row++) {
      const span = this.source.at(row);
      const plain = parsePlain(spanStart(span), spanEnd(span), this.source.numberStyle.mark);
      if (plain === NOT_PLAIN || load<u8>(spanStart(span)) < MINUS) continue;
      shortCount += u32(spanLength(span) <= RAGGED_BYTES);
      const isUsual = abs(plainValue(plain)) < 100_000_000 && plainDecimals(plain) < USUAL_DIGITS;
      if (isUsual && plainDecimals(plain) <= this.result.scale) votes += (<u64>1) << (plainDecimals(plain) << 3);
    }
    this.usualDecimals = NO_USUAL_FORM;
    for (let decimals = 0; votes !== 0; decimals++, votes >>= 8) {
      if (<u8>votes > count - (count >> 2)) this.usualDecimals = decimals;
    }
    this.hasShortNumbers = shortCount > count >> 2;
    this.batchesUntilSample = BATCHES_BETWEEN_SAMPLES;
  }

  private readRare(row: u32): void {
    const result = this.result;
    const source = this.source;
    const mode = this.mode;
    if (!inline.always(readNumeral(source, row, mode, result))) return;
    if (numeral.decimals <= MAX_SCALE) result.scale = max(result.scale, numeral.decimals);
    result.setNumeralAtScale(row, numeral);
  }

  /** Until a number proves the mark, each that could do so, or that is ambiguous without that, needs a close look. */
  private weighMarks(rowCount: u32): void {
    const style = this.source.numberStyle;
    const acceptsEither = style.ambiguousMarks < (style.mark === POINT ? AmbiguousMarks.Both : AmbiguousMarks.Comma);
    for (let row: u32 = 0; row < rowCount && !style.isProved && (style.isGuess || !acceptsEither); row++) {
      const span = this.source.at(row);
      const plain = parsePlain(spanStart(span), spanEnd(span), style.mark);
      if (plain === NOT_PLAIN || plainDecimals(plain) === 0) continue;
      const readsBothWays = plainDecimals(plain) === 3 && <u64>(abs(plainValue(plain)) - 1000) < 999_000;
      if (!readsBothWays || !acceptsEither) readNumeral(this.source, row, this.mode, this.result);
    }
  }
}

/** Spells the numbers of fields or texts as JSON does, which most do already. A code such as `007` is no number. */
define("json_number", (call: Expression, batch: Batch): void => {
  const source = call.arg(0);
  const result = call.result;
  const style = source.numberStyle;
  for (let index: u32 = 0, count = copyShortNumbers(source, batch.rowCount, result.own); index < count; index++) {
    const row = rowAt(leftRows, index);
    const span = source.at(row);
    const isJson = spanLength(span) > 0 && skipNumber(spanStart(span), load<u8>(spanStart(span))) === spanEnd(span);
    if (isJson && style.trustsPoints) continue;
    if (!readNumeral(source, row, CastMode.Strict, result)) continue;
    if (isCode(cell.start, cell.end)) result.fail(row, RecordError.NotNumber, span);
    else if (!isJson || style.mark !== POINT) setPrinted(result, row);
  }
});

/** Copies every span, and returns how many rows it left because that may not be their text. */
function copyShortNumbers(source: Vector, rowCount: u32, texts: usize): u32 {
  const allowsPoint = source.numberStyle.trustsPoints;
  const stride = source.stride;
  const rows = leftRows;
  let count: u32 = 0;
  for (let row: u32 = 0, spans = source.values; row < rowCount; row++, spans += stride) {
    const span = load<u64>(spans);
    store<u64>(texts + (row << 3), span);
    setRowAt(rows, count, row);
    count += u32(!inline.always(isShortNumber(spanStart(span), spanEnd(span), allowsPoint)));
  }
  return count;
}

/** Reads a row into `numeral`. Returns false, having set the result's row, when it has no number. */
function readNumeral(source: Vector, row: u32, mode: CastMode, result: Vector): bool {
  const span = source.at(row);
  cell.set(spanStart(span), spanEnd(span));
  // A field that ends in a digit has no quotes, and is no word for a missing value.
  const isBare = cell.length > 0 && isDigit(load<u8>(cell.end - 1)) && load<u8>(cell.start) >= PLUS;
  const hasText = isBare || (cell.length > 0 && cell.readValue(span, source.dialect));
  const parsed = hasText ? source.numberStyle.parse(cell.start, cell.end) : Parsed.Missing;
  if (parsed === Parsed.Value) return true;
  if (isCastError(parsed, mode)) result.fail(row, numberError(parsed), span);
  else result.setNull(row);
  return false;
}

export function isCastError(parsed: Parsed, mode: CastMode): bool {
  return parsed !== Parsed.Missing && mode < (parsed === Parsed.Invalid ? CastMode.Lenient : CastMode.Silent);
}

function numberError(parsed: Parsed): RecordError {
  if (parsed === Parsed.Ambiguous) return RecordError.AmbiguousNumber;
  if (parsed === Parsed.OtherMark) return RecordError.OtherDecimalMark;
  return parsed === Parsed.TooLarge ? RecordError.NumberTooLarge : RecordError.NotNumber;
}

function leaveAll(rowCount: u32): u32 {
  for (let row: u32 = 0; row < rowCount; row++) setRowAt(leftRows, row, row);
  return rowCount;
}
