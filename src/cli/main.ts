import { Command, CommanderError } from "commander";
import { MillraceError } from "../common/errors.js";
import { addAggCommand } from "./agg.js";
import { addDescribeCommand } from "./describe.js";
import { addGenerateCommand } from "./generate.js";
import { addIngestCommand } from "./ingest.js";
import { addMergeCommand } from "./merge.js";
import { addOneBrcCommand } from "./one-brc.js";
import { report, signalExitCode, standardOutput } from "./process.js";
import { addSortCommand } from "./sort.js";
import { addStoreCommand } from "./store.js";
import { addWorkerCommand } from "./worker.js";

const COMMANDS = new Map([
  ["agg", addAggCommand],
  ["sort", addSortCommand],
  ["merge", addMergeCommand],
  ["describe", addDescribeCommand],
  ["1brc", addOneBrcCommand],
  ["generate", addGenerateCommand],
  ["store", addStoreCommand],
  ["ingest", addIngestCommand],
  ["worker", addWorkerCommand],
]);
const USAGE_CODES = ["INVALID_OPTION", "UNKNOWN_COLUMN"];

function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (!(error instanceof MillraceError)) throw error;
  const interrupted = signalExitCode();
  if (error.code === "ABORTED" && interrupted !== undefined) return interrupted;
  report(error.message);
  return USAGE_CODES.includes(error.code) ? 2 : 1;
}

const program = new Command("millrace")
  .description("Group, sort and merge huge record files on every core.")
  .configureOutput({ writeOut: (text) => standardOutput().write(text) })
  .exitOverride();
// Setting up only the one that is named saves a small job a tenth of its time.
const named = COMMANDS.get(process.argv[2]);
for (const addCommand of named ? [named] : COMMANDS.values()) addCommand(program);

program.parseAsync().catch((error: unknown) => {
  process.exitCode = exitCodeFor(error);
});
