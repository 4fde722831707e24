import { readFileSync, writeFileSync } from "node:fs";
import { openDatabase } from "millrace/rocksdb";
import { openStore } from "millrace/store";
import { expect, test } from "vitest";
import { collect, contents, copyOf, damage, filesOf, open as openDb } from "../rocksdb/support.js";
import { millrace } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";
import { idsOf, nodeCommand, open, start, storePath } from "./support.js";

test("after an opening fails, the same process can open the mended store", async () => {
  const path = storePath();
  const store = await open(path);
  await store.append([{ topic: "t", data: "to be damaged" }]);
  await store.close();
  const [table] = filesOf(path, /\.sst$/);
  const whole = readFileSync(table);
  damage(path, ".sst", "to be damaged");
  for (let n = 0; n < 2; n++) await expect(openStore(path)).rejects.toMatchObject({ code: "DAMAGED" });
  writeFileSync(table, whole);
  expect(await idsOf((await open(path)).read("t"))).toEqual([1]);
});

test("a database that is closed with a snapshot open, after a scan failed, can be opened again", async () => {
  const path = scratchFolder();
  const first = await openDb(path);
  await first.put("k", "to be damaged");
  await first.compact();
  await first.close();
  damage(path, ".sst", "to be damaged");
  const second = await openDatabase(path);
  await expect(collect(second.snapshot().scan())).rejects.toMatchObject({ code: "DAMAGED" });
  await second.close();
  expect((await openDb(path)).families).toEqual(["default"]);
});

test("a writer that copies its own folder keeps other writers out, and the copy is free", async () => {
  const path = storePath();
  const store = await open(path);
  await store.append([{ topic: "t", data: "x" }]);
  const copy = copyOf(path);
  const before = contents(path);
  const append = (folder) => millrace(["store", "append", folder, "t"], { input: "y\n" });
  expect(append(path)).toMatchObject({ status: 1, stderr: expect.stringContaining("in use by another writer") });
  const source = `
    import { openDatabase } from "millrace/rocksdb";
    await openDatabase(process.argv[1]).catch(({ code }) => console.log(code));`;
  const other = start(nodeCommand(source, path));
  await other.ended;
  expect(other.stdout).toBe("IN_USE\n");
  expect(contents(path)).toEqual(before);
  expect(append(copy).status).toBe(0);
  await store.close();
  expect(append(path).status).toBe(0);
});
