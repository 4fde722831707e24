import { getEventListeners } from "node:events";
import fc from "fast-check";
import { mergeScanBatches, mergeScans } from "millrace/rocksdb";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/scratch.js";
import { collect, damage, databaseWith, keysOf, open } from "./support.js";

const numbered = (count, prefix = "") => Array.from({ length: count }, (_, n) => prefix + String(n).padStart(5, "0"));

test("every mix of bounds, seek and direction gives what filtering a sorted list does", async () => {
  const key = fc.array(fc.constantFrom(0, 1, 255), { maxLength: 3 }).map((bytes) => Buffer.from(bytes));
  const keys = [
    ...new Set([Buffer.of(), ...fc.sample(key, { seed: 1, numRuns: 40 })].map((k) => k.toString("hex"))),
  ].sort();
  const db = await databaseWith(keys.map((hex) => Buffer.from(hex, "hex")));
  const sometimes = (arbitrary) => fc.oneof({ arbitrary: fc.constant(undefined), weight: 3 }, arbitrary);
  const options = fc.record({
    ...Object.fromEntries(["gt", "gte", "lt", "lte", "prefix"].map((name) => [name, sometimes(key)])),
    seek: fc.option(key, { nil: undefined, freq: 2 }),
    seekMode: fc.constantFrom(undefined, "atOrAfter", "atOrBefore"),
    reverse: fc.boolean(),
    limit: sometimes(fc.nat(5)),
    readAheadEntries: fc.integer({ min: 1, max: 9 }),
  });
  const property = fc.asyncProperty(options, async (scan) => {
    const [gt, gte, lt, lte, prefix, seek] = [scan.gt, scan.gte, scan.lt, scan.lte, scan.prefix, scan.seek].map((k) =>
      k?.toString("hex"),
    );
    let expected = keys.filter((k) => !(k <= gt || k < gte || k >= lt || k > lte) && k.startsWith(prefix ?? ""));
    if (seek !== undefined) {
      const before = scan.seekMode ? scan.seekMode === "atOrBefore" : scan.reverse;
      const start = before ? expected.findLast((k) => k <= seek) : expected.find((k) => k >= seek);
      expected = expected.filter((k) => (scan.reverse ? k <= start : k >= start));
    }
    if (scan.reverse) expected.reverse();
    expect((await collect(db.scan(scan))).map(({ key }) => key.toString("hex"))).toEqual(expected.slice(0, scan.limit));
  });
  await fc.assert(property, { seed: 5, numRuns: 1000 });
});

test("seek moves an open scan either way, under its snapshot", async () => {
  const db = await databaseWith(["b", "d", "f", "h"]);
  const scan = db.scan();
  const next = async () => (await scan.next()).value?.key.toString();
  await db.put("e", "");
  expect(await next()).toBe("b");
  scan.seek("e");
  expect(await next()).toBe("f");
  scan.seek("c", "atOrBefore");
  expect(await keysOf(scan)).toEqual(["b", "d", "f", "h"]);
  expect(() => scan.seek("a")).toThrow(expect.objectContaining({ code: "CLOSED" }));
});

test("a misspelt option, or a controller in place of its signal, is refused at the call", async () => {
  const db = await databaseWith(["a"]);
  const refusal = expect.objectContaining({ code: "INVALID_OPTION" });
  for (const options of [{ reversed: true }, { signal: new AbortController() }]) {
    expect(() => db.scan(options)).toThrow(refusal);
    expect(() => mergeScans(db, [{}], options)).toThrow(refusal);
  }
  await expect(open(undefined, { readonly: true })).rejects.toEqual(refusal);
});

test("batches keep to the read-ahead, and an entry larger than it still arrives", async () => {
  const db = await open();
  await db.putMany(numbered(500).map((key) => ({ key, value: Buffer.alloc(95) })));
  const largest = async (options) => Math.max(...(await collect(db.scanBatches(options))).map(({ length }) => length));
  expect(await largest({ readAheadEntries: 30 })).toBe(30);
  expect(await largest({ readAheadBytes: 2000 })).toBe(20);
  await db.put("00250", Buffer.alloc(2 ** 20));
  const entries = await collect(db.scan({ readAheadBytes: 1000 }));
  expect([entries.length, entries[250].value.length]).toEqual([500, 2 ** 20]);
});

