// Runs a plan's stages. All records are read first, so that its guesses can be checked before it is finished.
import type { Scan, ScanReport } from "../formats/format.js";
import { Keep, ORDINAL_OFFSET_BITS } from "../kernel/abi.js";
import { Assembler, type Program } from "../kernel/program.js";
import type { AggregateSink, Plan, SortSink } from "../query/plan/plan.js";
import { type AddRows, NO_BUFFERS } from "./buffer-pool.js";
import type { Compiler } from "./compile.js";
import type { Job } from "./job.js";
import { runMerge } from "./merge/run-merge.js";
import type { Outcome, Sink } from "./pipeline/stage.js";
import { pipelineTask } from "./pipeline/task.js";
import { totalBytes, wholeRuns } from "./runs/merge-parts.js";
import { mergeRuns } from "./runs/merge-stage.js";
import { createRunSpace, type Rows, type Run, type RunSpace, threadBudget } from "./runs/run.js";
import { runScan } from "./scan/scan-stage.js";
import { writeInOrder } from "./scan/write-in-order.js";

export interface Execution {
  job: Job;
  plan: Plan;
  scan: Scan;
  compiler: Compiler;
  /** The program that reads the records. */
  program: Program;
  add: AddRows;
}

export interface Pass {
  reports: ScanReport[];
  /** Whether a limit has ended the reading. */
  isPartial: boolean;
  /** Gives any rows that have not gone out yet, and resolves to the number of all. */
  finish(): Promise<number>;
}

export async function readRecords(execution: Execution): Promise<Pass> {
  const { sink, offset, limit } = execution.plan;
  if (sink.kind === "aggregate") return aggregate(execution, sink);
  if (sink.kind === "sort") return sort(execution, sink);
  const { reports, rowCount } = await (sink.kind === "merge" ? runMerge(execution, sink) : writeInOrder(execution));
  return {
    reports,
    isPartial: rowCount >= offset + limit,
    finish: async () => Math.min(Math.max(rowCount - offset, 0), limit),
  };
}

export async function surveyRecords({ job, scan, compiler }: Execution): Promise<ScanReport[]> {
  const stage = { program: compiler.survey(), sink: { kind: "survey" } as const, space: createRunSpace(job.workspace) };
  return (await runScan(job, scan, stage)).map(({ report }) => report);
}

async function scanIntoRuns(
  { job, scan, program }: Execution,
  sink: Sink,
  finish: (runs: Run[], space: RunSpace) => Promise<number>,
): Promise<Pass> {
  const space = createRunSpace(job.workspace);
  const outcomes = await runScan(job, scan, { program, sink, space });
  const runs = outcomes.flatMap((outcome) => outcome.runs);
  return { reports: outcomes.map(({ report }) => report), isPartial: false, finish: () => finish(runs, space) };
}

/** Each thread sorts the records that it reads into runs; ranges of keys are then merged side by side. */
function sort(execution: Execution, { keep }: SortSink): Promise<Pass> {
  const { offset, limit } = execution.plan;
  const sink: Sink = { kind: "sort", keep, ...ordinalBitsOf(execution.scan.inputs), mostRows: offset + limit };
  return scanIntoRuns(execution, sink, (runs, space) =>
    writeSorted(execution, runs, space, keep === Keep.All ? keep : Keep.First),
  );
}

function ordinalBitsOf(inputs: Scan["inputs"]): { inputBits: number; offsetBits: number } {
  const longest = inputs.reduce((most, { end }) => Math.max(most, end), 1);
  // A stream's length is not known, so its offsets take all the bits there are.
  return {
    inputBits: 32 - Math.clz32(inputs.length - 1),
    offsetBits: Math.min(Math.ceil(Math.log2(longest + 1)), ORDINAL_OFFSET_BITS),
  };
}

function rowsOf({ plan, add }: Execution): Rows {
  return { offset: plan.offset, limit: plan.limit, add };
}

async function writeSorted(execution: Execution, runs: Run[], space: RunSpace, keep: Keep): Promise<number> {
  const stage = {
    program: new Assembler().toProgram(),
    source: { kind: "runs" },
    sink: { kind: "write", keep },
    space,
  } as const;
  return (await mergeRuns(execution.job.workspace, runs, stage, rowsOf(execution))).rowCount;
}

/**
 * Each thread reads records into a table, which it saves as runs sorted by key. Ranges of keys are then merged into
 * rows side by side. An order other than the keys' sends those rows through runs once more.
 */
function aggregate(execution: Execution, sink: AggregateSink): Promise<Pass> {
  const { job, plan, compiler } = execution;
  const { keys } = sink.groups;
  return scanIntoRuns(execution, { kind: "aggregate", keyCount: keys.length }, async (saved, space) => {
    const numericKeys = keys.map((_, key) => saved.every((run) => run.numericKeys[key]));
    const order = sink.orderBy(numericKeys);
    const program = compiler.groups(sink, numericKeys, order);
    if (program.patterns.length > 0) job.workspace.spareCaller();
    const runs = await inOneOrder(job, saved, numericKeys, program, space);
    const stage = { program, source: { kind: "groups", input: compiler.rereading(sink.groups).input }, space } as const;
    if (order.length === 0)
      return (await mergeRuns(job.workspace, runs, { ...stage, sink: { kind: "write" } }, rowsOf(execution))).rowCount;
    const sorting: Sink = {
      kind: "sort",
      keep: Keep.All,
      inputBits: 0,
      offsetBits: 0,
      mostRows: plan.offset + plan.limit,
    };
    return writeSorted(
      execution,
      (await mergeRuns(job.workspace, runs, { ...stage, sink: sorting })).runs,
      space,
      Keep.All,
    );
  });
}

/** A key is ordered by value only if it holds numbers in every run. */
async function inOneOrder(
  { workspace }: Job,
  runs: Run[],
  numericKeys: boolean[],
  program: Program,
  space: RunSpace,
): Promise<Run[]> {
  const isStale = (run: Run): boolean => run.numericKeys.some((isNumeric, key) => isNumeric !== numericKeys[key]);
  const stale = runs.filter(isStale);
  const ready = runs.filter((run) => !isStale(run));
  if (stale.length === 0) return ready;
  const budgetBytes = threadBudget(workspace, workspace.executor.concurrency);
  const shared = {
    program,
    source: { kind: "runs" },
    sink: { kind: "reordered run" },
    space,
    buffers: NO_BUFFERS,
    budgetBytes,
  };
  const parts = stale.map((run) => ({ ...wholeRuns([run]), numericKeys: run.numericKeys }));
  const onResult = (outcome: Outcome): void => void ready.push(...outcome.runs);
  await workspace.execute(
    { task: pipelineTask(), shared, parts, ordered: false, onResult },
    workspace.threadsFor(totalBytes(stale)) === 0,
  );
  return ready;
}
