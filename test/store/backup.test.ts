import { chmodSync, existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ALL_TOPICS } from "millrace/store";
import { expect, test, vi } from "vitest";
import { collect, damage, NOTHING_HELD, watchAddon } from "../rocksdb/support.js";
import { CLI, millrace } from "../support/cli.js";
import { idsOf, open, start, storePath, textsOf } from "./support.js";

const dataOf = (id) => `${id} `.repeat(id % 3 === 0 ? 5000 : 1);

test("a backup holds whole appends up to its call, while appends and compactions go on", async () => {
  const path = storePath();
  const store = await open(path, { sync: true });
  let acknowledged = 0;
  let isDone = false;
  const appending = (async () => {
    while (!isDone) {
      const events = ["a", "b"].map((topic, n) => ({ topic, data: dataOf(acknowledged + n + 1) }));
      [, acknowledged] = await store.append(events);
      if (acknowledged % 40 === 0) await store.compact();
    }
  })();
  const byCommand = (copy) => start([process.execPath, CLI, "store", "backup", path, copy]).ended;
  for (const backUp of [(copy) => store.backup(copy), byCommand, (copy) => store.backup(copy)]) {
    const least = acknowledged + 10;
    await vi.waitUntil(() => acknowledged >= least, { timeout: 30_000 });
    const [copy, atCall] = [storePath(), acknowledged];
    await backUp(copy);
    const restored = await open(copy);
    const texts = await textsOf(restored.read(ALL_TOPICS));
    expect(texts.length).toBeGreaterThanOrEqual(atCall);
    expect(texts.length % 2).toBe(0);
    expect(texts.findIndex((text, n) => text !== dataOf(n + 1))).toBe(-1);
    expect(await restored.append([{ topic: "a", data: "" }])).toEqual([texts.length + 1]);
  }
  isDone = true;
  await appending;
});

test("a backup keeps trims and used ids, is no more open than the store, and outlasts closing", async () => {
  const [path, copy] = [storePath(), storePath()];
  const store = await open(path);
  await store.append(["kept", "kept", "emptied"].map((topic) => ({ topic, data: topic })));
  await store.trim(ALL_TOPICS, { lt: 2 });
  await store.trim("emptied", { lte: 3 });
  const [events, topics] = [await collect(store.read(ALL_TOPICS)), await store.topics()];
  chmodSync(path, 0o750);
  mkdirSync(copy, 0o755);
  const backup = store.backup(copy);
  await store.close();
  expect(statSync(copy).mode & 0o777).toBe(0o750);
  await backup;
  const restored = await open(copy);
  expect([await collect(restored.read(ALL_TOPICS)), await restored.topics()]).toEqual([events, topics]);
  expect(await restored.append([{ topic: "new", data: "" }])).toEqual([4]);
  await expect(store.backup(storePath())).rejects.toMatchObject({ code: "CLOSED" });
});

test("a folder that holds anything is refused, and left alone", async () => {
  const [path, taken] = [storePath(), storePath()];
  const store = await open(path);
  await store.append([{ topic: "t", data: "x" }]);
  mkdirSync(taken);
  writeFileSync(join(taken, "notes.txt"), "");
  for (const target of [taken, path, ""]) {
    await expect(store.backup(target)).rejects.toMatchObject({ code: "INVALID_OPTION" });
  }
  expect(millrace(["store", "backup", path, taken])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("not empty"),
  });
  expect(readdirSync(taken)).toEqual(["notes.txt"]);
  expect(await idsOf(store.read("t"))).toEqual([1]);
});

async function closedStore() {
  const path = storePath();
  const store = await open(path);
  await store.append(["a", "b", "c"].map((topic) => ({ topic, data: `data of ${topic}`.padEnd(40_000) })));
  await store.close();
  return path;
}

test("a backup that meets damage, or is aborted, leaves nothing", async () => {
  const [path, copy] = [await closedStore(), storePath()];
  const watch = watchAddon();
  const store = await open(path, { readOnly: true });
  const controller = new AbortController();
  watch.onRead = () => controller.abort();
  await expect(store.backup(copy, { signal: controller.signal })).rejects.toMatchObject({ code: "ABORTED" });
  damage(path, ".sst", "data of b");
  await expect(store.backup(copy)).rejects.toMatchObject({ code: "DAMAGED" });
  expect(millrace(["store", "backup", path, copy])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("damaged"),
  });
  expect(readdirSync(dirname(copy))).toEqual([]);
  expect(watch.counts).toEqual(NOTHING_HELD);
});

test("a backup that is killed leaves no copy", async () => {
  const [path, copy] = [await closedStore(), storePath()];
  const source = `
    import { createRequire } from "node:module";
    import { openStore } from "millrace/store";
    const store = await openStore(process.argv[1], { readOnly: true });
    const addon = createRequire(createRequire(import.meta.url).resolve("rocksdb-native"))("./binding.js");
    addon.flush = () => process.kill(process.pid, "SIGKILL");
    await store.backup(process.argv[2]);`;
  const backup = start([process.execPath, "--input-type=module", "-e", source, path, copy]);
  await backup.ended;
  expect([backup.child.signalCode, existsSync(copy)]).toEqual(["SIGKILL", false]);
});
