// A key layout of your own, SENSOR:TIME, read back in time order across sensors.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { mergeScans, openDatabase } from "millrace/rocksdb";

const folder = await mkdtemp(join(tmpdir(), "readings-"));
const db = await openDatabase(folder, { families: ["latest"] });
await db.putMany([
  { key: "attic:0900", value: "18" },
  { key: "attic:1200", value: "27" },
  { key: "cellar:0800", value: "11" },
  { key: "cellar:1000", value: "12" },
  { key: "attic", value: "27", family: "latest" },
]);

const scans = ["attic", "cellar"].map((sensor) => ({ prefix: `${sensor}:`, seek: `${sensor}:0900` }));
for await (const { key, value, scan } of mergeScans(db, scans, { orderBy: { suffix: 4 } })) {
  console.log(`${key} = ${value} (scan ${scan})`);
}

await db.close();
await rm(folder, { recursive: true });
