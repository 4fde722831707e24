import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openDatabase } from "millrace/rocksdb";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/scratch.js";
import { copyOf, databaseWith, keysOf, open } from "./support.js";

test("puts, gets and deletes, telling an empty value from a missing one", async () => {
  const db = await open();
  await db.put("a", Uint8Array.of(1, 2));
  await db.put("empty", "");
  await db.put("gone", "x");
  await db.delete("gone");
  expect(await db.getMany(["a", "empty", "gone"])).toEqual([Buffer.of(1, 2), Buffer.alloc(0), undefined]);
  expect(await db.getMany([])).toEqual([]);
});

test("deletes a range, and refuses a backward one without harm", async () => {
  const db = await databaseWith(["a", "b", "c", "d"]);
  await expect(db.deleteRange("d", "b")).rejects.toMatchObject({ code: "INVALID_OPTION" });
  await db.deleteRange("b", "d");
  expect(await keysOf(db.scan())).toEqual(["a", "d"]);
});

test("putMany spans families, and writes nothing if one pair is bad", async () => {
  const db = await open(undefined, { families: ["users", "index"] });
  await db.putMany(
    [
      { key: "u", value: "1" },
      { key: "i", value: "2", family: "index" },
    ],
    { family: "users" },
  );
  for (const bad of [
    { key: "k", value: 7 },
    { key: "k", value: null },
    { key: "k", value: "", family: "nope" },
  ]) {
    await expect(db.putMany([{ key: "first", value: "1" }, bad])).rejects.toMatchObject({ code: "INVALID_OPTION" });
  }
  const keys = await Promise.all(db.families.map((family) => keysOf(db.scan({ family }))));
  expect(keys).toEqual([[], ["u"], ["i"]]);
});

test("writes apply in the order of their calls, with the bytes as they were then", async () => {
  const db = await open(undefined, { sync: true });
  const value = Buffer.alloc(1);
  await Promise.all(Array.from({ length: 200 }, (_, index) => db.put("k", value.fill(index))).concat(value.fill(0)));
  expect(await db.get("k")).toEqual(Buffer.of(199));
});

test("reopens with the families that it has, and closing finishes earlier writes", async () => {
  const path = scratchFolder();
  const family = 'odd "name": #1\\';
  const db = await open(path, { families: [family], sync: true });
  await Promise.all([db.put("k", "v", { family }), db.compact(), db.close()]);
  await expect(db.get("k")).rejects.toMatchObject({ code: "CLOSED" });
  expect(String(await (await open(path)).get("k", { family }))).toBe("v");
});

test("a snapshot keeps its moment, and its scans outlive it", async () => {
  const db = await databaseWith(["a", "b"]);
  const snapshot = db.snapshot();
  await db.write([
    { type: "delete", key: "a" },
    { type: "put", key: "c", value: "" },
  ]);
  expect(String(await snapshot.get("a"))).toBe("a");
  const scan = snapshot.scan();
  await snapshot.close();
  await db.compact();
  expect(await keysOf(scan)).toEqual(["a", "b"]);
  await expect(snapshot.get("a")).rejects.toMatchObject({ code: "CLOSED" });
});

test("a second writer is refused by any spelling of the path, and a reader is not", async () => {
  const path = scratchFolder();
  const link = join(scratchFolder(), "link");
  symlinkSync(path, link);
  await (await open(path)).put("k", "v");
  for (const spelling of [path, `${path}/.`, link]) {
    await expect(openDatabase(spelling)).rejects.toMatchObject({ code: "IN_USE" });
  }
  const reader = await open(path, { readOnly: true });
  expect(String(await reader.get("k"))).toBe("v");
  await expect(reader.put("k", "w")).rejects.toMatchObject({ code: "READ_ONLY" });
});

test("a missing database is created only by a writer that may", async () => {
  const path = join(scratchFolder(), "typo");
  for (const options of [{ readOnly: true }, { create: false }]) {
    await expect(openDatabase(path, options)).rejects.toMatchObject({ code: "NOT_FOUND" });
  }
  expect(existsSync(path)).toBe(false);
});

test("data files without a CURRENT file are not thrown away", async () => {
  const path = scratchFolder();
  await (await databaseWith(["a"], path)).close();
  rmSync(join(path, "CURRENT"));
  const files = readdirSync(path);
  await expect(openDatabase(path)).rejects.toMatchObject({ code: "DAMAGED" });
  expect(readdirSync(path)).toEqual(files);
});

test.skipIf(spawnSync("ldb", ["--version"]).error)("shares a database with RocksDB's own tool", async () => {
  const path = scratchFolder();
  const ldb = (...args) => spawnSync("ldb", [`--db=${path}`, ...args], { encoding: "utf8" });
  ldb("--create_if_missing", "--compression_type=no", "put", "theirs", "1");
  ldb("create_column_family", "extra");
  const db = await open(path);
  expect(db.families).toEqual(["default", "extra"]);
  await db.put("ours", "2");
  await db.compact();
  await db.close();
  expect(ldb("--ignore_unknown_options", "scan").stdout).toMatch(/^ours \S+ 2\ntheirs \S+ 1\n$/);
});

test.each([0, 33_000])(
  "after %i bytes, any damaged byte in the log's tail is refused, and any cut opens",
  async (lead) => {
    const live = scratchFolder();
    const db = await open(live);
    await db.put("a", "x".repeat(lead));
    await db.put("b", "2");
    await db.put("c", "3");
    const path = copyOf(live);
    const log = join(
      path,
      readdirSync(path).find((name) => name.endsWith(".log")),
    );
    const whole = readFileSync(log);
    const keysAfter = async (bytes) => {
      writeFileSync(log, bytes);
      const reader = await openDatabase(path, { readOnly: true });
      const keys = await keysOf(reader.scan());
      await reader.close();
      return keys;
    };
    const RECORD_BYTES = 24;
    for (let at = whole.length - 2 * RECORD_BYTES; at < whole.length; at++) {
      for (const bit of [1, 4, 0x40]) {
        const damaged = whole.map((byte, place) => (place === at ? byte ^ bit : byte));
        await expect(keysAfter(damaged), `byte ${at}`).rejects.toMatchObject({ code: "DAMAGED" });
      }
      expect(await keysAfter(whole.subarray(0, at))).toEqual(at < whole.length - RECORD_BYTES ? ["a"] : ["a", "b"]);
    }
    const second = whole.length - 2 * RECORD_BYTES;
    for (const damaged of [
      Buffer.from(whole).fill(0, second, second + RECORD_BYTES),
      Buffer.from(whole).fill(0x55, second + 3, second + 6),
      Buffer.from(whole).fill(5, 6, 7),
      // The last record's checksum and length are both wrong, but its batch is all there.
      Buffer.from(whole).fill(0x55, second + RECORD_BYTES + 3, second + RECORD_BYTES + 5),
    ])
      await expect(keysAfter(damaged)).rejects.toMatchObject({ code: "DAMAGED" });
    expect(await keysAfter(Buffer.concat([whole, Buffer.alloc(70_000)]))).toEqual(["a", "b", "c"]);
  },
);
