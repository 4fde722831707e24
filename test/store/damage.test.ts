// Particular damage, which damage-sweep.test.ts only samples.
import { readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { mergeScans, openDatabase } from "millrace/rocksdb";
import { openStore } from "millrace/store";
import { expect, test } from "vitest";
import { collect, contents, copyOf, damage, filesOf, keysOf, open as openDb } from "../rocksdb/support.js";
import { millrace } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";
import { idsOf, nodeCommand, open, start, storePath } from "./support.js";

const DAMAGED = { code: "DAMAGED" };

async function expectRefusedAndUntouched(openFolder, path) {
  const before = contents(path);
  for (const readOnly of [true, false]) await expect(openFolder(path, { readOnly })).rejects.toMatchObject(DAMAGED);
  expect(contents(path)).toEqual(before);
}

test.each(["with", "without"])("%s a state file, no record of the manifest can be lost unnoticed", async (state) => {
  const path = storePath();
  for (const data of ["one", "two"]) {
    const store = await open(path);
    await store.append([{ topic: "t", data }]);
    await store.close();
  }
  if (state === "without") rmSync(join(path, "millrace-state.json"), { force: true });
  const [manifest] = filesOf(path, /^MANIFEST/);
  const whole = readFileSync(manifest);
  for (let at = 0; at < whole.length; at += 7 + whole.readUInt16LE(at + 4)) {
    const longer = Buffer.from(whole);
    longer[at + 5] ^= 0x10;
    for (const bytes of [longer, whole.subarray(0, at), whole.subarray(0, at + 8)]) {
      writeFileSync(manifest, bytes);
      await expectRefusedAndUntouched(openStore, path);
    }
  }
  writeFileSync(manifest, whole);
  expect(await idsOf((await open(path)).read("t"))).toEqual([1, 2]);
});

test("a killed writer's missing log is reported by the library and the command, and no id is given twice", async () => {
  const path = storePath();
  const source = `
    const store = await openStore(process.argv[1]);
    await store.append([{ topic: "t", data: "in a table" }]);
    await store.compact();
    await store.append([{ topic: "t", data: "in the log" }]);
    process.kill(process.pid, "SIGKILL");`;
  await start(nodeCommand(source, path)).ended;
  for (const log of filesOf(path, /\.log$/)) rmSync(log);
  await expectRefusedAndUntouched(openStore, path);
  for (const args of [
    ["read", path],
    ["append", path, "t"],
  ]) {
    const failure = {
      status: 1,
      stdout: "",
      stderr: expect.stringMatching(/damaged: a write-ahead log .* is missing/),
    };
    expect(millrace(["store", ...args], { input: "x\n" })).toEqual(failure);
  }
  const copy = storePath();
  expect(millrace(["store", "backup", path, copy, "--salvage"]).status).toBe(0);
  expect(millrace(["store", "read", copy]).stdout).toBe("in a table\n");
});

test.each([true, false])("with sync %s, a log that was started just before a kill is missed", async (sync) => {
  const path = storePath();
  const source = `
    import { readdirSync } from "node:fs";
    const store = await openStore(process.argv[1], { sync: ${sync} });
    const logs = () => String(readdirSync(process.argv[1]).filter((name) => name.endsWith(".log")));
    for (const first = logs(); logs() === first; ) await store.append([{ topic: "t", data: Buffer.alloc(2 ** 20) }]);
    process.kill(process.pid, "SIGKILL");`;
  await start(nodeCommand(source, path)).ended;
  rmSync(filesOf(path, /\.log$/).at(-1));
  await expect(openStore(path)).rejects.toMatchObject(DAMAGED);
});

test("a database that does not sync misses a log that any of its families started", async () => {
  const path = scratchFolder();
  const source = `
    import { readdirSync } from "node:fs";
    import { openDatabase } from "millrace/rocksdb";
    const db = await openDatabase(process.argv[1], { sync: false, families: ["other"] });
    const logs = () => String(readdirSync(process.argv[1]).filter((name) => name.endsWith(".log")));
    for (let first = logs(), n = 0; logs() === first; n++) await db.put(String(n), Buffer.alloc(2 ** 20), { family: "other" });
    process.kill(process.pid, "SIGKILL");`;
  await start(nodeCommand(source, path)).ended;
  rmSync(filesOf(path, /\.log$/).at(-1));
  await expect(openDatabase(path)).rejects.toMatchObject(DAMAGED);
});

test.each([[[]], [["000004.log", "MANIFEST-000005"]]])(
  "a store whose creation was stopped is empty, and not damaged, with the empty files %j",
  async (emptyFiles) => {
    const path = scratchFolder();
    // This is what a kill leaves once RocksDB has written its first manifest.
    const manifest =
      "0d9364762d000181402433323735383363642d336362382d346563392d626132392d636662353731353037386630020003020400";
    writeFileSync(join(path, "MANIFEST-000001"), Buffer.from(manifest, "hex"));
    writeFileSync(join(path, "CURRENT"), "MANIFEST-000001\n");
    writeFileSync(join(path, "millrace-store.json"), '{"format":1}');
    for (const name of emptyFiles) writeFileSync(join(path, name), "");

    expect(await (await open(path, { readOnly: true })).topics()).toEqual([]);
    expect(await (await open(path)).append([{ topic: "t", data: "x" }])).toEqual([1]);
    expect(await idsOf((await open(copyOf(path))).read("t"))).toEqual([1]);
  },
);

test("a database needs its log after a kill, and not after closing", async () => {
  const path = scratchFolder();
  const db = await openDb(path, { families: ["other"] });
  await db.putMany(db.families.map((family) => ({ family, key: family, value: "" })));
  const killed = copyOf(path);
  await db.close();
  for (const folder of [path, killed]) for (const log of filesOf(folder, /\.log$/)) rmSync(log);
  await expectRefusedAndUntouched(openDatabase, killed);
  const reopened = await openDb(path);
  expect(await keysOf(mergeScans(reopened, [{}, { family: "other" }]))).toEqual(["default", "other"]);
});

test("a manifest that lost the adding of a column family is reported", async () => {
  const path = scratchFolder();
  await (await openDb(path, { families: ["other"] })).put("k", "v", { family: "other" });
  const killed = copyOf(path);
  const [manifest] = filesOf(killed, /^MANIFEST/);
  truncateSync(manifest, statSync(manifest).size - 1);
  await expectRefusedAndUntouched(openDatabase, killed);
  rmSync(join(killed, "millrace-state.json"));
  await expectRefusedAndUntouched(openDatabase, killed);
});

test("a reverse scan that starts in a damaged block fails, and an empty range is still empty", async () => {
  const path = scratchFolder();
  const writer = await openDb(path);
  await writer.putMany([..."abcdefg"].map((key) => ({ key, value: `value of ${key}`.padEnd(20_000) })));
  await writer.compact();
  await writer.close();
  damage(path, ".sst", "value of c");
  const db = await openDb(path, { readOnly: true });
  for (const scan of [
    db.scan({ lte: "bb", reverse: true }),
    db.scan({ lt: "c", reverse: true }),
    db.scan({ prefix: "b", reverse: true }),
    db.scan({ seek: "bb", seekMode: "atOrBefore" }),
    mergeScans(db, [{ gte: "e" }, { lte: "bb" }], { reverse: true }),
  ]) {
    await expect(collect(scan)).rejects.toMatchObject(DAMAGED);
  }
  expect(await keysOf(db.scan({ gt: "f", lt: "ff", reverse: true }))).toEqual([]);
});

test("a store that lost its format file is damaged, and a database is still no store", async () => {
  const path = storePath();
  const store = await open(path);
  await store.append([{ topic: "t", data: "x" }]);
  await store.close();
  rmSync(join(path, "millrace-store.json"));
  await expectRefusedAndUntouched(openStore, path);

  const other = scratchFolder();
  await (await openDb(other)).put("colour", "red");
  await expect(openStore(other)).rejects.toMatchObject({ code: "UNSUPPORTED_INPUT" });
});
