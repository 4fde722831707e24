// What ten times the input costs each command, in time and in memory.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { CLI, DATA, generated, logs, node, peakMiB } from "../files/support.js";
import { isWanted, scaled } from "../harness.js";

const ROWS = scaled(1e7);
const [OUT, STORE] = [join(DATA, "scaling.csv"), join(DATA, "scaling-store")];
const groups = (rows: number): string => generated("groups", rows, "csv");
const requests = (rows: number): string => generated("requests", rows / 2, "jsonl");

/** Each prepares its input, and gives the command's arguments. */
const COMMANDS: Record<string, (rows: number) => string[]> = {
  "1brc": (rows) => ["1brc", generated("stations", 10 * rows, "txt")],
  "agg, few groups": (rows) => ["agg", groups(rows), "--by", "id1", "--select", "sum(v1)"],
  "agg, median": (rows) => ["agg", groups(rows), "--by", "id4,id5", "--select", "median(v3)"],
  "agg, all distinct in 256 MiB": (rows) => ["agg", groups(rows), "--by", "id3,id6", "--memory", "256M", "-o", OUT],
  "agg, JSON Lines": (rows) => ["agg", requests(rows), "--by", "req.path", "--select", "mean(ms)"],
  describe: (rows) => ["describe", generated("orders", rows, "csv")],
  "sort in 64 MiB": (rows) => ["sort", groups(rows), "--by", "v3", "--memory", "64M", "-o", OUT],
  merge: (rows) => ["merge", ...logs(rows, 16), "--by-time", "-o", OUT],
  generate: (rows) => ["generate", "orders", "--rows", String(rows), "-o", OUT],
  "store append": (rows) => ["store", "append", STORE, "requests", requests(rows)],
  "store read": (rows) => {
    node(CLI, "store", "append", STORE, "requests", requests(rows));
    return ["store", "read", STORE];
  },
  ingest: (rows) => ["ingest", requests(rows), `store:${STORE}?topic=requests`, "--quiet"],
};

function clear(): void {
  for (const path of [OUT, STORE]) rmSync(path, { force: true, recursive: true });
}

for (const [name, prepare] of Object.entries(COMMANDS).filter(([name]) => isWanted(name))) {
  const [small, large] = [ROWS / 10, ROWS].map((rows) => {
    clear();
    const args = prepare(rows);
    const start = performance.now();
    const peak = peakMiB(CLI, ...args);
    return { seconds: (performance.now() - start) / 1000, peak };
  });
  const times = `${small.seconds.toFixed(2)} s, then ${large.seconds.toFixed(2)} s`;
  const growth = (large.seconds / small.seconds).toFixed(1);
  console.log(
    `ten times the input, ${name}: ${growth}x the time | ${times} | ${small.peak} MiB, then ${large.peak} MiB`,
  );
}
clear();
