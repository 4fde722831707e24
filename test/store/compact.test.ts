import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { filesOf, keysOf, open as openDb } from "../rocksdb/support.js";
import { scratchFolder } from "../support/scratch.js";
import { idsOf, open, storePath } from "./support.js";

const tableBytes = (path) => filesOf(path, /\.sst$/).reduce((sum, file) => sum + statSync(file).size, 0);
const HUNDRED = Array.from({ length: 100 }, (_, n) => n + 100);
const data = Buffer.alloc(40_000);

test("compacting frees the events that were trimmed while a read was open", async () => {
  const path = storePath();
  const store = await open(path);
  await store.append(HUNDRED.map((id) => ({ topic: "t", id, data })));
  const read = store.read("t");
  await read.next();
  await store.trim("t", { lt: 198 });
  await store.compact();
  expect(tableBytes(path)).toBeGreaterThan(100 * data.length);
  await read.close();
  await store.compact();
  expect(tableBytes(path)).toBeLessThan(3 * data.length);
  expect(await idsOf(store.read("t"))).toEqual([198, 199]);
});

test("compacting frees the keys that were deleted while a scan was open", async () => {
  const path = scratchFolder();
  const db = await openDb(path);
  await db.putMany(HUNDRED.map((n) => ({ key: String(n), value: data })));
  const scan = db.scan();
  await scan.next();
  await db.deleteRange("100", "198");
  await db.compact();
  await scan.close();
  await db.compact();
  expect(tableBytes(path)).toBeLessThan(3 * data.length);
  expect(await keysOf(db.scan())).toEqual(["198", "199"]);
});
