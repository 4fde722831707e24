// Whole processes, start-up included, each writing its result to a CSV file.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { sameRows } from "../files/compare.js";
import type { PolarsJob } from "../files/polars.js";
import { CLI, compiled, DATA, generated, hashOf, node, peakMiB, prepared, shell } from "../files/support.js";
import { isWanted, race, scaled } from "../harness.js";

interface Workload {
  name: string;
  target?: number;
  input(): string;
  options: Record<string, string | boolean>;
  /** FILE stands for the input. */
  sql: string;
  polars?: Omit<PolarsJob, "input">;
  /** Whether the input comes through a pipe. */
  piped?: boolean;
}

const [DUCKDB, POLARS, LIBRARY] = ["duckdb", "polars", "library"].map(compiled);
const groups = (): string => generated("groups", scaled(1e7), "csv");
const requests = (): string => generated("requests", scaled(5e6), "jsonl");
const SIX_KEYS = ["id1", "id2", "id3", "id4", "id5", "id6"];

function stations(name: string, target: number | undefined, input: () => string): Workload {
  return {
    name,
    target,
    input,
    options: { header: false, by: "1", select: "min(2), mean(2), max(2)" },
    sql: `SELECT name, min(value), avg(value), max(value) FROM read_csv('FILE', header=false, delim=';', quote='',
      auto_detect=false, columns={'name':'VARCHAR','value':'DOUBLE'}) GROUP BY 1 ORDER BY 1`,
    polars: {
      stations: true,
      by: ["name"],
      select: [
        ["min", "value"],
        ["mean", "value"],
        ["max", "value"],
      ],
    },
  };
}

function fewGroups(name: string, target: number, input: () => string): Workload {
  const sql = "SELECT id1, sum(v1) FROM read_csv('FILE') GROUP BY 1 ORDER BY 1";
  return {
    name,
    target,
    input,
    options: { by: "id1", select: "sum(v1)" },
    sql,
    polars: { by: ["id1"], select: [["sum", "v1"]] },
  };
}

/** Rewrites the group-by table with awk. */
function reshaped(name: string, rows: number, program: string): () => string {
  return () =>
    prepared(`${name}-${scaled(rows)}.csv`, (path) =>
      shell('awk -F, "$1" "$2" >"$3"', program, generated("groups", scaled(rows), "csv"), path),
    );
}

const WORKLOADS: Workload[] = [
  stations("stations", 5.5, () => generated("stations", scaled(1e8), "txt")),
  stations("stations 10k", 4, () => generated("stations-10k", scaled(1e8), "txt")),
  fewGroups("few groups", 2.5, groups),
  {
    name: "many groups",
    target: 2.5,
    input: groups,
    options: { by: "id3", select: "sum(v1), mean(v3)" },
    sql: "SELECT id3, sum(v1), avg(v3) FROM read_csv('FILE') GROUP BY 1 ORDER BY 1",
    polars: {
      by: ["id3"],
      select: [
        ["sum", "v1"],
        ["mean", "v3"],
      ],
    },
  },
  {
    name: "quoted",
    target: 2.5,
    input: () => generated("orders", scaled(1e7), "csv"),
    options: { by: "region", select: "count(), sum(amount)" },
    sql: "SELECT region, count(*), sum(amount) FROM read_csv('FILE') GROUP BY 1 ORDER BY 1",
    polars: {
      by: ["region"],
      select: [
        ["count", "amount"],
        ["sum", "amount"],
      ],
    },
  },
  {
    name: "JSON Lines",
    target: 2,
    input: requests,
    options: { by: "req.path", select: "mean(ms), max(ms)" },
    sql: `SELECT req.path, avg(ms), max(ms) FROM read_ndjson('FILE', columns={'req':'STRUCT(path VARCHAR)','ms':'DOUBLE'})
      GROUP BY 1 ORDER BY 1`,
    polars: {
      by: ["req.path"],
      select: [
        ["mean", "ms"],
        ["max", "ms"],
      ],
    },
  },
  {
    name: "median",
    target: 2,
    input: groups,
    options: { by: "id4, id5", select: "median(v3), stddev(v3)" },
    sql: "SELECT id4, id5, median(v3), stddev(v3) FROM read_csv('FILE') GROUP BY 1, 2 ORDER BY 1, 2",
    polars: {
      by: ["id4", "id5"],
      select: [
        ["median", "v3"],
        ["std", "v3"],
      ],
    },
  },
  {
    name: "all distinct",
    target: 2,
    input: groups,
    options: { by: SIX_KEYS.join(), select: "sum(v3), count()" },
    sql: `SELECT ${SIX_KEYS}, sum(v3), count(*) FROM read_csv('FILE') GROUP BY ALL ORDER BY ${SIX_KEYS}`,
    polars: {
      by: SIX_KEYS,
      select: [
        ["sum", "v3"],
        ["count", "v3"],
      ],
    },
  },
  fewGroups("small", 2, () => generated("groups", 1000, "csv")),
  {
    name: "filter and time buckets",
    target: 1,
    input: requests,
    options: { where: "ms > 5 and req.method = 'GET'", by: "bucket(time, 1h)", select: "count(), p99(ms)" },
    sql: `SELECT strftime(hour, '%Y-%m-%dT%H:%M:%SZ'), count, p99 FROM (SELECT date_trunc('hour', time) AS hour, count(*) AS count,
      quantile_cont(ms, 0.99) AS p99 FROM read_ndjson('FILE', columns={'time':'TIMESTAMP','req':'STRUCT(method VARCHAR)','ms':'DOUBLE'})
      WHERE ms > 5 AND req.method = 'GET' GROUP BY 1) ORDER BY 1`,
  },
  {
    name: "distinct",
    target: 1,
    input: groups,
    options: { by: "id1", select: "distinct(id6)" },
    sql: "SELECT id1, count(DISTINCT id6) FROM read_csv('FILE') GROUP BY 1 ORDER BY 1",
  },
  { ...fewGroups("gzip", 1, () => generated("groups", scaled(1e7), "csv.gz")), polars: undefined },
  { ...fewGroups("standard input", 1, groups), polars: undefined, piped: true },
  fewGroups(
    "200 columns",
    1,
    reshaped(
      "wide",
      5e5,
      '{ line = $0; for (i = 10; i <= 200; i++) line = line "," (NR == 1 ? "c" i : $(4 + i % 5)); print line }',
    ),
  ),
  {
    name: "17-digit floats",
    input: reshaped("floats", 5e6, 'NR == 1 { print "key,value"; next } { printf "%s,%.17g\\n", $1, ($9 - 50) / 7 }'),
    options: { by: "key", select: "mean(value), max(value)" },
    sql: "SELECT key, avg(value), max(value) FROM read_csv('FILE') GROUP BY 1 ORDER BY 1",
    polars: {
      by: ["key"],
      select: [
        ["mean", "value"],
        ["max", "value"],
      ],
    },
  },
  {
    name: "skewed long keys, ragged decimals",
    input: reshaped(
      "ragged",
      1e7,
      'NR == 1 { print "value,note,key"; next } { printf "%g,%s,tenant/%d/a-rather-long-resource-name\\n", $9, $2, 100000 / $6 }',
    ),
    options: { by: "key", select: "sum(value), min(value)" },
    sql: "SELECT key, sum(value), min(value) FROM read_csv('FILE') GROUP BY 1 ORDER BY 1",
    polars: {
      by: ["key"],
      select: [
        ["sum", "value"],
        ["min", "value"],
      ],
    },
  },
];

