import type { Command } from "commander";
import { writeRows } from "../api/rows.js";
import { withFiles, withTerminal } from "./file-command.js";
import {
  addExamples,
  addInputOptions,
  addOutputOptions,
  addRecordOptions,
  addResourceOptions,
  FILES_HELP,
} from "./shared-options.js";

export function addRowsCommand(program: Command): void {
  const command = program
    .command("rows")
    .description("filter records, compute columns from them, or convert them, in input order")
    .argument("[files...]", FILES_HELP)
    .action(async (files: string[], flags) => {
      await withFiles(files, (inputs) => withTerminal(flags, (options) => writeRows(inputs, options)));
    });
  addInputOptions(addRecordOptions(command));
  addResourceOptions(addOutputOptions(command, "a table on a terminal, by -o's extension, else the input's"));
  addExamples(command, [
    `rows orders.csv --where "qty > 1 and note ilike '%gift%'" --select 'id, price * qty as total' --limit 20`,
    "rows users.csv --select '* exclude (password) replace (lower(email) as email)' -o clean.csv",
    "rows big.csv --infer-types -o big.jsonl.gz",
  ]);
}
