import { compareBytes, compareUtf8, merge, mergeAsync, mergeBatches } from "millrace/merge";
import { describe, expect, test } from "vitest";
import { drain, later, mergeEveryWay, randomNumbers, range } from "./support.js";

const byNumber = (a, b) => a - b;

function randomSources(k, length, seed = 1) {
  const random = randomNumbers(seed);
  return range(k, () => range(length, random).sort(byNumber));
}

describe("natural order", () => {
  test.each([
    ["numbers", [-Infinity, 2, 10, Infinity]],
    ["bigints", [-1n, 2n ** 64n, 2n ** 64n + 1n, 2n ** 70n]],
    ["dates", [new Date(-5), new Date(2), new Date(10), new Date(2e12)]],
    ["strings, as sort() orders them", ["10", "9", "\u{1f4e6}", "\ufb01"]],
    ["bytes", [Uint8Array.of(), Buffer.of(2), Uint8Array.of(2, 0), Buffer.of(10)]],
  ])("of %s", (_, [a, b, c, d]) => {
    expect([...merge([[b, d], [a], [c]])]).toEqual([a, b, c, d]);
    expect([...merge([[d, b], [a], [c]], { descending: true })]).toEqual([d, c, b, a]);
  });

  test.each([[{}], [Number.NaN], [null], [undefined], ["200"], [200n], [new Date(Number.NaN)], [Symbol("s")]])(
    "is refused for %o among numbers, after the values before it",
    async (odd) => {
      for (const { items, error } of await mergeEveryWay([[500], [...range(100), odd]], {}, 64)) {
        expect(items).toEqual(range(100));
        expect(error).toMatchObject({ code: "NOT_COMPARABLE", position: { source: 1, index: 100 } });
      }
    },
  );

  test("is refused for objects, and for NaN in a typed array", () => {
    expect(() => [...merge([[{ a: 1 }], [{ a: 2 }]])]).toThrow('{"a":1} has no natural order; give compare or key');
    const floats = Float64Array.from(range(100)).with(70, Number.NaN);
    expect(() => [...merge([floats, range(100)], { assumeSorted: true })]).toThrow("source 0, index 70: NaN");
  });

  test("compareUtf8 and compareBytes agree with the order of the encoded bytes", () => {
    const texts = ["", "a", "ab", "é", "\ud7ff", "\ue000", "\ufb01", "\uffff", "\u{10000}", "\u{1f4e6}", "a\u{1f4e6}"];
    for (const a of texts) {
      for (const b of texts) {
        const expected = Buffer.compare(Buffer.from(a), Buffer.from(b));
        expect(Math.sign(compareUtf8(a, b))).toBe(expected);
        expect(Math.sign(compareBytes(Buffer.from(a), Buffer.from(b)))).toBe(expected);
      }
    }
  });
});

test("a source out of order is named with the position and both values, unless the check is off", () => {
  expect(() => [...merge([[15], [10, 30, 20]])]).toThrow("source 1, index 2: not sorted: 20 follows 30");
  expect([...merge([[15], [10, 30, 20]], { assumeSorted: true })]).toEqual([10, 15, 30, 20]);
});

test.each([
  ["by value", byNumber],
  ["in reverse", (a, b) => b - a],
  ["by magnitude", (a, b) => Math.abs(a) - Math.abs(b)],
  ["in buckets", (a, b) => Math.floor(a / 3) - Math.floor(b / 3)],
  ["evens first", (a, b) => (a & 1) - (b & 1) || a - b],
  ["as text", (a, b) => compareUtf8(`${a}`, `${b}`)],
  ["by value until 3000, then all tied", (a, b) => Math.min(a, 3000) - Math.min(b, 3000)],
  ["-0 first", (a, b) => a - b || Object.is(b, -0) - Object.is(a, -0)],
])("a comparator that orders numbers %s is obeyed", async (_, compare) => {
  const inputs = [
    randomSources(3, 3000).map((values) => values.map((n) => Math.round(n * 4000))),
    randomSources(3, 300).map((values) => values.map((n) => Math.round(n * 20 - 10))),
    [range(5000, (i) => 2 * i), range(100, (i) => 2 * i + 9001)],
    [range(100, (i) => 2 * i + 1), range(5000, (i) => 2 * i + 1000)],
  ];
  for (const input of inputs) {
    for (const descending of [false, true]) {
      const order = descending ? (a, b) => compare(b, a) : compare;
      const arrays = input.map((values) => values.toSorted(order));
      const expected = { items: arrays.flat().sort(order) };
      for (const outcome of await mergeEveryWay(arrays, { compare, descending }, 100))
        expect(outcome).toEqual(expected);
    }
  }
});

