import { parseCount } from "../common/units.js";
import { untilAborted } from "../common/until-aborted.js";
import { type ResourceOptions, Workspace } from "../engine/workspace.js";
import { chooseFormat, type OutputFormat } from "../formats/choose-format.js";
import { checkChoice } from "../formats/options.js";
import { textOutput } from "../formats/row-output.js";
import { type Output, writeOutput } from "../io/output/write-output.js";
import { ownTask } from "../pool/own-task.js";
import { splitRange } from "../pool/split.js";
import { generateRows, type Recipe } from "./tasks.js";
import { WORKLOADS, type Workload, type WorkloadName } from "./workloads.js";

/** Each part has its own stream of random numbers, so this is part of what a seed means. */
const PART_ROWS = 2 ** 16;

export interface GenerateOptions
  extends Pick<ResourceOptions, "threads" | "executor" | "useCallingThread" | "signal" | "onProgress"> {
  rows: number;
  /** The same seed gives the same bytes. Defaults to 1. */
  seed?: number;
  output: Output;
  /** By default, the format that the output's extension names, or else the workload's own. */
  format?: OutputFormat;
}

/** Writes a made-up input. */
export async function generate(workload: WorkloadName, options: GenerateOptions): Promise<void> {
  checkChoice(workload ?? "", "generate", Object.keys(WORKLOADS));
  const rows = parseCount(options.rows, "--rows");
  const seed = parseCount(options.seed ?? 1, "--seed");
  const { columns, delimiter, headerEnd, rowBytes, syntax }: Workload = WORKLOADS[workload];
  const format = chooseFormat(options, { syntax, delimiter });
  const task = ownTask({ generateRows });
  await writeOutput(
    options.output,
    (write) =>
      Workspace.use(options, async (workspace) => {
        const converted =
          format && textOutput(format, columns, write, { hasHeader: syntax === "jsonl" || !!headerEnd });
        const shared: Recipe = { workload, rows, seed, rowFormat: converted?.rowFormat };
        let [bytes, doneRows] = [0, 0];
        workspace.progress = () => ({
          stage: "writing",
          bytes,
          totalBytes: Math.round((bytes / doneRows) * rows) || undefined,
        });
        const onResult = (text: Uint8Array): Promise<void> => {
          bytes += text.length;
          doneRows = Math.min(doneRows + PART_ROWS, rows);
          return untilAborted(converted ? converted.add(text) : write(text), workspace.signal);
        };
        if (headerEnd && !converted) await write(columns.join(delimiter) + headerEnd);
        const parts = splitRange(rows, { size: PART_ROWS })(1);
        await workspace.execute(
          { task, shared, parts, ordered: true, onResult },
          workspace.threadsFor(rows * rowBytes) === 0,
        );
        await converted?.end();
      }),
    { signal: options.signal },
  );
}
