// Races a command against DuckDB as whole processes, start-up included, each writing its result to a file.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { type Contender, isWanted, race, type Targets } from "../harness.js";
import { sameObjects, sameRows } from "./compare.js";
import { CLI, compiled, DATA, hashOf, node } from "./support.js";
import { patternOf, type Table } from "./tables.js";

export interface Job extends Targets {
  name: string;
  table: Table;
  /** The command and its options, without the input and the output. */
  args: string[];
  /** INPUT stands for the table. */
  sql: string;
  /** Defaults to CSV. */
  format?: "csv" | "jsonl";
}

const DUCKDB = compiled("duckdb");

export async function raceDuckDB(jobs: Job[]): Promise<void> {
  for (const job of jobs) if (isWanted(job.name)) await raceJob(job);
}

async function raceJob({ name, target, aim, table, args, sql, format = "csv" }: Job): Promise<void> {
  const inputs = table.files();
  const pattern = patternOf(inputs);
  const readers = Object.entries(table.readers(pattern));
  const outputOf = (turn: string): string => join(DATA, `result-${turn.replace(/\W/g, "-")}.${format}`);
  const removeOutput = (turn: string): void => rmSync(outputOf(turn), { force: true });
  const contender =
    (turn: string, ...nodeArgs: string[]): Contender =>
    () => {
      node(...nodeArgs, outputOf(turn));
      return outputOf(turn);
    };
  const peers = readers.map(([turn, reader]) => [turn, contender(turn, DUCKDB, sql.split("INPUT").join(reader))]);
  await race({
    name,
    target,
    aim,
    inputs,
    millrace: contender("millrace", CLI, args[0], pattern, ...args.slice(1), "-o"),
    peers: Object.fromEntries(peers),
    prepare: removeOutput,
    agree: format === "csv" ? sameRows : sameObjects,
    fingerprint: hashOf,
  });
  // Results that disagree stay, to be looked at.
  for (const turn of ["millrace", ...readers.map(([turn]) => turn)]) removeOutput(turn);
}
