import { rm } from "node:fs/promises";
import { untilAborted } from "../common/until-aborted.js";
import { type OwnTask, ownTask } from "../pool/own-task.js";
import type { Workspace } from "../records/workspace.js";
import { cutIntoParts, type MergePart, totalBytes, wholeRuns } from "./merge-parts.js";
import { CURSOR_BYTES } from "./part-merger.js";
import { type Run, type RunSpace, spillRuns, threadBudget } from "./run.js";
import { mergeIntoRun } from "./tasks.js";

const LARGEST_PART_BYTES = 4 * 2 ** 20;
/** A part reads a little of every run outside its range, so it should be well above that. */
const PART_BYTES_PER_RUN = 64 * 2 ** 10;
/** How many runs are merged at once. The buffers of the fewest take less memory than further passes would. */
const FEWEST_RUNS = 16;
const MOST_RUNS = 512;
const LEAST_BUFFERS_BYTES = 4 * 2 ** 20;
/** Merging an entry takes about as long as reading twice its bytes of input. */
const COST_PER_BYTE = 2;

export interface LimitedPart extends MergePart {
  /** The most rows to give. */
  limit: number;
}

export interface MergeStage<Result> {
  workspace: Workspace;
  space: RunSpace;
  runs: Run[];
  /** It is given a LimitedPart, and returns how many rows that gave. */
  task: OwnTask;
  /** Whether the task is `Pausable`. */
  isPausable?: boolean;
  shared: unknown;
  /** The most rows of all parts together. */
  limit: number;
  /** Called in key order; the stage runs only a little ahead of it. */
  onResult(result: Result): void | Promise<void>;
}

/** Merges runs on the workspace's threads, a range of keys at a time. Returns the number of rows. */
export async function mergeRuns<Result extends { rowCount: number }>(stage: MergeStage<Result>): Promise<number> {
  const { workspace, task, shared, limit } = stage;
  const allBytes = totalBytes(stage.runs);
  const threads = workspace.threadsFor(allBytes * COST_PER_BYTE);
  const budget = threadBudget(workspace, threads);
  const runs = await reduceRuns(stage, runsAtOnce(stage.runs, budget), threads === 0);
  const evenBytes = Math.min(LARGEST_PART_BYTES, budget / 16, allBytes / Math.max(threads * 4, 1));
  const partBytes = Math.max(evenBytes, runs.length * Math.min(PART_BYTES_PER_RUN, budget / 64));

  // With a limit, a part must know how many rows came before it.
  const mostAhead = limit === Infinity ? threads + 2 : 1;
  let [rowCount, startedCount, doneCount] = [0, 0, 0];
  let onDone = (): void => {};
  async function* parts(): AsyncGenerator<LimitedPart> {
    for (const part of cutIntoParts(runs, partBytes)) {
      while (startedCount - doneCount >= mostAhead) await new Promise<void>((resolve) => (onDone = resolve));
      if (rowCount >= limit) return;
      startedCount++;
      yield { ...part, limit: limit - rowCount };
    }
  }
  const onResult = async (result: Result): Promise<void> => {
    await untilAborted(stage.onResult(result), workspace.signal);
    rowCount += result.rowCount;
    doneCount++;
    onDone();
  };
  workspace.progress = () => ({
    stage: "merging",
    bytes: Math.min(doneCount * partBytes, allBytes),
    totalBytes: allBytes,
  });
  const job = { task, shared, parts: parts(), ordered: true, onResult };
  await (threads > 0 && stage.isPausable ? workspace.executeTogether(job) : workspace.execute(job, threads === 0));
  workspace.progress = undefined;
  return rowCount;
}

/** Each run needs a buffer, and that must hold its longest entry. */
function runsAtOnce(runs: Run[], budgetBytes: number): number {
  const longestBytes = runs.reduce((most, run) => Math.max(most, run.longestBytes), 1);
  const usual = Math.min(Math.max(Math.floor(budgetBytes / 16 / CURSOR_BYTES), FEWEST_RUNS), MOST_RUNS);
  const affordable = Math.floor(Math.max(budgetBytes / 4, LEAST_BUFFERS_BYTES) / longestBytes);
  return Math.min(usual, Math.max(affordable, 2));
}

/** Merges runs into longer ones, in as many passes as it takes, until there is memory for a buffer for each. */
async function reduceRuns(
  { workspace, space, runs }: MergeStage<never>,
  mostRuns: number,
  onCaller: boolean,
): Promise<Run[]> {
  const inReach = (some: Run[]): Run[] =>
    onCaller || workspace.executor.inProcess ? some : spillRuns(some, space.folder);
  runs = inReach(runs);
  while (runs.length > mostRuns) {
    const groupSize = Math.min(Math.ceil(runs.length / mostRuns), mostRuns);
    const parts: MergePart[] = [];
    for (let first = 0; first < runs.length; first += groupSize)
      parts.push(wholeRuns(runs.slice(first, first + groupSize)));
    const merged: Run[] = [];
    const onResult = (longer: Run[]): void => void merged.push(...longer);
    const job = { task: ownTask({ mergeIntoRun }), shared: space, parts, ordered: true, onResult };
    await (onCaller ? workspace.execute(job, true) : workspace.executeTogether(job));
    const paths = new Set(runs.flatMap(({ store }) => (store instanceof Uint8Array ? [] : [store.path])));
    for (const path of paths) await rm(path, { force: true });
    runs = inReach(merged);
  }
  return runs;
}
