import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ALL_TOPICS, openStore } from "millrace/store";
import { expect, onTestFinished, test, vi } from "vitest";
import { collect, open as openDatabase } from "../rocksdb/support.js";
import { idsOf, open, storePath, textsOf } from "./support.js";

const event = (topic, data = "", id = undefined) => ({ topic, data, id });

async function countKeys(path, prefix) {
  return (await collect((await openDatabase(path, { readOnly: true })).scan({ prefix }))).length;
}

test("a read sees the store as it was at the call", async () => {
  const store = await open();
  await store.append([event("t", "before")]);
  const events = store.read(["t", "u"]);
  await store.append([event("t", "after"), event("u", "x".repeat(5000))]);
  expect(await textsOf(events)).toEqual(["before"]);
});

test("reverse bounds", async () => {
  const store = await open();
  await store.append([...[10, 20, 30, 40].map((id) => event("t", "", id)), event("t2", "", 25)]);
  expect(await idsOf(store.read(["t"], { gte: 20, lt: 40, reverse: true }))).toEqual([30, 20]);
});

test("an abandoned read does not stop the store from closing, and then gives a typed error", async () => {
  const path = storePath();
  const store = await open(path);
  await store.append([event("t"), event("t"), event("t")]);
  const events = store.read(["t"]);
  await events.next();
  await store.close();
  await expect(events.next()).rejects.toMatchObject({ name: "MillraceError", code: "CLOSED" });
  await expect(store.append([event("t")])).rejects.toMatchObject({ code: "CLOSED" });
  expect(await idsOf((await open(path)).read("t"))).toEqual([1, 2, 3]);
});

test("a second writer is told that the store is in use, and read-only opening works", async () => {
  const path = storePath();
  await (await open(path)).append([event("t", "x")]);
  await expect(openStore(path)).rejects.toMatchObject({ code: "IN_USE", message: expect.stringContaining("in use") });
  const reader = await open(path, { readOnly: true });
  expect(await textsOf(reader.read("t"))).toEqual(["x"]);
  await expect(reader.append([event("t")])).rejects.toMatchObject({ code: "READ_ONLY" });
  await expect(reader.trim("t", { lt: 9 })).rejects.toMatchObject({ code: "READ_ONLY" });
});

test("a mistyped path is not created by a read, and someone's folder is not taken over", async () => {
  const path = storePath();
  await expect(openStore(path, { readOnly: true })).rejects.toMatchObject({ code: "NOT_FOUND" });
  await expect(openStore(path, { readonly: true })).rejects.toMatchObject({ code: "INVALID_OPTION" });
  expect(existsSync(path)).toBe(false);
  mkdirSync(path);
  writeFileSync(join(path, "notes.txt"), "");
  await expect(openStore(path)).rejects.toMatchObject({ code: "UNSUPPORTED_INPUT" });
  expect(readdirSync(path)).toEqual(["notes.txt"]);
});

test("ids rise and times hold through a restart, a full trim and a clock set back", async () => {
  const path = storePath();
  const clock = vi.spyOn(Date, "now").mockReturnValue(2e12);
  onTestFinished(() => clock.mockRestore());
  const first = await open(path);
  await first.append([event("t"), event("u")]);
  await first.trim(ALL_TOPICS, { lte: 2 });
  await first.close();
  clock.mockReturnValue(1e12);
  const second = await open(path);
  await second.append([event("t")]);
  expect(await collect(second.read(ALL_TOPICS))).toEqual([{ topic: "t", id: 3, time: 2e12, data: Buffer.alloc(0) }]);
});

test("the least and greatest ids are kept exactly", async () => {
  const path = storePath();
  const ids = [0, 2 ** 32, Number.MAX_SAFE_INTEGER];
  const store = await open(path);
  await store.append([...ids.map((id) => event("t", "", id)), event("u", "", ids[2])]);
  await expect(store.append([event("v")])).rejects.toMatchObject({ code: "LIMIT_EXCEEDED" });
  await store.close();
  expect(await idsOf((await open(path)).read(ALL_TOPICS))).toEqual([...ids, ids[2]]);
});

test.each([
  ["BAD_RECORD", null],
  ["BAD_RECORD", event("")],
  ["BAD_RECORD", event("\uD800")],
  ["BAD_RECORD", event("t".repeat(1025))],
  ["BAD_RECORD", event("t", { an: "object" })],
  ["BAD_RECORD", event("t", "", 7.5)],
  ["BAD_RECORD", { ...event("t"), time: new Date("never") }],
  ["NOT_SORTED", event("t", "", 1)],
  ["NOT_SORTED", { ...event("t"), time: 5 }],
  ["LIMIT_EXCEEDED", event("t", new Uint8Array(2 ** 26 + 1))],
])("a bad event refuses its whole append and no other: %s %#", async (code, bad) => {
  const store = await open();
  const [refused, accepted] = [store.append([event("t", "refused"), bad]), store.append([event("t", "kept")])];
  await expect(refused).rejects.toMatchObject({ code, position: { index: 1 } });
  expect(await accepted).toEqual([1]);
  expect(await textsOf(store.read(ALL_TOPICS))).toEqual(["kept"]);
});

