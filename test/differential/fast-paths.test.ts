// Jobs that are large or irregular enough to leave the plain loops, against answers computed here.
import { aggregate } from "millrace";
import { expect, test } from "vitest";
import { scratchFile } from "../support/scratch.js";
import { randomOf, seeds } from "./random.js";

const SCALE = 30;

function scaled(text) {
  const [whole, decimals = ""] = text.replace("-", "").split(".");
  return BigInt(whole + decimals.padEnd(SCALE, "0")) * (text.startsWith("-") ? -1n : 1n);
}

const digits = (random, count) => random.list(count, count, () => random.below(10)).join("");
const FORMS = {
  ragged: (random) => `${random.below(10 ** random.between(1, 6))}${random.pick(["", ".5", `.${digits(random, 2)}`])}`,
  "any length": (random) => `${random.below(10 ** random.below(10))}.${digits(random, random.between(1, 22))}`,
  doubles: (random) => String((1 + random.below(2 ** 30)) / 7 / 10 ** random.below(6)),
};

test.each(seeds(2).flatMap((seed) => Object.keys(FORMS).map((form) => [form, seed])))(
  "%s numbers have exact sums and variances, seed %i",
  async (form, seed) => {
    const random = randomOf(seed);
    const cells = random.list(20_000, 20_000, () =>
      random.oneIn(30) ? "" : random.pick(["", "-"]) + FORMS[form](random),
    );
    const values = cells.filter(Boolean).map(scaled);
    const total = (terms) => terms.reduce((sum, term) => sum + term);
    const [count, sum, squares] = [BigInt(values.length), total(values), total(values.map((value) => value * value))];
    const variance = Number(`${(count * squares - sum * sum) / (count * (count - 1n))}e-${2 * SCALE}`);
    for (const mark of [".", ","]) {
      const file = scratchFile(`k;v\n${cells.map((cell) => `a;${cell.replace(".", mark)}\n`).join("")}`);
      const select = { count: "count(v)", sum: "sum(v)", least: "min(v)", variance: "variance(v)" };
      const [found] = await aggregate(file, { select, decimal: mark, exactNumbers: true, chunkSize: "64K" });
      expect([BigInt(found.count), scaled(found.sum), Number(found.variance)]).toEqual([count, sum, variance]);
      expect(scaled(found.least)).toBe(values.toSorted((a, b) => Number(a - b))[0]);
    }
  },
);

test.each([
  [3, {}],
  [3, { threads: 3, memory: "12M" }],
  [40_000, { threads: 2 }],
])("many different values in %i groups are counted exactly, with %j", async (groupCount, options) => {
  const random = randomOf(groupCount);
  const groups = new Map();
  const lines = random.list(900_000, 900_000, () => {
    const [key, id] = [`g${random.below(groupCount)}`, random.below(groupCount > 3 ? 12 : 120_000)];
    const value = "x".repeat(id % 4999 === 7 ? 3000 : id % 23) + id;
    groups.set(key, (groups.get(key) ?? new Set()).add(value));
    return `${key},${value}\n`;
  });
  const found = await aggregate(scratchFile(`k,v\n${lines.join("")}`), {
    by: "k",
    select: "distinct(v) as n",
    ...options,
  });
  expect(found).toEqual([...groups.keys()].sort().map((k) => ({ k, n: groups.get(k).size })));
});
