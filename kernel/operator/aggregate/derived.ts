// Means, variances and deviations: the double nearest to a quotient of exact sums. It goes to `numeral` as it is printed,
// which has room for what is too large or too small for a double.
import { Statistic } from "../../abi";
import { printMoment } from "../../host";
import { POINT } from "../../memory/ascii";
import { ByteList } from "../../memory/byte-list";
import { doubleToNumeral, EXACT_INTEGER } from "../../number/double";
import { numeral, powerOfTen } from "../../number/numeral";
import { parseNumber } from "../../number/parse";
import { BigMoments } from "./big-moments";

const sums = new ByteList();

/** Returns false when the integers are too large for one division of doubles. */
export function deriveFromScaled(statistic: Statistic, count: f64, sum: f64, squares: f64, scale: i32): bool {
  const unit = <f64>powerOfTen(scale);
  const isMean = statistic === Statistic.Mean;
  const largest = isMean ? abs(sum) : count * squares;
  const divisor = isMean ? count * unit : count * (count - 1) * unit * unit;
  if (max(largest, divisor) >= EXACT_INTEGER) return false;
  const quotient = (isMean ? sum : largest - sum * sum) / divisor;
  doubleToNumeral(statistic === Statistic.Stddev ? sqrt(quotient) : quotient, numeral);
  return true;
}

export function deriveFromBig(statistic: Statistic, count: f64, big: BigMoments): void {
  sums.clear();
  big.sum.toNumeral(numeral);
  numeral.print(sums);
  const sumLength = sums.length;
  big.squares.toNumeral(numeral);
  numeral.print(sums);
  const target = sums.reserve(32);
  parseNumber(
    target,
    target + printMoment(statistic, count, sums.start, sums.start + sumLength, sums.end, target),
    POINT,
  );
}
