// Means and variances of sums that doubles cannot hold, rounded once, from exact fractions.

import { Statistic } from "./abi.js";

/** Past this many bits either way, a quotient is near the ends of what a double holds. */
const DOUBLE_RANGE_BITS = 900;

/** `sum` and `squares` are plain decimals. */
export function deriveMoment(statistic: Statistic, count: number, sum: string, squares: string): string {
  const n = BigInt(count);
  const [total, unit] = toFraction(sum);
  if (statistic === Statistic.Mean) return printQuotient(total, unit * n, false);
  const [squareTotal, squareUnit] = toFraction(squares);
  const spread = n * squareTotal * unit * unit - total * total * squareUnit;
  return printQuotient(spread, n * (n - 1n) * unit * unit * squareUnit, statistic === Statistic.Stddev);
}

export function toFraction(decimal: string): [numerator: bigint, denominator: bigint] {
  const [whole, decimals = ""] = decimal.split(".");
  return [BigInt(whole + decimals), 10n ** BigInt(decimals.length)];
}

function printQuotient(numerator: bigint, denominator: bigint, takesRoot: boolean): string {
  if (numerator === 0n) return "0";
  if (numerator < 0n) return `-${printQuotient(-numerator, denominator, takesRoot)}`;
  const bits = (numerator.toString(16).length - denominator.toString(16).length) * 4;
  if (Math.abs(bits) > DOUBLE_RANGE_BITS) {
    const exponent = Math.round((numerator.toString().length - denominator.toString().length) / 2) * 2;
    const power = 10n ** BigInt(Math.abs(exponent));
    const digits =
      exponent > 0
        ? printQuotient(numerator, denominator * power, takesRoot)
        : printQuotient(numerator * power, denominator, takesRoot);
    return `${digits}e${takesRoot ? exponent / 2 : exponent}`;
  }
  // A quotient of more bits than a double has, with a last bit for any remainder, converts with one correct rounding.
  const shift = 64 - bits;
  const [top, bottom] =
    shift > 0 ? [numerator << BigInt(shift), denominator] : [numerator, denominator << BigInt(-shift)];
  const quotient = Number((top / bottom) | (top % bottom === 0n ? 0n : 1n)) * 2 ** -shift;
  return String(takesRoot ? Math.sqrt(quotient) : quotient);
}
