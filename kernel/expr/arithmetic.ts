// Decimals are computed as scaled integers when the vectors' bounds show that nothing can overflow, and else row by row.
import { RecordError, Rounding, Storage } from "../abi";
import { addNumerals, divideNumerals, multiplyNumerals, roundNumeral } from "../number/arithmetic";
import { doublePowerOfTen } from "../number/double";
import { numeral, otherNumeral, powerOfTen, SCALED_DIGITS } from "../number/numeral";
import { Batch } from "../vector/batch";
import { EMPTY_SPAN } from "../vector/span";
import { isMarker, NULL, SCALED_BOUND, Vector } from "../vector/vector";
import { integerAt } from "./convert";
import { define, Expression, noteDecimals } from "./expression";

enum Operation {
  Add,
  Subtract,
  Multiply,
  Quotient,
  Remainder,
}

define("add", (call: Expression, batch: Batch): void => inline.always(compute(call, batch, Operation.Add)));
define("subtract", (call: Expression, batch: Batch): void => inline.always(compute(call, batch, Operation.Subtract)));
define("multiply", (call: Expression, batch: Batch): void => inline.always(compute(call, batch, Operation.Multiply)));
define("quotient", (call: Expression, batch: Batch): void => inline.always(compute(call, batch, Operation.Quotient)));
define("remainder", (call: Expression, batch: Batch): void => inline.always(compute(call, batch, Operation.Remainder)));

function compute(call: Expression, batch: Batch, operation: Operation): void {
  const rowCount = batch.rowCount;
  const left = call.arg(0);
  const right = call.arg(1);
  const result = call.result;
  if (result.storage === Storage.Double) {
    for (let row: u32 = 0; row < rowCount; row++) {
      result.setDouble(row, computeDouble(left.doubleAt(row), right.doubleAt(row), operation));
    }
    return;
  }
  const isProduct = operation === Operation.Multiply;
  const scale = isProduct ? left.scale + right.scale : max(left.scale, right.scale);
  if (scale > SCALED_DIGITS) {
    for (let row: u32 = 0; row < rowCount; row++) computeBig(left, right, row, operation, result);
    return;
  }
  result.scale = operation === Operation.Quotient ? 0 : scale;
  const leftFactor = isProduct ? 1 : powerOfTen(scale - left.scale);
  const rightFactor = isProduct ? 1 : powerOfTen(scale - right.scale);
  const isChecked =
    left.hasBigs || right.hasBigs || !fits(left.bound * <f64>leftFactor, right.bound * <f64>rightFactor, isProduct);
  let magnitudes: i64 = 0;
  let hasNulls = false;
  for (let offset: usize = 0, lefts = left.values, rights = right.values; offset < rowCount << 3; offset += 8) {
    const a = load<i64>(lefts + offset);
    const b = load<i64>(rights + offset);
    let value = NULL;
    if (a === NULL || b === NULL || (operation >= Operation.Quotient && b === 0)) hasNulls = true;
    else if (
      isChecked &&
      (isMarker(a) || isMarker(b) || !fits(abs(<f64>a) * <f64>leftFactor, abs(<f64>b) * <f64>rightFactor, isProduct))
    ) {
      computeBig(left, right, offset >> 3, operation, result);
      continue;
    } else {
      value = inline.always(computeScaled(a * leftFactor, b * rightFactor, operation));
      magnitudes |= value ^ (value >> 63);
    }
    store<i64>(result.own + offset, value);
  }
  noteDecimals(result, max(result.bound, <f64>magnitudes + 1), hasNulls || result.hasNulls);
}

function fits(a: f64, b: f64, isProduct: bool): bool {
  return (isProduct ? a * b : a + b) < SCALED_BOUND;
}

function computeScaled(a: i64, b: i64, operation: Operation): i64 {
  if (operation === Operation.Add) return a + b;
  if (operation === Operation.Subtract) return a - b;
  if (operation === Operation.Multiply) return a * b;
  return operation === Operation.Quotient ? a / b : a % b;
}

/** Null is no number, and so is all that is computed from it. */
function computeDouble(a: f64, b: f64, operation: Operation): f64 {
  if (operation === Operation.Add) return a + b;
  if (operation === Operation.Subtract) return a - b;
  if (operation === Operation.Multiply) return a * b;
  return operation === Operation.Quotient ? trunc(a / b) : a % b;
}

