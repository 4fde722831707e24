import type { Command } from "commander";
import type { GenerateOptions } from "../generate/generate.js";
import type { WorkloadName } from "../generate/workloads.js";
import { addExamples } from "./shared-options.js";

export function addGenerateCommand(program: Command): void {
  const command = program
    .command("generate")
    .description("write a made-up input, the same for the same seed")
    .argument(
      "<workload>",
      "stations, stations-10k, groups, orders, requests, logs, trips, events, access, sales or readings",
    )
    .option("--rows <count>", "such as 1000 or 1e9", "1000")
    .option("--seed <number>", "(default: 1)")
    .option("-o, --output <file>", "write here, whole or not at all")
    .option("--format <format>", "table, csv, tsv, jsonl or excel (default: by -o's extension, else the workload's)")
    .option("--threads <count>", "(default: the cores)")
    .option("--quiet", "show no progress")
    .action(async (workload: WorkloadName, flags: Omit<GenerateOptions, "output">) => {
      const [{ generate }, { withTerminal }] = await Promise.all([
        import("../generate/generate.js"),
        import("./file-command.js"),
      ]);
      await withTerminal(flags, (options) => generate(workload, options));
    });
  addExamples(command, [
    "generate stations --rows 1e9 -o measurements.txt",
    "generate requests --rows 1e6 --seed 7 -o app.jsonl.gz",
  ]);
}