test("bad options are refused at the call", async () => {
  const store = await open();
  for (const options of [
    { gt: "5" },
    { limit: -1 },
    { since: "today" },
    { follow: true, reverse: true },
    { from: 1 },
    { after: {} },
    { signal: new AbortController() },
  ]) {
    expect(() => store.read("t", options)).toThrow(expect.objectContaining({ code: "INVALID_OPTION" }));
  }
  expect(() => store.read()).toThrow("ALL_TOPICS");
  await expect(store.trim("t", {})).rejects.toMatchObject({ code: "INVALID_OPTION" });
});

test("the store shares no memory with its callers", async () => {
  const store = await open();
  const data = Buffer.from("mine");
  const appended = store.append([{ topic: "t", data }]);
  data.fill(0);
  await appended;
  for await (const { data } of store.read("t")) data.fill(0);
  expect(await textsOf(store.read("t"))).toEqual(["mine"]);
});

test("closing finishes the appends that were not awaited", async () => {
  const path = storePath();
  const store = await open(path, { sync: true });
  await Promise.all([
    store.append([event("t")]),
    store.trim("t", { lt: 2 }),
    store.append([event("t")]),
    store.close(),
  ]);
  expect(await idsOf((await open(path)).read("t"))).toEqual([2]);
});

test("trims by age", async () => {
  const store = await open();
  await store.append([3, 2, 0].map((days) => ({ ...event("t"), time: Date.now() - days * 864e5 })));
  expect(await store.trim("t", { olderThan: "60h" })).toBe(1);
  expect(await store.trim(ALL_TOPICS, { olderThan: 864e5 })).toBe(1);
  expect(await idsOf(store.read("t"))).toEqual([3]);
});

test("events written one at a time end up in few blocks, and the journal stays short", async () => {
  const path = storePath();
  const store = await open(path);
  for (let n = 0; n < 8500; n++) await store.append([event("t", "x".repeat(100))]);
  expect(await countKeys(path, "b")).toBeLessThan(8500 / 100);
  expect(await countKeys(path, "j")).toBeLessThan(1000);
  expect(await idsOf((await open(path, { readOnly: true })).read("t"))).toEqual(
    Array.from({ length: 8500 }, (_, n) => n + 1),
  );
});

test("small blocks from separate runs are joined", async () => {
  const path = storePath();
  for (let n = 0; n < 4; n++) {
    const store = await open(path);
    await store.append([event("t", `run ${n}`)]);
    await store.close();
  }
  expect([await countKeys(path, "b"), await countKeys(path, "j")]).toEqual([1, 0]);
});

test("a hundred thousand topics", async () => {
  const path = storePath();
  const topics = Array.from({ length: 1e5 }, (_, n) => `device-${n}`);
  const writer = await open(path);
  for (let round = 0; round < 2; round++) await writer.append(topics.map((topic) => event(topic, topic.padEnd(80))));
  await writer.append([event("device-7", "appended while the journal is being packed")]);
  await writer.close();
  const store = await open(path, { readOnly: true });
  expect((await store.topics()).reduce((sum, { count }) => sum + count, 0)).toBe(200_001);
  const newest = await collect(store.read(ALL_TOPICS, { reverse: true, limit: 3 }));
  expect(newest.map(({ topic }) => topic)).toEqual(["device-7", "device-99999", "device-99998"]);
  expect(await idsOf(store.read(topics.slice(1000, 3000), { gt: 2999, lt: 101_003 }))).toEqual([
    3000, 101_001, 101_002,
  ]);
});

test.each([false, true])(
  "ids too far apart to share a number with their topic still merge (reverse: %s)",
  async (reverse) => {
    const store = await open();
    const events = [0, 7, 2 ** 53 - 1].flatMap((id) => ["a", "b", "c"].map((topic) => ({ topic, id, data: "" })));
    await store.append(events);
    const read = await collect(store.read(["c", "a", "b"], { reverse }));
    const expected = events.map(({ topic, id }) => [topic, id]);
    expect(read.map(({ topic, id }) => [topic, id])).toEqual(reverse ? expected.toReversed() : expected);
  },
);
