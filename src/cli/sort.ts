import type { Command } from "commander";
import { sortFiles } from "../api/sort.js";
import { withFiles, withTerminal } from "./file-command.js";
import {
  addExamples,
  addInputOptions,
  addOutputOptions,
  addRecordOptions,
  addResourceOptions,
  appendItems,
  FILES_HELP,
} from "./shared-options.js";

export function addSortCommand(program: Command): void {
  const command = addOrderOptions(program.command("sort").description("sort records by one or more keys"))
    .option("--check", "only verify that each file is in order")
    .action(async (files: string[], flags) => {
      await withFiles(files, (inputs) =>
        withTerminal(flags, (options) =>
          sortFiles(inputs, flags.check ? { ...options, output: flags.output } : options),
        ),
      );
    });
  addFileOptions(command);
  addExamples(command, [
    "sort big.csv --by country,amount:num:desc --memory 512M -o sorted.csv",
    "sort app.jsonl --by ms:desc --limit 10",
    "sort users.csv --by email --keep last",
  ]);
}

/** What `sort` and `merge` both take. */
export function addOrderOptions(command: Command): Command {
  command
    .argument("[files...]", FILES_HELP)
    .option(
      "--by <keys>",
      "columns or expressions, each with an optional :num, :text or :time, and :desc (default: the whole line)",
      appendItems,
    )
    .option("-r, --reverse", "turn every key's direction round")
    .option("-u, --unique", "give one record for each key")
    .option("--keep <which>", "the first (the default) or last record of each key; implies --unique");
  return addRecordOptions(command);
}

export function addFileOptions(command: Command): Command {
  return addResourceOptions(addOutputOptions(addInputOptions(command), "by -o's extension, else the input's"));
}
