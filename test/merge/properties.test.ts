import { deepStrictEqual } from "node:assert";
import fc from "fast-check";
import { merge } from "millrace/merge";
import { expect, test } from "vitest";
import { mergeEveryWay, randomNumbers, range } from "./support.js";

const ascending = (a, b) => (a < b ? -1 : a > b ? 1 : 0);

/** The specification: a stable sort of all the values, then folding. */
function stableSort(arrays, { key = (value) => value, descending, unique, combine, withSource }) {
  const sorted = arrays
    .flatMap((values, source) => Array.from(values, (value) => ({ value, source, key: key(value) })))
    .sort((a, b) => (descending ? ascending(b.key, a.key) : ascending(a.key, b.key)));
  const kept = [];
  for (const entry of sorted) {
    const last = kept.at(-1);
    if (!last || !(unique || combine) || ascending(last.key, entry.key) !== 0) kept.push(entry);
    else if (combine) last.value = combine(last.value, entry.value);
    else if (unique === "last") kept[kept.length - 1] = entry;
  }
  return kept.map(({ value, source }) => (withSource ? { value, source } : value));
}

function* product(choices, length) {
  if (length === 0) yield [];
  else for (const rest of product(choices, length - 1)) for (const choice of choices) yield [...rest, choice];
}

test("every merge of up to 4 sources of up to 2 values, and 3 of up to 3, is a stable sort", () => {
  const sortedLists = (longest) =>
    range(longest + 1)
      .flatMap((length) => [...product([0, 1, 2], length)])
      .filter((list) => list.every((value, i) => i === 0 || list[i - 1] <= value));
  const merges = [0, 1, 2, 3, 4].flatMap((k) => [...product(sortedLists(k < 4 ? 3 : 2), k)]);
  expect(merges).toHaveLength(18421);
  for (const arrays of merges) {
    for (const options of [{ withSource: true }, { withSource: true, unique: "last" }]) {
      deepStrictEqual([...merge(arrays, options)], stableSort(arrays, options));
    }
  }
});

const shapes = fc.record({
  seed: fc.nat(),
  k: fc.constantFrom(1, 2, 2, 3, 4, 7, 33),
  longest: fc.constantFrom(4, 60, 2500),
  tieChance: fc.constantFrom(0, 0.5, 0.99),
  jumpChance: fc.constantFrom(0, 0.02, 1),
  pageSize: fc.constantFrom(1, 7, 100, 5000),
  batchSize: fc.constantFrom(1, 50, undefined),
});

/** Ascending whole numbers, with ties and long runs as the shape asks. */
function makeSources({ seed, k, longest, tieChance, jumpChance }) {
  const random = randomNumbers(seed);
  return range(k, () => {
    let value = Math.floor(random() * 20) - 30;
    const step = () => (random() < tieChance ? 0 : 1 + Math.floor(random() * (random() < jumpChance ? 500 : 2)));
    return range(Math.floor(random() * Math.min(longest, 6000 / k)), () => (value += step()));
  });
}

async function expectEveryWay(arrays, options, shape, expected) {
  for (const outcome of await mergeEveryWay(arrays, options, shape.pageSize, shape.batchSize)) {
    deepStrictEqual(outcome, { items: expected });
  }
}

const flags = { descending: fc.boolean(), assumeSorted: fc.boolean() };

test("records merge as a stable sort does, under every option", async () => {
  const keys = [({ n }) => n, ({ n }) => BigInt(n), ({ n }) => new Date(n), ({ n }) => String(n + 1e8 + 100)];
  const folds = [
    {},
    {},
    { unique: true },
    { unique: "last" },
    { combine: (a, b) => ({ n: a.n, id: a.id * 0.5 + b.id }) },
  ];
  const options = fc.record({
    ...flags,
    key: fc.constantFrom(...keys),
    compare: fc.constantFrom(undefined, ascending),
    withSource: fc.boolean(),
    prefetch: fc.constantFrom(0, 5, undefined),
  });
  const property = fc.asyncProperty(shapes, options, fc.constantFrom(...folds), async (shape, chosen, fold) => {
    let id = 0;
    const arrays = makeSources(shape).map((values) => values.map((n) => ({ n, id: id++ })));
    if (chosen.descending) for (const values of arrays) values.reverse();
    await expectEveryWay(arrays, { ...chosen, ...fold }, shape, stableSort(arrays, { ...chosen, ...fold }));
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test("typed arrays merge as a stable sort does, down to the sign of zero", async () => {
  const classes = fc.constantFrom(Float64Array, Float32Array, Int32Array);
  const property = fc.asyncProperty(shapes, fc.record(flags), classes, async (shape, options, Class) => {
    const arrays = makeSources(shape).map((values, i) => Class.from(values, (n) => (n > 0 ? n : i % 2 ? 0 : -0)));
    if (options.descending) for (const values of arrays) values.reverse();
    await expectEveryWay(arrays, options, shape, stableSort(arrays, options));
  });
  await fc.assert(property, { seed: 2, numRuns: 200 });
});

test("fractions in plain arrays merge as a stable sort does, whether or not compare orders them by value", async () => {
  const keys = fc.constantFrom(
    (n) => n,
    (n) => -n,
    Math.floor,
    Math.abs,
  );
  const property = fc.asyncProperty(shapes, fc.record(flags), keys, async (shape, options, key) => {
    const arrays = makeSources(shape).map((values) => stableSort([values.map((n) => n / 4)], { ...options, key }));
    const compare = (a, b) => key(a) - key(b);
    await expectEveryWay(arrays, { ...options, compare }, shape, stableSort(arrays, { ...options, key }));
  });
  await fc.assert(property, { seed: 4, numRuns: 100 });
});

test("a value out of order is reported where it stands, after exactly the values before it", async () => {
  const kinds = fc.constantFrom([Array, {}], [Array, { compare: ascending }], [Float64Array, {}]);
  const property = fc.asyncProperty(shapes, kinds, fc.nat(), fc.nat(), async (shape, [Class, options], x, y) => {
    const arrays = makeSources(shape);
    const source = x % arrays.length;
    fc.pre(arrays[source].length > 1);
    const index = 1 + (y % (arrays[source].length - 1));
    // Either one value dips, or the one before it leaps.
    if (y % 2) arrays[source][index] = arrays[source][index - 1] - 1;
    else arrays[source][index - 1] = arrays[source][index] + 300;
    const sorted = stableSort(arrays.with(source, arrays[source].slice(0, index)), { withSource: true });
    const before = sorted.slice(0, sorted.findLastIndex((entry) => entry.source === source) + 1);
    const inputs = arrays.map((values) => Class.from(values));
    for (const { items, error } of await mergeEveryWay(inputs, options, shape.pageSize, shape.batchSize)) {
      expect(error).toMatchObject({ code: "NOT_SORTED", position: { source, index } });
      deepStrictEqual(
        items,
        before.map(({ value }) => value),
      );
    }
  });
  await fc.assert(property, { seed: 3, numRuns: 200 });
});
