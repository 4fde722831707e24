import { Command, CommanderError } from "commander";
import { MillraceError } from "../common/errors.js";
import { addAggCommand } from "./agg.js";
import { addDescribeCommand } from "./describe.js";
import { addGenerateCommand } from "./generate.js";
import { addIngestCommand } from "./ingest.js";
import { addMergeCommand } from "./merge.js";
import { addOneBrcCommand } from "./one-brc.js";
import { exitQuietlyOnClosedPipe, report, signalExitCode } from "./process.js";
import { addSortCommand } from "./sort.js";
import { addStoreCommand } from "./store.js";
import { addWorkerCommand } from "./worker.js";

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
  .exitOverride();
addAggCommand(program);
addSortCommand(program);
addMergeCommand(program);
addDescribeCommand(program);
addOneBrcCommand(program);
addGenerateCommand(program);
addStoreCommand(program);
addIngestCommand(program);
addWorkerCommand(program);

exitQuietlyOnClosedPipe();
program.parseAsync().catch((error: unknown) => {
  process.exitCode = exitCodeFor(error);
});
