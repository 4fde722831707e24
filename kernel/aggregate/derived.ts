// Means, variances and deviations: the double nearest to a quotient of exact sums.

import { printDouble, printMoment } from "../host";
import { LETTER_E, POINT } from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { findByte } from "../memory/bytes";
import { numeral, powerOfTen } from "../number/numeral";
import { parseNumber } from "../number/parse";
import { Statistic } from "./accumulator";
import { Result } from "./result";
import { WideMoments } from "./wide-moments";

// Below this, doubles hold integers exactly, and so one division rounds correctly.
const EXACT_BELOW: f64 = 9007199254740992;
const sums = new ByteList();

/** Returns false when the integers are too large for that. */
export function deriveFromScaled(
  statistic: Statistic,
  count: f64,
  sum: f64,
  squares: f64,
  scale: i32,
  result: Result,
): bool {
  const unit = <f64>powerOfTen(scale);
  const isMean = statistic === Statistic.Mean;
  const largest = isMean ? abs(sum) : count * squares;
  const divisor = isMean ? count * unit : count * (count - 1) * unit * unit;
  if (max(largest, divisor) >= EXACT_BELOW) return false;
  const quotient = (isMean ? sum : largest - sum * sum) / divisor;
  const target = result.beginNumber().reserve(32);
  settle(target + printDouble(statistic === Statistic.Stddev ? sqrt(quotient) : quotient, target), result);
  return true;
}

export function deriveFromWide(statistic: Statistic, count: f64, wide: WideMoments, result: Result): void {
  sums.clear();
  wide.sum.toNumeral(numeral);
  numeral.print(sums);
  const sumLength = sums.length;
  wide.squares.toNumeral(numeral);
  numeral.print(sums);
  const target = result.beginNumber().reserve(32);
  settle(target + printMoment(statistic, count, sums.start, sums.start + sumLength, sums.end, target), result);
}

/** Spells out an exponent, if the host printed one. */
function settle(end: usize, result: Result): void {
  const text = result.text;
  text.end = end;
  if (findByte(text.start, end, LETTER_E) === end) return;
  parseNumber(text.start, end, POINT, true);
  result.setNumber(numeral);
}
