import type { Command } from "commander";
import {
  addClusterOptions,
  addExamples,
  addInputOptions,
  addOutputOptions,
  addResourceOptions,
} from "./shared-options.js";

/** An option that is given twice adds to its list. */
const joined = (value: string, earlier: string | undefined): string => (earlier ? `${earlier},${value}` : value);
const allOf = (value: string, earlier: string | undefined): string => (earlier ? `(${earlier}) and (${value})` : value);

export function addAggCommand(program: Command): void {
  const command = program
    .command("agg")
    .description("group records, and give statistics for each group")
    .argument("[files...]", "CSV, TSV, JSON Lines or plain lines, gzipped or not (default: standard input)")
    .option("--by <keys>", "columns, by name or number, or bucket(time, 5m) or bucket(price, 10)", joined)
    .option(
      "--select <statistics>",
      "count, sum, min, max, mean, stddev, variance, median, p99, distinct, first or last, as in 'sum(amount) as total' (default: count())",
      joined,
    )
    .option(
      "--where <condition>",
      "keep only these records, as in \"status >= 500 and path starts with '/api'\"",
      allOf,
    )
    .option("--order-by <columns>", "result columns, each with an optional :desc (default: the keys)", joined)
    .option("--limit <rows>", "give only the first rows")
    .option("--exact-keys", "tell keys apart by outer spaces and Unicode composition")
    .option("--chart", "draw the first statistic as bars beside the table")
    .action(async (files: string[], flags) => {
      const { withFiles, withTerminal } = await import("./file-command.js");
      const { writeAggregate } = await import("../aggregate/aggregate.js");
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
