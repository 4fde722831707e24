import { cpSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import crc32c from "crc-32/crc32c.js";
import { ALL_TOPICS, openStore } from "millrace/store";
import { expect, test } from "vitest";
import { collect, contents, copyOf, damage, filesOf, open as openDatabase } from "../rocksdb/support.js";
import { CLOSED, TRIMS, UNCLOSED } from "./kept-events.js";
import { idsOf, open, storePath } from "./support.js";

const KEPT = [...CLOSED, ...UNCLOSED.flat()]
  .filter(({ topic, id }) => !TRIMS.some(([trimmed, lt]) => topic === trimmed && id < lt))
  .sort((a, b) => a.id - b.id || Buffer.compare(Buffer.from(a.topic), Buffer.from(b.topic)));

/** Opening a store for writing changes its files, so tests get a copy. */
function keptStore(name = "store-v1") {
  const path = storePath();
  cpSync(new URL(`../fixtures/${name}`, import.meta.url), path, { recursive: true });
  return path;
}

const bytes = (hex) => Buffer.from(hex.replaceAll(" ", ""), "hex");

test("the kept store of format 1 opens read-only, and is left as it was", async () => {
  const path = keptStore();
  const before = contents(path);
  const store = await open(path, { readOnly: true });
  expect(await collect(store.read(ALL_TOPICS))).toEqual(KEPT);
  expect((await store.topics()).map(({ count }) => count)).toEqual([3, 0, 2, 752, 10]);
  await store.close();
  expect(contents(path)).toEqual(before);
});

test("the kept store of format 1 takes appends and trims", async () => {
  const path = keptStore();
  const store = await open(path);
  expect(await store.append([{ topic: "emptied", data: "" }])).toEqual([2 ** 52 + 1]);
  expect(await store.trim("emptied", { lte: Infinity })).toBe(1);
  await store.compact();
  await store.close();
  expect(await collect((await open(path)).read(ALL_TOPICS, { reverse: true }))).toEqual(KEPT.toReversed());
});

test("a store without a state file gains one from its first writer, and then needs no log once closed", async () => {
  const path = keptStore();
  await (await open(path)).close();
  expect(JSON.parse(readFileSync(join(path, "millrace-state.json"), "utf8"))).toMatchObject({ format: 1, log: null });
  for (const log of filesOf(path, /\.log$/)) rmSync(log);
  expect(await collect((await open(path)).read(ALL_TOPICS))).toEqual(KEPT);
});

test("the kept store with a state file of format 1 opens without a log, which only that file allows", async () => {
  const path = keptStore("store-v1-state-v1");
  const withoutState = copyOf(path);
  rmSync(join(withoutState, "millrace-state.json"));
  await expect(openStore(withoutState)).rejects.toMatchObject({ code: "DAMAGED" });
  for (const readOnly of [true, false]) {
    expect(await collect((await open(path, { readOnly })).read(ALL_TOPICS))).toEqual(KEPT);
  }
});

test("a state file that a later writer did not keep up is ignored", async () => {
  const path = keptStore("store-v1-state-v1");
  const stale = readFileSync(join(path, "millrace-state.json"));
  await (await open(path)).append([{ topic: "later", data: "x" }]);
  const killed = copyOf(path);
  writeFileSync(join(killed, "millrace-state.json"), stale);
  expect(await idsOf((await open(killed, { readOnly: true })).read("later"))).toEqual([2 ** 52 + 1]);
  rmSync(filesOf(killed, /\.log$/)[0]);
  await expect(openStore(killed)).rejects.toMatchObject({ code: "DAMAGED" });
});

test("a state file of a newer format is refused, and the folder is untouched", async () => {
  const path = keptStore();
  const checksum = crc32c.str('{"format":2}') >>> 0;
  writeFileSync(join(path, "millrace-state.json"), JSON.stringify({ format: 2, checksum }));
  const before = contents(path);
  await expect(openStore(path)).rejects.toMatchObject({ code: "VERSION_MISMATCH" });
  expect(contents(path)).toEqual(before);
});

test("the bytes are those of the example in docs/store-format.md", async () => {
  const path = storePath();
  const entries = async () => {
    const found = await collect((await openDatabase(path, { readOnly: true })).scan());
    return found.map(({ key, value }) => [key.toString("hex"), value]);
  };
  const store = await open(path);
  await store.append([
    { topic: "t", id: 5, time: 1000, data: "hi" },
    { topic: "t", id: 7, time: 1001, data: "!" },
  ]);
  const run = "00 00 00 02 07 e907 0a  05 e807 02 6869  01 01 01 21";
  expect(await entries()).toEqual([["6a0000000000000000", bytes(`01 01 01 74 ${run}`)]]);
  await store.close();
  expect(await entries()).toEqual([
    ["620001740000000000000007", bytes(`01 ${run}`)],
    ["6374", bytes("01 02 00 05 e807 07 e907 0a 00")],
  ]);
});

test.each([
  ['{"format":2,"more":true}', "VERSION_MISMATCH"],
  ['{"format":3}', "DAMAGED"],
  ['{"form', "DAMAGED"],
  ["null", "DAMAGED"],
])("a format record of %s gives %s, and the folder is untouched", async (record, code) => {
  const path = keptStore();
  writeFileSync(join(path, "millrace-store.json"), record);
  const before = contents(path);
  for (const readOnly of [true, false]) await expect(openStore(path, { readOnly })).rejects.toMatchObject({ code });
  expect(contents(path)).toEqual(before);
});

test.each([
  ["overwritten", "DAMAGED", (db, { key, value }) => db.put(key, value.fill(0, 50))],
  ["cut short", "DAMAGED", (db, { key, value }) => db.put(key, value.subarray(0, -1))],
  ["missing", "DAMAGED", (db, { key }) => db.delete(key)],
  ["of a newer layout", "VERSION_MISMATCH", (db, { key }) => db.put(key, bytes("02"))],
])("a block that is %s gives %s, and the rest can be read", async (_, code, spoil) => {
  const path = keptStore();
  const db = await openDatabase(path);
  await spoil(db, (await collect(db.scan({ prefix: "b\0\x06orders" })))[1]);
  await db.close();
  const store = await open(path);
  for (const reverse of [false, true]) {
    const failure = { code, message: expect.stringContaining('topic "orders"') };
    await expect(collect(store.read(ALL_TOPICS, { reverse }))).rejects.toMatchObject(failure);
  }
  expect(await idsOf(store.read("orders", { lt: 105 }))).toEqual([101, 103]);
  expect(await idsOf(store.read(["orders", "edges"], { gt: 1600 }))).toEqual([1601, 1603, 2 ** 32, 2 ** 52]);
});

test("a flipped bit in a table file is reported", async () => {
  const path = keptStore();
  damage(path, ".sst", '{"order":201,');
  await expect(collect((await open(path, { readOnly: true })).read("orders"))).rejects.toMatchObject({
    code: "DAMAGED",
  });
});

test("a flipped bit in a last block is reported by its lookup, and does not stop newer events from being packed", async () => {
  const path = storePath();
  const first = await open(path);
  await first.append([{ topic: "t", data: "to be damaged" }]);
  // Compacting twice leaves RocksDB nothing to rewrite by itself, which would meet the damage and stop all writes.
  await first.compact();
  // These keep the damage away from the table blocks that opening reads.
  await first.append(["u", "v"].map((topic) => ({ topic, data: Buffer.alloc(20_000) })));
  await first.compact();
  await first.close();
  damage(path, ".sst", "to be damaged");
  const second = await open(path);
  await second.append([{ topic: "t", data: "newer" }]);
  await expect(collect(second.read("t"))).rejects.toMatchObject({ code: "DAMAGED" });
  await second.close();
  const third = await open(path);
  expect(await idsOf(third.read("t", { gt: 1 }))).toEqual([4]);
  await expect(collect(third.read("t"))).rejects.toMatchObject({ code: "DAMAGED" });
});

test("a flipped bit in the log stops the opening, unless the later appends may be given up", async () => {
  const path = keptStore();
  damage(path, ".log", '{"order":1501,');
  for (const readOnly of [true, false])
    await expect(openStore(path, { readOnly })).rejects.toMatchObject({ code: "DAMAGED" });
  expect(await idsOf((await open(path, { salvage: true })).read("orders", { gt: 1398 }))).toEqual([1399, 1401]);
});

test("a log that ends in mid-write loses that append, whole, and no other", async () => {
  const path = keptStore();
  const log = join(
    path,
    readdirSync(path).find((name) => name.endsWith(".log")),
  );
  truncateSync(log, statSync(log).size - 5);
  expect(await collect((await open(path)).read(ALL_TOPICS))).toEqual(KEPT.filter(({ id }) => id !== 1603));
});
