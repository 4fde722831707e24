// The commands and options that no target covers, on tiny and on large inputs, as whole processes.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { CLI, compiled, DATA, generated, hashOf, logs, prepared, shell } from "../files/support.js";
import { isWanted, race, scaled } from "../harness.js";

/** Shell scripts, which find their inputs in "$@" and write to $out. */
interface Case {
  name: string;
  inputs(rows: number): string[];
  ours: string;
  peers: Record<string, string>;
  /** Run once for each side before its turns, and after each turn off the clock, to put its result in $out. */
  before?: Record<string, string>;
  after?: Record<string, string>;
  digest?(path: string): unknown;
}

const SIZES = { tiny: 1000, large: scaled(2e6) };
const [DUCKDB, LEVEL, LIBRARY] = ["duckdb", "level", "library"].map(compiled);
const [OUT, STORE] = [join(DATA, "command.out"), join(DATA, "command-store")];
const PRELUDE = `out=${OUT} store=${STORE}; node() { "${process.execPath}" "$@"; }; millrace() { node ${CLI} "$@"; };`;
const SORT = "sort -s -S 2G";

const orders = (rows: number): string[] => [generated("orders", rows, "csv")];
const requests = (rows: number): string[] => [generated("requests", rows, "jsonl")];
const log = (rows: number): string[] => [generated("logs", rows, "log")];
const shuffledLog = (rows: number): string[] => [
  prepared(`shuffled-${rows}.log`, (path) => shell('shuf --random-source="$1" "$1" >"$2"', ...log(rows), path)),
];
const compressedLogs = (rows: number): string[] =>
  logs(rows, 4).map((path, place) =>
    prepared(`log-${rows}-${place}.log.gz`, (target) => shell('gzip -1 <"$1" >"$2"', path, target)),
  );
const duckdb = (sql: string): Record<string, string> => ({ DuckDB: `node ${DUCKDB} "${sql}" $out` });
const rowsOf = (path: string): string[][] => parse(readFileSync(path), { from: 2 });
const library = (name: string, options: string): string =>
  `node ${LIBRARY} ${name} '{${options},"output":"${OUT}"}' "$@"`;

const READ_BACK = { millrace: "millrace store read $store >$out", "classic-level": `node ${LEVEL} $store >$out` };
const STORE_LINES = { millrace: 'millrace store append $store log "$1"', "classic-level": `node ${LEVEL} $store "$1"` };

const CASES: Case[] = [
  {
    name: "describe",
    inputs: orders,
    ours: 'millrace describe "$1" --format csv -o $out 2>/dev/null',
    peers: duckdb("SELECT min(COLUMNS(*)), max(COLUMNS(*)), count(COLUMNS(*)) FROM read_csv('$1')"),
    digest(path) {
      const rows = rowsOf(path);
      const extremes = rows.length === 1 ? rows[0].slice(0, 14) : [3, 4].flatMap((at) => rows.map((row) => row[at]));
      return extremes.map((cell) => Number(cell) || cell);
    },
  },
  {
    name: "sort, quoted CSV by two keys",
    inputs: orders,
    ours: 'millrace sort "$1" --by customer,amount:num:desc -o $out',
    peers: duckdb("SELECT * FROM read_csv('$1') ORDER BY customer, amount DESC, id"),
    digest: (path) => readFileSync(path, "latin1").match(/^\d+,/gm)?.join(""),
  },
  {
    name: "sort, top 10",
    inputs: orders,
    ours: 'millrace sort "$1" --by amount:num:desc --limit 10 -o $out',
    peers: duckdb("SELECT * FROM read_csv('$1') ORDER BY amount DESC, id LIMIT 10"),
    digest: (path) => rowsOf(path).map(([id]) => id),
  },
  {
    name: "sort, JSON Lines by a number",
    inputs: requests,
    ours: 'millrace sort "$1" --by ms -o $out',
    peers: { "GNU sort": `${SORT} -t: -k10n "$1" -o $out` },
  },
  {
    name: "sort, whole lines",
    inputs: shuffledLog,
    ours: 'millrace sort "$1" -o $out',
    peers: { "GNU sort": `${SORT} "$1" -o $out` },
  },
  {
    name: "sortFiles, whole lines",
    inputs: shuffledLog,
    ours: library("sortFiles", '"reverse":true'),
    peers: { "GNU sort": `${SORT} -r "$1" -o $out` },
  },
  {
    name: "sort, unique",
    inputs: shuffledLog,
    ours: 'millrace sort "$1" --by 5 --unique -o $out',
    peers: { "GNU sort": `${SORT} -u -k5,5 "$1" -o $out` },
  },
  {
    name: "sort, check",
    inputs: log,
    ours: 'millrace sort "$1" --check && echo sorted >$out',
    peers: { "GNU sort": 'sort -c "$1" && echo sorted >$out' },
  },
  {
    name: "mergeFiles, by time",
    inputs: (rows) => logs(rows, 4),
    ours: library("mergeFiles", '"byTime":true'),
    peers: { "GNU sort": 'sort -m "$@" -o $out' },
  },
  {
    name: "merge, gzip",
    inputs: compressedLogs,
    ours: 'millrace merge "$@" --by-time -o $out',
    peers: { "GNU sort": "bash -c 'sort -m <(zcat $1) <(zcat $2) <(zcat $3) <(zcat $4)' - \"$@\" >$out" },
  },
  {
    name: "store append",
    inputs: log,
    ours: `${STORE_LINES.millrace} 2>/dev/null`,
    peers: { "classic-level": STORE_LINES["classic-level"] },
    after: READ_BACK,
  },
  {
    name: "store read",
    inputs: log,
    ours: READ_BACK.millrace,
    peers: { "classic-level": READ_BACK["classic-level"] },
    before: STORE_LINES,
  },
  {
    name: "ingest, a file into a store",
    inputs: requests,
    ours: 'millrace ingest "$1" "store:$store?topic=requests" --quiet',
    peers: { "classic-level": STORE_LINES["classic-level"] },
    after: READ_BACK,
  },
];

function clear(): void {
  for (const path of [OUT, STORE]) rmSync(path, { force: true, recursive: true });
}

for (const { name: command, inputs, ours, peers, before, after, digest = hashOf } of CASES) {
  for (const [size, rows] of Object.entries(SIZES)) {
    const name = `${command}, ${size}`;
    if (!isWanted(name)) continue;
    const paths = inputs(rows);
    const run = (script = ":"): void => shell(`${PRELUDE} ${script}`, ...paths);
    const contender = (side: string, script: string) => (): string => {
      run(script);
      return side;
    };
    await race({
      name,
      millrace: contender("millrace", ours),
      peers: Object.fromEntries(Object.entries(peers).map(([side, script]) => [side, contender(side, script)])),
      prepare(side) {
        clear();
        run(before && `${before[side]} 2>/dev/null`);
      },
      digest(side: string) {
        run(after?.[side]);
        return digest(OUT);
      },
    });
  }
}
clear();