function flagsOf(options: Workload["options"]): string[] {
  return Object.entries(options).flatMap(([name, value]) =>
    value === false ? [`--no-${name}`] : [`--${name}`, String(value)],
  );
}

/** Runs Node, with the input through a pipe if the workload says so, and returns the output's path. */
function contender(workload: Workload, input: string, name: string, args: (output: string) => string[]): () => string {
  const output = join(DATA, `result-${name}.csv`);
  return () => {
    if (workload.piped) shell('input=$1; shift; cat "$input" | "$@"', input, process.execPath, ...args(output));
    else node(...args(output));
    return output;
  };
}

for (const workload of WORKLOADS) {
  const { name, target, options, sql, polars, piped } = workload;
  if (!isWanted(name) && !isWanted(`${name}, library`)) continue;
  const input = workload.input();
  const peers: Record<string, () => string> = {
    DuckDB: contender(workload, input, "duckdb", (output) => [
      DUCKDB,
      sql.replace("FILE", piped ? "/dev/stdin" : input),
      output,
    ]),
  };
  if (polars)
    peers.Polars = contender(workload, input, "polars", (output) => [
      POLARS,
      JSON.stringify({ ...polars, input }),
      output,
    ]);
  const command = contender(workload, input, "command", (output) => [
    CLI,
    "agg",
    piped ? "-" : input,
    ...flagsOf(options),
    "-o",
    output,
  ]);
  const library = contender(workload, input, "library", (output) => [
    LIBRARY,
    "writeAggregate",
    JSON.stringify({ ...options, output }),
    input,
  ]);
  const prepare = (turn: string): void => rmSync(join(DATA, `result-${turn.toLowerCase()}.csv`), { force: true });
  await race({
    name,
    target,
    inputs: [input],
    millrace: command,
    peers,
    prepare: (turn) => prepare(turn === "millrace" ? "command" : turn),
    agree: sameRows,
    fingerprint: hashOf,
  });
  if (["stations", "few groups", "many groups", "small"].includes(name)) {
    await race({
      name: `${name}, library`,
      millrace: library,
      peers: { command },
      prepare: (turn) => prepare(turn === "millrace" ? "library" : turn),
      agree: sameRows,
      fingerprint: hashOf,
    });
  }
}

if (isWanted("memory")) {
  console.log(`memory, stations: ${peakMiB(CLI, "1brc", generated("stations", scaled(1e8), "txt"))} MiB`);
  const distinct = ["agg", generated("groups", scaled(2e7), "csv"), "--by", SIX_KEYS.join(), "--memory", "256M"];
  console.log(`memory, twenty million keys in --memory 256M: ${peakMiB(CLI, ...distinct)} MiB`);
}
