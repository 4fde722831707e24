// A plain group-by over arrays of text, in BigInt fractions, to compare the kernel with.

const MISSING = /^(|na|n\/a|#n\/a|null|nan)$/i;
const NUMBER = /^([-+]?)(\d+\.?\d*|\.\d+)(?:e([-+]?\d+))?$/i;
const PLACES = 120;
const UNIT = 10n ** BigInt(PLACES);

export const isMissing = (text) => MISSING.test(text.replace(/^ +| +$/g, ""));
export const isNumber = (text) => NUMBER.test(text.trim());
export const compareText = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));
const compare = (a, b) => (a < b ? -1 : a > b ? 1 : 0);

/** The number times UNIT. */
export function toUnits(text) {
  const [, sign, digits, exponent = 0] = NUMBER.exec(text.trim());
  const [whole, decimals = ""] = digits.split(".");
  return BigInt(sign + whole + decimals) * 10n ** BigInt(PLACES - decimals.length + Number(exponent));
}

function print(units, places = PLACES) {
  const digits = (units < 0n ? -units : units).toString().padStart(places + 1, "0");
  const text = `${digits.slice(0, -places)}.${digits.slice(-places)}`.replace(/\.?0*$/, "");
  return (units < 0n ? "-" : "") + text;
}

/** Enough digits that Number rounds them as it would the fraction. */
const nearest = (numerator, denominator) => Number(`${(numerator * 10n ** 900n) / denominator}e-900`);
const printDouble = (value) => {
  const [, sign, whole, decimals = "", exponent = 0] = /^(-?)(\d+)(?:\.(\d+))?(?:e(.+))?$/.exec(String(value));
  return print(BigInt(sign + whole + decimals) * 10n ** BigInt(400 - decimals.length + Number(exponent)), 400);
};

/** Words such as `NA` are values in a column where less than half of the rest are numbers. */
function holdsText(cells) {
  const present = cells.filter((cell) => !isMissing(cell));
  return present.filter(isNumber).length * 2 < present.length;
}

function statisticOf(name, cells, isText) {
  const filled = cells.filter((cell) => (isText ? cell !== "" : !isMissing(cell)));
  if (name === "count") return String(filled.length);
  if (name === "distinct") return String(new Set(filled.map((cell) => cell.normalize())).size);
  if (name === "first" || name === "last") return filled.at(name === "first" ? 0 : -1) ?? null;
  const values = cells
    .filter((cell) => !isMissing(cell))
    .map(toUnits)
    .sort(compare);
  const n = BigInt(values.length);
  const sum = values.reduce((total, value) => total + value, 0n);
  if (values.length < (name === "variance" || name === "stddev" ? 2 : 1)) return null;
  if (name === "sum") return print(sum);
  if (name === "min" || name === "max") return print(values.at(name === "min" ? 0 : -1));
  if (name === "mean") return printDouble(nearest(sum, n * UNIT));
  if (name === "variance" || name === "stddev") {
    const spread = values.reduce((total, value) => total + (value * n - sum) ** 2n, 0n);
    const variance = nearest(spread, n * n * (n - 1n) * UNIT * UNIT);
    return printDouble(name === "stddev" ? Math.sqrt(variance) : variance);
  }
  const position = (n - 1n) * BigInt(Math.round((name === "median" ? 50 : Number(name.slice(1))) * 100));
  const [low, high = low] = values.slice(Number(position / 10_000n));
  return print(low + ((high - low) * (position % 10_000n)) / 10_000n);
}

/** `by` holds places in a row, and `select` pairs of a statistic and a place. Returns rows of text, in key order. */
export function referenceAggregate(rows, by, select) {
  const groups = new Map(by.length === 0 ? [["[]", []]] : []);
  for (const row of rows) {
    const key = JSON.stringify(by.map((place) => row[place].normalize()));
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  }
  const isNumeric = by.map((place) => rows.every((row) => MISSING.test(row[place]) || NUMBER.test(row[place])));
  const byValue = (a, b) =>
    isMissing(a) || isMissing(b) ? isMissing(a) - isMissing(b) : compare(toUnits(a), toUnits(b));
  const compareKeys = (a, b) =>
    by.reduce(
      (order, _, key) => order || (isNumeric[key] && byValue(a[key], b[key])) || compareText(a[key], b[key]),
      0,
    );
  const cellsAt = (members, place) => members.map((row) => row[place]);
  const areText = (rows[0] ?? []).map((_, place) => holdsText(cellsAt(rows, place)));
  return [...groups]
    .map(([key, members]) => [
      ...JSON.parse(key),
      ...select.map(([name, place]) =>
        place === undefined ? String(members.length) : statisticOf(name, cellsAt(members, place), areText[place]),
      ),
    ])
    .sort(compareKeys);
}
