import type { Command } from "commander";
import { writeDescription } from "./describe-output.js";
import { withFiles, withTerminal } from "./file-command.js";
import {
  addClusterOptions,
  addExamples,
  addInputOptions,
  addOutputOptions,
  addResourceOptions,
  addWhereOption,
} from "./shared-options.js";

export function addDescribeCommand(program: Command): void {
  const command = program
    .command("describe")
    .description("tell a file's format, its row count, and what each column holds")
    .argument("[files...]", "(default: standard input)")
    .action(async (files: string[], flags) => {
      await withFiles(files, (inputs) => withTerminal(flags, (options) => writeDescription(inputs, options)));
    });
  addResourceOptions(
    addOutputOptions(addInputOptions(addWhereOption(command)), "a table, or with -o by its extension, else csv"),
  );
  addClusterOptions(command);
  addExamples(command, ["describe export.csv", "describe app.jsonl.gz --format jsonl"]);
}