describe("comparisons a value", () => {
  function count(arrays, options = {}) {
    let calls = 0;
    const compare = (a, b) => {
      calls++;
      return (a.n ?? a) - (b.n ?? b);
    };
    const { length } = [...merge(arrays, { compare, ...options })];
    return calls / length;
  }
  const boxed = (arrays) => arrays.map((values) => values.map((n) => ({ n })));

  test.each([2, 3, 16, 256])("are about log2 k for %i sources of objects, and about 1 for numbers", (k) => {
    const arrays = randomSources(k, Math.ceil(50_000 / k));
    expect(count(boxed(arrays), { assumeSorted: true })).toBeLessThan(Math.log2(k) + 0.15);
    expect(count(boxed(arrays))).toBeLessThan(Math.log2(k) + 1 / k + 0.15);
    // Each source that ends costs a round, and a round a call for each source.
    expect(count(arrays)).toBeLessThan(k < 256 ? 1.1 : 1.75);
  });

  test("are far fewer on long runs", () => {
    const arrays = range(16, (source) => range(5000, (i) => (Math.floor(i / 1000) * 16 + source) * 1000 + (i % 1000)));
    expect(count(arrays, { assumeSorted: true })).toBeLessThan(0.1);
    expect(count(boxed(arrays), { assumeSorted: true })).toBeLessThan(0.1);
    expect(count(boxed(arrays))).toBeLessThan(1.1);
  });

  test("stay logarithmic for thousands of short sources", () => {
    expect(count(randomSources(20_000, 2))).toBeLessThan(17);
  });
});

test("key is called once a value", () => {
  let calls = 0;
  const key = (n) => {
    calls++;
    return n;
  };
  expect([...merge(randomSources(5, 2000), { key })]).toHaveLength(10_000);
  expect(calls).toBe(10_000);
});

describe("batches", () => {
  const classesOf = (sources, options) => [...new Set([...mergeBatches(sources, options)].map((b) => b.constructor))];

  test.each([Float64Array, Int16Array, Uint8Array, BigInt64Array])("of %o come out as that class", (Class) => {
    for (const length of [3, 200]) {
      const sources = range(3, () => [Class.from(range(length, String))]);
      for (const options of [{}, { unique: true }, { key: Number }, { reuse: true }]) {
        expect(classesOf(sources, options)).toEqual([Class]);
      }
    }
  });

  test("are plain arrays where a class could lose a value", () => {
    const bytes = Uint8Array.from(range(200));
    expect([...mergeBatches([[bytes], [bytes]], { combine: (a, b) => a + b })].flat()).toEqual(
      range(200, (i) => 2 * i),
    );
    const mixed = [...mergeBatches([[bytes, Float64Array.of(300.5)], [bytes]])];
    expect(mixed.at(-1).at(-1)).toBe(300.5);
  });

  test("hold at most batchSize values, and share memory only with reuse", () => {
    const sources = () => randomSources(2, 100).map((values) => [values.map((n) => ({ n }))]);
    const options = { key: ({ n }) => n, batchSize: 64 };
    expect(Math.max(...[...mergeBatches(sources(), options)].map(({ length }) => length))).toBe(64);
    expect(new Set(mergeBatches(sources(), { ...options, reuse: true })).size).toBe(1);
  });

  test("of one source pass through", () => {
    const batch = [1, 2, 3];
    expect(mergeBatches([[batch]], { assumeSorted: true, reuse: true }).next().value).toBe(batch);
    const [copy] = mergeBatches([[batch]], { assumeSorted: true });
    expect(copy).toEqual(batch);
    expect(copy).not.toBe(batch);
  });
});

test.each([
  [() => merge([1, 2]), "source 0 must be iterable, not 1"],
  [() => merge(undefined), "sources must be iterable, not undefined"],
  [() => merge([[1], later([2])]), "source 1 must be synchronous"],
  [() => merge([[1]], [[2]]), 'no option "0"'],
  [() => merge([], byNumber), "options cannot be"],
  [() => merge([], { comparator: byNumber }), 'no option "comparator"'],
  [() => merge([], { key: "at" }), 'key cannot be "at"'],
  [() => merge([], { unique: "all" }), 'unique cannot be "all"'],
  [() => merge([], { unique: true, combine: byNumber }), "unique cannot be used with combine"],
  [() => mergeBatches([], { batchSize: 0 }), "batchSize cannot be 0"],
  [() => mergeAsync([], { prefetch: Infinity }), "prefetch cannot be Infinity"],
  [() => mergeAsync([], { signal: new AbortController() }), "signal cannot be"],
  [() => [...merge([range(99), range(99)], { compare: (a, b) => a > b })], "compare must return a number"],
])("misuse %# is refused", (call, message) => {
  expect(call).toThrow(expect.objectContaining({ code: "INVALID_OPTION", message: expect.stringContaining(message) }));
});

test("values where batches belong are refused", async () => {
  const { error } = await drain(mergeBatches([[1, 2]]));
  expect(error).toMatchObject({ code: "UNSUPPORTED_INPUT", message: "source 0, index 0: 1 is not an array" });
});