function computeBig(left: Vector, right: Vector, row: u32, operation: Operation, result: Vector): void {
  if (left.at(row) === NULL || right.at(row) === NULL) {
    result.setNull(row);
    return;
  }
  left.readNumeral(row, numeral);
  right.readNumeral(row, otherNumeral);
  if (operation === Operation.Multiply) multiplyNumerals(numeral, otherNumeral);
  else if (operation < Operation.Multiply) addNumerals(numeral, otherNumeral, operation === Operation.Add ? 1 : -1);
  else divideNumerals(numeral, otherNumeral, operation === Operation.Remainder);
  setChecked(result, row);
}

/** Sets `numeral` without a change of scale, which the loops here have read. */
function setChecked(result: Vector, row: u32): void {
  if (numeral.isTooLarge) result.fail(row, RecordError.NumberTooLarge, EMPTY_SPAN);
  else result.setNumeralAtScale(row, numeral);
}

define("divide", (call: Expression, batch: Batch): void => {
  const left = call.arg(0);
  const right = call.arg(1);
  for (let row: u32 = 0; row < batch.rowCount; row++)
    call.result.setDouble(row, left.doubleAt(row) / right.doubleAt(row));
});

define("pow", (call: Expression, batch: Batch): void => {
  for (let row: u32 = 0; row < batch.rowCount; row++) {
    const base = call.arg(0).doubleAt(row);
    const exponent = call.arg(1).doubleAt(row);
    call.result.setDouble(row, isNaN(base) || isNaN(exponent) ? NaN : NativeMath.pow(base, exponent));
  }
});

define("sqrt", (call: Expression, batch: Batch): void => mapDoubles(call, batch, (value: f64): f64 => sqrt(value)));
define("exp", (call: Expression, batch: Batch): void => mapDoubles(call, batch, NativeMath.exp));
define("ln", (call: Expression, batch: Batch): void => mapDoubles(call, batch, NativeMath.log));
define("log10", (call: Expression, batch: Batch): void => mapDoubles(call, batch, NativeMath.log10));

function mapDoubles(call: Expression, batch: Batch, map: (value: f64) => f64): void {
  for (let row: u32 = 0; row < batch.rowCount; row++) call.result.setDouble(row, map(call.arg(0).doubleAt(row)));
}

/** Rounds to as many decimals as its second argument says. Its setting is a Rounding. */
define("round", (call: Expression, batch: Batch): void => {
  const source = call.arg(0);
  const places = call.arg(1);
  const result = call.result;
  const rounding = <Rounding>call.setting(0);
  const isSteady = call.args[1].isConstant && places.at(0) !== NULL;
  result.scale = isSteady ? <i32>max(min(integerAt(places, 0), <i64>source.scale), 0) : source.scale;
  for (let row: u32 = 0; row < batch.rowCount; row++) {
    const value = source.at(row);
    if (value === source.nullValue || places.at(row) === NULL) {
      result.setNull(row);
      continue;
    }
    const decimals = <i32>max(min(integerAt(places, row), 10_000), -10_000);
    if (result.storage === Storage.Double) result.setDouble(row, roundDouble(source.doubleAt(row), decimals, rounding));
    else if (isSteady && decimals >= 0 && !isMarker(value)) {
      result.setScaled(row, roundScaled(value, powerOfTen(source.scale - result.scale), rounding), result.scale);
    } else {
      source.readNumeral(row, numeral);
      roundNumeral(numeral, decimals, rounding);
      setChecked(result, row);
    }
  }
});

function roundScaled(value: i64, unit: i64, rounding: Rounding): i64 {
  const quotient = value / unit;
  const rest = value - quotient * unit;
  if (rounding === Rounding.Floor) return quotient - i64(rest < 0);
  if (rounding === Rounding.Ceiling) return quotient + i64(rest > 0);
  return quotient + i64(rest * 2 >= unit) - i64(rest * 2 <= -unit);
}

function roundDouble(value: f64, decimals: i32, rounding: Rounding): f64 {
  if (rounding !== Rounding.HalfAway) return rounding === Rounding.Floor ? floor(value) : ceil(value);
  const unit = abs(decimals) <= 22 ? doublePowerOfTen(abs(decimals)) : NativeMath.pow(10, abs(decimals));
  const scaled = decimals < 0 ? value / unit : value * unit;
  const whole = trunc(scaled) + (abs(scaled - trunc(scaled)) >= 0.5 ? copysign(1.0, scaled) : 0);
  const rounded = decimals < 0 ? whole * unit : whole / unit;
  return isFinite(rounded) ? rounded : decimals < 0 ? 0 : value;
}
