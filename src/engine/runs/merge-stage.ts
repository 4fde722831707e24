import { Change } from "../../common/change.js";
import { untilAborted } from "../../common/until-aborted.js";
import { Assembler } from "../../kernel/program.js";
import { createBufferPool, deliverBuffer, NO_BUFFERS } from "../buffer-pool.js";
import type { Outcome, Stage } from "../pipeline/stage.js";
import { pipelineTask } from "../pipeline/task.js";
import type { Workspace } from "../workspace.js";
import { hasLongEntries, mergeLongEntries } from "./merge-long-entries.js";
import { cutIntoParts, type MergePart, totalBytes } from "./merge-parts.js";
import { reduceRuns, runsAtOnce } from "./reduce-runs.js";
import { type Rows, type Run, type RunSpace, spillRuns, threadBudget } from "./run.js";

const LARGEST_PART_BYTES = 4 * 2 ** 20;
/** A part reads a little of every run outside its range, so it should be well above that. */
const PART_BYTES_PER_RUN = 64 * 2 ** 10;
const SLOT_BYTES = 8 * 2 ** 20;
/** Merging an entry takes about as long as reading twice its bytes of input. */
const COST_PER_BYTE = 2;

const NO_ROWS: Rows = { offset: 0, limit: Infinity, add: async () => {} };

/** Runs a pipeline on the merged entries of runs, a range of keys at a time. It gives rows, or else new runs. */
export async function mergeRuns(
  workspace: Workspace,
  given: Run[],
  stage: Omit<Stage, "buffers" | "budgetBytes">,
  wanted: Rows = NO_ROWS,
): Promise<{ runs: Run[]; rowCount: number }> {
  const { offset, limit, add } = wanted;
  const rowCountOf = (counted: number): number => Math.min(Math.max(counted - offset, 0), limit);
  const allBytes = totalBytes(given);
  const threads = workspace.threadsFor(allBytes * COST_PER_BYTE);
  const budgetBytes = threadBudget(workspace, threads);
  if (stage.source.kind === "runs" && workspace.executor.inProcess && hasLongEntries(given, budgetBytes))
    return { runs: [], rowCount: rowCountOf(await mergeLongEntries(workspace, given, stage, wanted)) };
  const runs = await reduceOnThreads(workspace, given, stage.space, runsAtOnce(given, budgetBytes), threads === 0);
  const evenBytes = Math.min(LARGEST_PART_BYTES, budgetBytes / 16, allBytes / Math.max(threads * 4, 1));
  const partBytes = Math.max(evenBytes, runs.length * Math.min(PART_BYTES_PER_RUN, budgetBytes / 64));
  const buffers = workspace.executor.inProcess
    ? createBufferPool(threads + 2, Math.min(SLOT_BYTES, allBytes))
    : NO_BUFFERS;
  const made: Run[] = [];
  const done = new Change();
  let [counted, startedCount, doneCount] = [0, 0, 0];

  async function* parts(): AsyncGenerator<MergePart> {
    for (const part of cutIntoParts(runs, partBytes)) {
      // Before an offset or a limit, a part must know how many rows came before it.
      while (startedCount - doneCount >= (limit < Infinity || counted < offset ? 1 : threads + 2)) await done.next();
      if (counted >= offset + limit) return;
      startedCount++;
      yield { ...part, offset: Math.max(offset - counted, 0), end: offset + limit - counted };
    }
  }

  const onResult = async ({ runs, rows, rowCount }: Outcome): Promise<void> => {
    if (rows) await untilAborted(deliverBuffer(buffers, rows, add), workspace.signal);
    for (const run of runs) made.push(run);
    counted += rowCount;
    doneCount++;
    done.notify();
  };
  workspace.progress = () => ({
    stage: "merging",
    bytes: Math.min(doneCount * partBytes, allBytes),
    totalBytes: allBytes,
  });
  const job = {
    task: pipelineTask(),
    shared: { ...stage, buffers, budgetBytes },
    parts: parts(),
    ordered: true,
    onResult,
  };
  // A part of groups does not pause, so the calling thread would keep the others waiting for theirs.
  await (threads > 0 && stage.source.kind === "runs"
    ? workspace.executeTogether(job)
    : workspace.execute(job, threads === 0));
  workspace.progress = undefined;
  return { runs: made, rowCount: rowCountOf(counted) };
}

function reduceOnThreads(
  workspace: Workspace,
  runs: Run[],
  space: RunSpace,
  mostRuns: number,
  onCaller: boolean,
): Promise<Run[]> {
  const inReach = (some: Run[]): Run[] =>
    onCaller || workspace.executor.inProcess ? some : spillRuns(some, space.folder);
  const program = new Assembler().toProgram();
  const shared: Stage = {
    program,
    source: { kind: "runs" },
    sink: { kind: "longer run" },
    space,
    buffers: NO_BUFFERS,
    budgetBytes: 0,
  };
  return reduceRuns(inReach(runs), mostRuns, async (parts) => {
    const merged: Run[] = [];
    const onResult = (outcome: Outcome): void => void merged.push(...outcome.runs);
    const job = { task: pipelineTask(), shared, parts, ordered: true, onResult };
    await (onCaller ? workspace.execute(job, true) : workspace.executeTogether(job));
    return inReach(merged);
  });
}
