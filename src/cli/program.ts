import { readFileSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { invalidOption, MillraceError } from "../common/errors.js";
import { ExpressionError } from "../query/ast.js";
import { addAggCommand } from "./agg.js";
import { addDescribeCommand } from "./describe.js";
import { addMergeCommand } from "./merge.js";
import { addOneBrcCommand } from "./one-brc.js";
import { endSoon, report, signalExitCode, standardOutput } from "./process.js";
import { addRowsCommand } from "./rows.js";
import { addSortCommand } from "./sort.js";

type Commands = Map<string, (program: Command) => void>;

export const FILE_COMMANDS: Commands = new Map([
  ["rows", addRowsCommand],
  ["agg", addAggCommand],
  ["sort", addSortCommand],
  ["merge", addMergeCommand],
  ["describe", addDescribeCommand],
  ["1brc", addOneBrcCommand],
]);
const USAGE_CODES = ["INVALID_OPTION", "UNKNOWN_COLUMN"];

async function exitCodeFor(error: unknown, program: Command): Promise<number> {
  if (error instanceof CommanderError) {
    if (error.exitCode === 0) return 0;
    if (error.code === "commander.help") return 2;
    const { explainUsageError } = await import("./usage-error.js");
    return exitCodeFor(invalidOption(explainUsageError(error, program)), program);
  }
  if (!(error instanceof MillraceError)) throw error;
  const interrupted = signalExitCode();
  if (error.code === "ABORTED" && interrupted !== undefined) {
    endSoon();
    return interrupted;
  }
  if (error instanceof ExpressionError) report(error.summary, error.excerpt);
  else report(error.message);
  return USAGE_CODES.includes(error.code) ? 2 : 1;
}

export function runProgram(commands: Commands): void {
  const program = new Command("millrace")
    .description("Filter, group, sort and merge huge record files on every core.")
    .configureOutput({ writeOut: (text) => standardOutput().write(text), outputError: () => {} })
    .exitOverride();
  // Setting up only the one that is named saves a small job a tenth of its time.
  const named = commands.get(process.argv[2]);
  for (const addCommand of named ? [named] : commands.values()) addCommand(program);
  if (!named) program.version(JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8")).version);

  program.parseAsync().catch(async (error: unknown) => {
    process.exitCode = await exitCodeFor(error, program);
  });
}
