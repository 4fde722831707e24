// Merges runs whose entries are too long for every thread to hold a few. One kernel on the calling thread does all
// passes, and its rows go out from where they lie, since each copy of one would cost as much as a record.
import { untilAborted } from "../../common/until-aborted.js";
import { Emitted, List } from "../../kernel/abi.js";
import { NO_BUFFERS } from "../buffer-pool.js";
import { LoadedPipeline } from "../pipeline/loaded-pipeline.js";
import type { Stage } from "../pipeline/stage.js";
import type { Workspace } from "../workspace.js";
import { withRuns } from "./kernel-runs.js";
import { cutIntoParts, type MergePart, rangeBytes, totalBytes, wholeRuns } from "./merge-parts.js";
import { longestEntryBytes, reduceRuns, runsAtOnce } from "./reduce-runs.js";
import { type Rows, type Run, threadBudget } from "./run.js";

const LONG_ENTRY_BYTES = 256 * 2 ** 10;
/** A thread holds a part's entries in its cursors, and its rows in the kernel and on their way out. */
const COPIES_OF_PART = 8;

/** Whether long entries keep the runs from being cut into parts that fit a thread's budget. */
export function hasLongEntries(runs: Run[], budgetBytes: number): boolean {
  if (longestEntryBytes(runs) < LONG_ENTRY_BYTES) return false;
  const mostBytes = budgetBytes / COPIES_OF_PART;
  for (const part of cutIntoParts(runs, mostBytes / 4)) if (rangeBytes(part) > mostBytes) return true;
  return false;
}

/** It must be the job's last stage. Resolves to the number of rows, with those before the offset. */
export async function mergeLongEntries(
  workspace: Workspace,
  given: Run[],
  stage: Omit<Stage, "buffers" | "budgetBytes">,
  { offset, limit, add }: Rows,
): Promise<number> {
  await workspace.dismissWorkers();
  const budgetBytes = threadBudget(workspace, 1);
  // A cursor that grew would leave its smaller buffers behind.
  const pipeline = new LoadedPipeline({ ...stage, buffers: NO_BUFFERS, budgetBytes }, longestEntryBytes(given));
  const { kernel } = pipeline;
  const { call } = kernel;
  const allBytes = totalBytes(given);
  let writtenBytes = 0;
  workspace.progress = () => ({ stage: "merging", bytes: Math.min(writtenBytes, allBytes), totalBytes: allBytes });

  async function lengthen(parts: MergePart[]): Promise<Run[]> {
    for (const part of parts) {
      await withRuns(kernel, part, async () => {
        call.beginMergedRun(rangeBytes(part));
        while (call.continueMergedRun()) await workspace.checkSignal();
      });
    }
    return pipeline.endPass();
  }

  try {
    const runs = await reduceRuns(given, runsAtOnce(given, budgetBytes), lengthen);
    call.setQuota(offset, offset + limit);
    await withRuns(kernel, wholeRuns(runs), async () => {
      for (let state = Emitted.Full; state !== Emitted.Done; await workspace.checkSignal()) {
        state = call.emit(false);
        const rows = kernel.take(List.Rows);
        writtenBytes += rows.length;
        await untilAborted(add(rows), workspace.signal);
      }
    });
    return call.countedRows();
  } finally {
    pipeline.close();
    workspace.progress = undefined;
  }
}
