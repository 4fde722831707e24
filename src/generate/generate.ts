import { parseCount } from "../common/units.js";
import { untilAborted } from "../common/until-aborted.js";
import { type Output, writeOutput } from "../output/sink.js";
import { ownTask } from "../pool/own-task.js";
import { splitRange } from "../pool/split.js";
import { checkChoice } from "../records/options.js";
import { type ResourceOptions, Workspace } from "../records/workspace.js";
import { generateRows, type Recipe } from "./tasks.js";
import { WORKLOADS, type WorkloadName } from "./workloads.js";

/** Each part has its own stream of random numbers, so this is part of what a seed means. */
const PART_ROWS = 2 ** 16;

export interface GenerateOptions
  extends Pick<ResourceOptions, "threads" | "executor" | "useCallingThread" | "signal" | "onProgress"> {
  rows: number;
  /** The same seed gives the same bytes. Defaults to 1. */
  seed?: number;
  output: Output;
}

/** Writes a made-up input. */
export async function generate(workload: WorkloadName, options: GenerateOptions): Promise<void> {
  checkChoice(workload ?? "", "generate", Object.keys(WORKLOADS));
  const rows = parseCount(options.rows, "--rows");
  const shared: Recipe = { workload, rows, seed: parseCount(options.seed ?? 1, "--seed") };
  const task = ownTask({ generateRows });
  await writeOutput(options.output, (write) =>
    Workspace.use(options, async (workspace) => {
      let [bytes, doneRows] = [0, 0];
      workspace.progress = () => ({
        stage: "writing",
        bytes,
        totalBytes: Math.round((bytes / doneRows) * rows) || undefined,
      });
      const onResult = (text: Uint8Array): Promise<void> => {
        bytes += text.length;
        doneRows = Math.min(doneRows + PART_ROWS, rows);
        return untilAborted(write(text), workspace.signal);
      };
      await write(WORKLOADS[workload].header);
      const parts = splitRange(rows, { size: PART_ROWS })(1);
      await workspace.execute(
        { task, shared, parts, ordered: true, onResult },
        workspace.threadsFor(rows * WORKLOADS[workload].rowBytes) === 0,
      );
    }),
  );
}
