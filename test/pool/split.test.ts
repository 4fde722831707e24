import fc from "fast-check";
import { splitArray, splitRange } from "millrace";
import { expect, test } from "vitest";

test("ranges are even, and cover their span exactly", () => {
  const lengths = fc.oneof(fc.integer({ min: 1, max: 500 }), fc.integer({ min: 1, max: 2 ** 52 }));
  const small = fc.integer({ min: 1, max: 40 });
  fc.assert(
    fc.property(fc.integer(), lengths, small, small, (start, length, minSize, workers) => {
      const parts = [...splitRange({ start, end: start + length }, { minSize })(workers)];
      expect([...parts.map((part) => part.start), start + length]).toEqual([start, ...parts.map((part) => part.end)]);
      const sizes = parts.map((part) => part.end - part.start);
      expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThanOrEqual(1);
      expect(Math.min(...sizes)).toBeGreaterThanOrEqual(Math.min(minSize, length));
    }),
    { seed: 4 },
  );
});

test("a small job stays whole, an empty one has no parts, and a fixed size ignores the workers", () => {
  expect([...splitRange(199, { minSize: 100 })(8)]).toEqual([{ start: 0, end: 199 }]);
  expect([...splitRange(0)(8)]).toEqual([]);
  expect([...splitRange(1e9)(2)]).toHaveLength(64);
  expect([...splitArray([..."abcde"], { size: 2 })(8)]).toEqual([["a", "b"], ["c", "d"], ["e"]]);
});

test("only shared memory is split into views", () => {
  const shared = new Float64Array(new SharedArrayBuffer(32));
  expect([...splitArray(shared, { size: 2 })(1)].map((part) => part.buffer === shared.buffer)).toEqual([true, true]);
  for (const array of [Buffer.from("abcd"), Int8Array.of(1, 2, 3, 4)]) {
    expect([...splitArray(array, { size: 3 })(1)].map((part) => part.buffer.byteLength)).toEqual([3, 1]);
  }
});

test.each([
  () => splitRange(-1),
  () => splitRange(1.5),
  () => splitRange(undefined),
  () => splitRange({ start: 2, end: 1 }),
  () => splitRange(5, 10),
  () => splitRange(5, { size: 0 }),
  () => splitRange(5, { size: 1, minSize: 1 }),
  () => splitArray("text"),
])("refuses %s", (split) => {
  expect(split).toThrow(expect.objectContaining({ code: "INVALID_OPTION" }));
});
