import type { Command } from "commander";
import { addExamples, collect } from "./shared-options.js";
import type { WorkerFlags } from "./worker-run.js";

export function addWorkerCommand(program: Command): void {
  const command = program
    .command("worker")
    .description("run the parts of a cluster's jobs, until SIGTERM")
    .requiredOption("--cluster <url>", "the cluster's Redis or Valkey, as in redis://localhost")
    .option("--folder <folder>", "read and write only below this; repeatable (default: the working folder)", collect)
    .option("--task <module>", "let callers run this task module; repeatable", collect)
    .option("--threads <count>", "how many parts run at once (default: the cores)")
    .option("--memory <size>", "spill to temporary files past this (default: a quarter of memory)")
    .option("--lease <duration>", "if this worker is silent for so long, others redo its parts (default: 10s)")
    .option("--quiet", "print only problems")
    .action(async (flags: WorkerFlags) => {
      const { runWorker } = await import("./worker-run.js");
      await runWorker(flags);
    });
  addExamples(command, [
    "worker --cluster redis://queue.internal --folder /mnt/data",
    "agg /mnt/data/sales.csv --by region --cluster redis://queue.internal",
  ]);
}
