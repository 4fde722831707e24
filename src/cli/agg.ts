import type { Command } from "commander";
import { writeAggregate } from "../api/aggregate.js";
import { withFiles, withTerminal } from "./file-command.js";
import {
  addClusterOptions,
  addExamples,
  addInputOptions,
  addOutputOptions,
  addResourceOptions,
  addResultOptions,
  addWhereOption,
  appendItems,
  collect,
  FILES_HELP,
} from "./shared-options.js";

export function addAggCommand(program: Command): void {
  const command = program
    .command("agg")
    .description("group records, and give statistics for each group")
    .argument("[files...]", FILES_HELP)
    .option("--by <keys>", "columns or expressions, such as 'lower(city)' or 'bucket(time, 5m)'", appendItems)
    .option(
      "--select <statistics>",
      "count, sum, min, max, mean, stddev, median, p99, distinct, first and more, as in 'sum(price * qty) as total' (default: count())",
      appendItems,
    );
  addWhereOption(command)
    .option("--having <condition>", "keep only these rows of the result, as in 'total > 1000'", collect)
    .option("--order-by <columns>", "result columns, each with an optional :desc (default: the keys)", appendItems);
  addResultOptions(command)
    .option("--exact-keys", "tell keys apart by outer spaces and Unicode composition")
    .option("--chart", "draw the first statistic as bars beside the table")
    .action(async (files: string[], flags) => {
      await withFiles(files, (inputs) => withTerminal(flags, (options) => writeAggregate(inputs, options)));
    });
  addResourceOptions(addOutputOptions(addInputOptions(command), "a table on a terminal, by -o's extension, else csv"));
  addClusterOptions(command);
  addExamples(command, [
    "agg sales-*.csv.gz --by region,sku --select 'count(), sum(amount) as total' --order-by total:desc --limit 20",
    "agg app.jsonl --where 'res.status >= 500' --by 'bucket(time, 5m), route' --select 'count(), p99(ms)'",
    "agg access.log --by 9 --chart",
  ]);
}
