// Run from a folder where the package and rocksdb-native are installed: uses each part of it on this Node.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { aggregate, createBatcher, createPool, sortFiles, splitRange, taskAt } from "millrace";
import { merge } from "millrace/merge";

const ROWS = 200_000;
const require = createRequire(import.meta.url);
const command = resolve("node_modules/.bin/millrace");
process.chdir(mkdtempSync("run-"));

/** A warning from Node counts as a failure, since users would see it on every run. */
function millrace(line, input) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [command, ...line.split(" ")], {
    input,
    encoding: "utf8",
  });
  assert.deepEqual({ line, status, stderr: stderr.replace(/^millrace: .*\n/gm, "") }, { line, status: 0, stderr: "" });
  return stdout;
}

for (const entry of Object.keys(require("millrace/package.json").exports)) {
  if (entry === "./package.json") continue;
  const name = entry.replace(".", "millrace");
  const exported = Object.keys(await import(name));
  assert.ok(exported.length > 0);
  assert.deepEqual(Object.keys(require(name)), exported);
}

millrace(`generate groups --rows ${ROWS} -o groups.csv`);
assert.equal(millrace("agg groups.csv --threads 2"), `count()\n${ROWS}\n`);
assert.match(millrace("agg --by k --format table", "k\n東京\n"), /東京 +1/);
assert.match(millrace("describe groups.csv"), /200000 rows, 9 columns/);
millrace("sort groups.csv --by v3 --threads 2 --memory 8M -o sorted.csv.gz");
millrace("merge sorted.csv.gz sorted.csv.gz --by v3 -o merged.jsonl");
assert.equal(millrace("agg merged.jsonl"), `count()\n${2 * ROWS}\n`);
millrace("ingest - store:events?topic=t", '{"n":1}\n');
assert.match(millrace("store read events"), /"n":1/);

const groups = await aggregate("groups.csv", { by: ["id1"], threads: 2 });
assert.equal(
  groups.reduce((count, row) => count + row["count()"], 0),
  ROWS,
);
writeFileSync("few.csv", "k\n10\n9\n");
await sortFiles("few.csv", { by: "k", output: "few.csv" });
assert.equal(readFileSync("few.csv", "utf8"), "k\n9\n10\n");
assert.deepEqual([...merge([[1, 3], [2]])], [1, 2, 3]);

writeFileSync("size.mjs", "export default ({ start, end }) => end - start;");
const pool = createPool({ threads: 2 });
const sum = { parts: splitRange(ROWS), initial: 0, merge: (a, b) => a + b };
assert.equal(await pool.run(taskAt("size.mjs"), sum), ROWS);
await pool[Symbol.asyncDispose]();

const written = [];
const batcher = createBatcher({ write: (rows) => void written.push(...rows) });
await Promise.all([batcher.add(1), batcher.close()]);
assert.deepEqual(written, [1]);

console.log(`The package works on Node ${process.versions.node}`);
