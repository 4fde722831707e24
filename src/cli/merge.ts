import type { Command } from "commander";
import { mergeFiles } from "../api/merge.js";
import { withFiles, withTerminal } from "./file-command.js";
import { addExamples } from "./shared-options.js";
import { addFileOptions, addOrderOptions } from "./sort.js";

export function addMergeCommand(program: Command): void {
  const command = addOrderOptions(program.command("merge").description("merge sorted files, or logs by their times"))
    .option("--by-time", "order lines by the time found in each; lines with none stay with the record above")
    .option("--label", "mark each record with its file")
    .option("--since <time>", "from this time on, such as 2026-03-01T12:00Z, or 2h for two hours ago")
    .option("--until <time>", "only before this time")
    .option("--window <duration>", "how late a record may come in its file, such as 5s")
    .action(async (files: string[], flags) => {
      await withFiles(files, (inputs) => withTerminal(flags, (options) => mergeFiles(inputs, options))).catch(
        (error) => {
          if (error.code === "NOT_SORTED" && !flags.by && !flags.byTime) error.message += "; for logs, give --by-time";
          throw error;
        },
      );
    });
  addFileOptions(command);
  addExamples(command, [
    "merge shard-*.csv --by id --unique",
    "merge api.log worker-*.log.gz --by-time --label",
    "merge *.log --by-time --window 5s --since 2026-03-01T12:00Z --until 2026-03-01T13:00Z",
  ]);
}
