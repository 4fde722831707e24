import { writeRejects } from "../output/write-rejects.js";
import { ownTask } from "../pool/own-task.js";
import { type Planned, planReading } from "../records/plan.js";
import { readAll } from "../records/read/read-all.js";
import type { OpenJob } from "../records/read/with-inputs.js";
import type { RowFormat } from "../records/row-format.js";
import type { Workspace } from "../records/workspace.js";
import { totalBytes } from "../runs/merge-parts.js";
import { mergeRuns } from "../runs/merge-stage.js";
import type { Rows } from "../runs/rows.js";
import { createRunSpace, heldBytes, type Run, sendableBytes, threadBudget } from "../runs/run.js";
import { copyPayloads } from "../runs/tasks.js";
import type { Terms } from "./options.js";
import { columnRequestsOf, resolveQuery } from "./query.js";
import {
  type FinishedPart,
  type FinishSetup,
  finishGroups,
  type Grouped,
  type GroupRun,
  groupRange,
  groupRecords,
  rekeyRun,
  type StageSetup,
} from "./tasks.js";

export interface Summary {
  rowCount: number;
  /** The bad records that were left out. */
  skippedCount: number;
}

/** Where a result goes. */
export interface RowTaker {
  readonly rowFormat: RowFormat;
  add(rows: Uint8Array): void | Promise<void>;
}

/**
 * Each thread reads records into a table, which it saves as runs sorted by key. Ranges of keys are then merged into
 * rows side by side. An order other than the keys' sends those rows through runs once more.
 */
export async function runAggregation(job: OpenJob, terms: Terms, taker: RowTaker, planned?: Planned): Promise<Summary> {
  const { workspace } = job;
  planned ??= await planReading(job.sources, columnRequestsOf(terms), job.settings, workspace.signal);
  const query = resolveQuery(terms, planned);
  const space = createRunSpace(workspace);
  const stageFor = (threads: number): StageSetup => ({ query, space, budgetBytes: threadBudget(workspace, threads) });

  const groupRuns: GroupRun[] = [];
  const { skippedCount, rejects } = await readAll<Grouped>({
    ...job,
    planned,
    task: ownTask({ groupRecords }),
    ranges: {
      task: ownTask({ groupRange }),
      inlineBytes: sendableBytes(workspace),
      weigh: ({ runs }) => heldBytes(runs),
    },
    share: stageFor,
    onResult: ({ runs }) => {
      for (const run of runs) groupRuns.push(run);
    },
  });
  await writeRejects(job, rejects);

  const { limit } = terms;
  const { columns, timezone } = planned.plan;
  const numericKeys = query.keys.map((_, key) => groupRuns.every((run) => run.numericKeys[key]));
  const setup: FinishSetup = {
    ...stageFor(workspace.executor.concurrency),
    plan: { columns, timezone },
    numericKeys,
    rowFormat: taker.rowFormat,
    limit,
  };
  const finishing = {
    workspace,
    space,
    runs: await inOneOrder(groupRuns, setup, workspace),
    task: ownTask({ finishGroups }),
    shared: setup,
  };
  const takeRows = ({ bytes }: Rows): void | Promise<void> => taker.add(bytes);
  if (query.order.length === 0)
    return { rowCount: await mergeRuns({ ...finishing, limit, onResult: takeRows }), skippedCount };

  const runs: Run[] = [];
  await mergeRuns<FinishedPart>({ ...finishing, limit: Infinity, onResult: (part) => void runs.push(...part.runs) });
  const rowCount = await mergeRuns({
    workspace,
    space,
    runs,
    task: ownTask({ copyPayloads }),
    shared: undefined,
    limit,
    onResult: takeRows,
  });
  return { rowCount, skippedCount };
}

/** A key is ordered by value only if it holds numbers in every run. */
async function inOneOrder(runs: GroupRun[], setup: FinishSetup, workspace: Workspace): Promise<Run[]> {
  const isStale = (run: GroupRun): boolean =>
    run.numericKeys.some((isNumeric, key) => isNumeric !== setup.numericKeys[key]);
  const stale = runs.filter(isStale);
  const ready: Run[] = runs.filter((run) => !isStale(run));
  if (stale.length === 0) return ready;
  const onResult = (sorted: Run[]): void => void ready.push(...sorted);
  const onCaller = workspace.threadsFor(totalBytes(stale)) === 0;
  await workspace.execute(
    { task: ownTask({ rekeyRun }), shared: setup, parts: stale, ordered: false, onResult },
    onCaller,
  );
  return ready;
}
