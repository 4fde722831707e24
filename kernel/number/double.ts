// Between decimals and doubles, as JavaScript converts them. Products of two doubles are kept exactly, as two; the host
// decides where even that is too close to call, and far from 1.
import { parseDouble, printDouble } from "../host";
import { POINT } from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { Numeral, numeral } from "./numeral";
import { parseNumber } from "./parse";

/** The greatest power of ten that a double holds exactly. */
const EXACT_POWER = 22;
/** Below this, doubles hold integers exactly, and so one division rounds correctly. */
export const EXACT_INTEGER: f64 = 9007199254740992;
const TOO_CLOSE: f64 = 1e-9;
const SPLITTER: f64 = 134217729;

const POWERS = memory.data((EXACT_POWER + 1) << 3, 8);
for (let exponent = 0, power: f64 = 1; exponent <= EXACT_POWER; exponent++, power *= 10) {
  store<f64>(POWERS + (exponent << 3), power);
}

const text = new ByteList();

/** The exponent is from 0 to 22. */
export function doublePowerOfTen(exponent: i32): f64 {
  assert(<u32>exponent <= <u32>EXACT_POWER);
  return load<f64>(POWERS + (exponent << 3));
}

/** What rounding took from `a * b`, by Dekker's method. */
function productError(a: f64, b: f64): f64 {
  const aHigh = a * SPLITTER - (a * SPLITTER - a);
  const bHigh = b * SPLITTER - (b * SPLITTER - b);
  return aHigh * bHigh - a * b + aHigh * (b - bHigh) + (a - aHigh) * bHigh + (a - aHigh) * (b - bHigh);
}

/** The double nearest to `digits` divided by ten to the `scale`. */
export function scaledToDouble(digits: i64, scale: i32): f64 {
  const high = <f64>digits;
  if (<u32>scale <= <u32>EXACT_POWER && abs(high) < 9e18) {
    const power = doublePowerOfTen(scale);
    const quotient = high / power;
    if (abs(high) < EXACT_INTEGER) return quotient;
    const rest = (high - quotient * power - productError(quotient, power) + <f64>(digits - <i64>high)) / power;
    if (quotient + rest * (1 + TOO_CLOSE) === quotient + rest * (1 - TOO_CLOSE)) return quotient + rest;
  }
  numeral.setScaled(digits, scale);
  return numeralToDouble(numeral);
}

export function numeralToDouble(number: Numeral): f64 {
  text.clear();
  number.print(text);
  return parseDouble(text.start, text.length);
}

/** Writes the shortest decimal that reads back as this finite double. */
export function doubleToNumeral(value: f64, out: Numeral): void {
  if (abs(value) < EXACT_INTEGER && trunc(value) === value) out.setScaled(<i64>value, 0);
  else if (abs(value) >= 1e-5 && abs(value) < 1e16 && findShortest(abs(value), out)) out.negative = value < 0;
  else {
    text.clear();
    const start = text.reserve(32);
    parseNumber(start, start + printDouble(value, start), POINT, out);
  }
}

/** Scales the value to 17 digits, and tries the nearest numbers of 15 and of 16. Returns false when unsure. */
function findShortest(value: f64, out: Numeral): bool {
  const bits = reinterpret<u64>(value);
  let scale = 16 - (((<i32>(bits >> 52) - 1023) * 1233) >> 12);
  if (value * doublePowerOfTen(scale) >= 1e17) scale--;
  const power = doublePowerOfTen(scale);
  const error = productError(value, power);
  const whole = <i64>(value * power) + <i64>nearest(error);
  const fraction = error - nearest(error);
  // Anything nearer than half of the gap to the next double reads back. Below a power of two, the gap is halved.
  const reach = (reinterpret<f64>(bits + 1) - value) * power * 0.5;
  const sureReach = bits << 12 === 0 ? reach * 0.5 : reach;
  for (let unit: i64 = 100; unit > 0; unit /= 10) {
    const excess = whole % unit;
    const below = <f64>excess + fraction;
    const distance = min(abs(below), <f64>unit - below);
    if (distance > reach + TOO_CLOSE) continue;
    if (distance > min(sureReach, <f64>unit * 0.5) - TOO_CLOSE) return false;
    out.setScaled(whole - excess + (below * 2 > <f64>unit ? unit : 0), scale);
    return true;
  }
  return false;
}