test("calls of next that overlap get the entries in order", async () => {
  const scan = (await databaseWith(numbered(20))).scan({ readAheadEntries: 3 });
  const results = await Promise.all(Array.from({ length: 22 }, () => scan.next()));
  expect(results.map(({ value }) => value?.key.toString())).toEqual([...numbered(20), undefined, undefined]);
});

test("aborting or closing the database fails a scan, and a finished scan leaves no listener", async () => {
  const db = await databaseWith(numbered(100));
  const controller = new AbortController();
  await collect(db.scan({ signal: controller.signal }));
  expect(getEventListeners(controller.signal, "abort")).toEqual([]);
  const [aborted, started, unstarted] = [db.scan({ signal: controller.signal }), mergeScans(db, [{}, {}]), db.scan()];
  await Promise.all([aborted.next(), started.next()]);
  controller.abort();
  await expect(aborted.next()).rejects.toMatchObject({ code: "ABORTED" });
  await db.close();
  for (const scan of [started, unstarted]) await expect(scan.next()).rejects.toMatchObject({ code: "CLOSED" });
});

test.each([
  ["key", ["a:1", "a:4", "b:2", "b:4", "c:3"]],
  [{ afterPrefix: 2 }, ["a:1", "b:2", "c:3", "a:4", "b:4"]],
  [{ suffix: 1 }, ["a:1", "b:2", "c:3", "a:4", "b:4"]],
])("mergeScans orders by %j and tells each entry's scan", async (orderBy, expected) => {
  const db = await databaseWith(expected);
  const scans = [{ prefix: "a" }, { prefix: "b" }, { prefix: "c" }];
  const entries = await collect(mergeScans(db, scans, { orderBy }));
  expect(entries.map(({ key, scan }) => [String(key), scan])).toEqual(
    expected.map((key) => [key, "abc".indexOf(key[0])]),
  );
  const batches = await collect(mergeScanBatches(db, scans.toReversed(), { orderBy, reverse: true }));
  expect(await keysOf(batches.flat())).toEqual(expected.toReversed());
});

test("merged scans have their own family, bounds and seek key, and one snapshot", async () => {
  const db = await open(undefined, { families: ["other"] });
  const pairs = [..."123456"].map((key) => ({ key, value: "" }));
  await db.putMany([...pairs, ...pairs.map((pair) => ({ ...pair, family: "other" }))]);
  const merged = mergeScans(
    db,
    [
      { seek: "45", gt: "2" },
      { family: "other", lt: "6", gte: "4" },
    ],
    { reverse: true },
  );
  await db.deleteRange("0", "9", { family: "other" });
  expect((await collect(merged)).map(({ key, scan }) => `${key}/${scan}`)).toEqual(["5/1", "4/0", "4/1", "3/0"]);
  expect(await collect(mergeScans(db, []))).toEqual([]);
});

test("keys that do not fit the order are an error", async () => {
  const db = await databaseWith(["a9", "b1"]);
  await expect(collect(mergeScans(db, [{}], { orderBy: { suffix: 1 } }))).rejects.toMatchObject({ code: "NOT_SORTED" });
  await expect(collect(mergeScans(db, [{}], { orderBy: { suffix: 3 } }))).rejects.toMatchObject({
    code: "NOT_COMPARABLE",
  });
  expect(() => mergeScans(db, [{}], { orderBy: {} })).toThrow("orderBy takes");
});

test("a damaged table is an error in a scan and in a merge, never an early end", async () => {
  const path = scratchFolder();
  const db = await databaseWith(numbered(5000, "k"), path);
  await db.put("k02500", "a needle");
  await db.compact();
  await db.close();
  damage(path, ".sst", "a needle");
  const damaged = await open(path, { readOnly: true });
  for (const scan of [
    damaged.scan(),
    damaged.scan({ seek: "k02500" }),
    mergeScans(damaged, [{ lt: "k001" }, {}], { reverse: true }),
  ]) {
    await expect(collect(scan)).rejects.toMatchObject({ code: "DAMAGED" });
    await expect(scan.next()).rejects.toMatchObject({ code: "DAMAGED" });
  }
});
