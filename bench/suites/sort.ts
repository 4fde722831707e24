// Whole processes, start-up included, each writing its result to a file.
import { rmSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { CLI, compiled, DATA, generated, hashOf, logs, node, peakMiB, prepared, shell } from "../files/support.js";
import { isWanted, race, scaled } from "../harness.js";

interface Sort {
  name: string;
  target: number;
  input(): string;
  by: string;
  gnuKey: string;
  /** DuckDB runs only where there is a column for it to order by. */
  column?: string;
  memoryMiB?: number;
}

interface Merge {
  name: string;
  target: number;
  inputs(): string[];
  options: string[];
  gnuOptions: string[];
}

const DUCKDB = compiled("duckdb");
const ROWS = scaled(1e7);
/** The other shapes of key take fewer rows, so that the suite stays short. */
const FEWER_ROWS = scaled(3e6);
const LOG_LINES = scaled(9.6e6);
const AMPLE_MIB = 2048;
const outputOf = (contender: string): string => join(DATA, `sorted-${contender.replace(/\W/g, "")}.out`);
const prepare = (contender: string): void => rmSync(outputOf(contender), { force: true });
const groups = (rows: number): string => generated("groups", rows, "csv");

function derived(name: string, script: string): string {
  return prepared(`${name}-${FEWER_ROWS}.csv`, (path) =>
    shell(`{ head -1 "$1"; tail -n +2 "$1" | ${script}; } >"$2"`, groups(FEWER_ROWS), path),
  );
}

async function agree(ours: string, theirs: string): Promise<boolean> {
  return (await hashOf(ours)) === (await hashOf(theirs));
}

function contender(name: string, run: (output: string) => void): () => string {
  return () => {
    run(outputOf(name));
    return outputOf(name);
  };
}

const byId3 = { by: "id3", gnuKey: "-k3,3", target: 1 };
const SORTS: Sort[] = [
  { ...byId3, name: "sort", target: 3, input: () => groups(ROWS), column: "id3" },
  {
    name: "sort, spilling",
    target: 3,
    input: () => groups(ROWS),
    by: "v3",
    gnuKey: "-k9,9n",
    column: "v3::DOUBLE",
    memoryMiB: 256,
  },
  { ...byId3, name: "sort, already sorted", input: () => derived("sorted", "sort -s -t, -k3,3") },
  { ...byId3, name: "sort, reversed", input: () => derived("reversed", "sort -s -t, -k3,3r") },
  { name: "sort, few values", target: 1, input: () => groups(FEWER_ROWS), by: "v1:text", gnuKey: "-k7,7" },
  {
    ...byId3,
    name: "sort, long shared prefix",
    input: () => derived("prefixed", `awk -F, -v OFS=, '{ $3 = "${"shared/".repeat(10)}" $3; print }'`),
  },
];

for (const { name, target, input, by, gnuKey, column, memoryMiB } of SORTS.filter((sort) => isWanted(sort.name))) {
  const path = input();
  const memory = `${memoryMiB ?? AMPLE_MIB}M`;
  const gnu = `{ IFS= read -r header; echo "$header"; sort -s -t, ${gnuKey} -S ${memory} --parallel=${availableParallelism()}; } <"$1" >"$2"`;
  const peers: Record<string, () => string> = {
    "GNU sort": contender("GNU sort", (output) => shell(gnu, path, output)),
  };
  // As text, the fields come out as they went in; the row number makes the order stable. It has no memory limit.
  const sql = `SELECT * EXCLUDE (n) FROM (SELECT *, row_number() OVER () AS n FROM read_csv('${path}', all_varchar=true)) ORDER BY ${column}, n`;
  if (column) peers.DuckDB = contender("DuckDB", (output) => node(DUCKDB, sql, output));
  const millrace = contender("millrace", (output) =>
    node(CLI, "sort", path, "--by", by, "--memory", memory, "-o", output),
  );
  await race({ name, target, millrace, peers, prepare, agree, fingerprint: hashOf });
}

// These times are all in one zone and all differ, so GNU sort gets the same order in its fastest way, by whole lines.
const byTime = { options: ["--by-time"], gnuOptions: [] };
const MERGES: Merge[] = [
  { name: "merge, whole lines", target: 2, inputs: () => logs(LOG_LINES, 16), options: [], gnuOptions: [] },
  {
    name: "merge, by text key",
    target: 2,
    inputs: () => logs(LOG_LINES, 16),
    options: ["--by", "1"],
    gnuOptions: ["-k1,1"],
  },
  { ...byTime, name: "merge, by time", target: 2, inputs: () => logs(LOG_LINES, 16) },
  { ...byTime, name: "merge, 2 inputs", target: 1, inputs: () => logs(LOG_LINES, 2) },
  {
    ...byTime,
    name: "merge, 1,000 inputs",
    target: 1,
    inputs: () => logs(LOG_LINES, 1000),
    gnuOptions: ["--batch-size=1000"],
  },
];

for (const { name, target, inputs, options, gnuOptions } of MERGES.filter((merge) => isWanted(merge.name))) {
  const paths = inputs();
  const millrace = contender("millrace", (output) => node(CLI, "merge", ...paths, ...options, "-o", output));
  const gnu = contender("GNU sort", (output) => shell('exec sort -m -s "$@"', ...gnuOptions, "-o", output, ...paths));
  await race({ name, target, millrace, peers: { "GNU sort": gnu }, prepare, agree, fingerprint: hashOf });
}

if (isWanted("peak memory")) {
  for (const [command, inputs, ...options] of [
    ["sort", [groups(ROWS)], "--by", "v3"],
    ["merge", logs(LOG_LINES, 16), "--by-time"],
  ] as [string, string[], ...string[]][]) {
    const limit = Math.max(Math.floor(inputs.reduce((sum, path) => sum + statSync(path).size, 0) / 20 / 2 ** 20), 1);
    prepare("millrace");
    const peak = peakMiB(CLI, command, ...inputs, ...options, "--memory", `${limit}M`, "-o", outputOf("millrace"));
    const verdict = peak > limit + 100 ? ", MISSED" : "";
    console.log(`peak memory of ${command}: ${peak} MiB with --memory ${limit}M (at most ${limit + 100}${verdict})`);
  }
}
for (const name of ["millrace", "GNU sort", "DuckDB"]) prepare(name);
