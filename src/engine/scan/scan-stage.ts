import { failureError } from "../../formats/bad-records/record-errors.js";
import type { ReaderPart, Scan, SplitOptions } from "../../formats/format.js";
import type { Source } from "../../io/input/source.js";
import { NO_BUFFERS } from "../buffer-pool.js";
import type { Job } from "../job.js";
import type { Outcome, Stage } from "../pipeline/stage.js";
import { pipelineTask } from "../pipeline/task.js";
import { threadBudget } from "../runs/run.js";
import { scanInRanges } from "./scan-in-ranges.js";

const SHARED_POOL_SLICE_MS = 500;

export interface ScanStage extends Pick<Stage, "program" | "sink" | "space">, Partial<Pick<Stage, "buffers">> {
  /** How much is likely to be read, if not all. */
  likelyBytes?: number;
  onEvent?(event: never): void;
}

/** Runs every record of every input through a pipeline, or throws the error of the first bad one. */
export async function runScan(job: Job, scan: Scan, stage: ScanStage): Promise<Outcome[]> {
  const { workspace, sources, settings } = job;
  const isSurvey = stage.sink.kind === "survey";
  const options = {
    isSurvey,
    rejectsFolder: settings.rejects === undefined || isSurvey ? undefined : workspace.folder,
  };
  const outcomes = await (workspace.executor.inProcess ? scanOnThreads : scanInRanges)(job, scan, stage, options);
  const [failure] = outcomes.flatMap(({ report }) => report.failure ?? []).sort((a, b) => a.sequence - b.sequence);
  if (failure) throw failureError(failure, sources[failure.input].name);
  checkLastLines(
    sources,
    outcomes.map(({ report }) => report),
  );
  workspace.endStage();
  return outcomes;
}

/** A last line with no line end passes for a whole one, unless its file has gone on since. */
export function checkLastLines(sources: Source[], reports: { unended: number[] }[]): void {
  for (const input of reports.flatMap(({ unended }) => unended)) sources[input].hasUnendedLine = true;
  for (const source of sources) source.checkLastLine();
}

async function scanOnThreads(
  { workspace, sources }: Job,
  scan: Scan,
  stage: ScanStage,
  options: SplitOptions,
): Promise<Outcome[]> {
  const { program, sink, space, buffers = NO_BUFFERS, likelyBytes = Infinity, onEvent } = stage;
  const splits = scan.split(options);
  const threads = Math.min(workspace.threadsFor(Math.min(scan.bytes, likelyBytes)), splits.mostReaders);
  const callerReads = threads === 0 || (workspace.callerWorks && !splits.needsFeeding);
  const workerCount = Math.max(threads - Number(callerReads), 0);
  const source = { kind: "splits", setup: splits.shared } as const;
  const shared: Stage = { program, source, sink, space, buffers, budgetBytes: threadBudget(workspace, threads) };
  const outcomes: Outcome[] = [];
  const onResult = (outcome: Outcome): void => void outcomes.push(outcome);
  const run = (parts: Iterable<ReaderPart>, onCaller: boolean): Promise<void> =>
    workspace.execute({ task: pipelineTask(), shared, parts, ordered: false, onResult, onEvent }, onCaller);

  function* workerParts(): Generator<ReaderPart> {
    const sliceMs = workspace.isOwnExecutor ? Infinity : SHARED_POOL_SLICE_MS;
    for (let count = 0; workspace.isOwnExecutor ? count < workerCount : splits.hasUnclaimed; count++)
      yield { yields: false, sliceMs };
  }

  const totalBytes = sources.reduce((sum, { stats }) => sum + (stats?.size ?? Number.NaN), 0) || undefined;
  workspace.progress = () => ({ stage: "reading", bytes: splits.readBytes, totalBytes });
  workspace.signal.addEventListener("abort", splits.stop);
  const readers = Promise.all([
    workerCount > 0 && run(workerParts(), false),
    callerReads && run([{ yields: true, sliceMs: Infinity }], true),
  ]);
  try {
    // After a bad record the readers end, while the feeding may wait for ever on its stream.
    await Promise.race([readers, splits.feed().then(() => readers)]);
  } finally {
    splits.stop();
    workspace.signal.removeEventListener("abort", splits.stop);
  }
  return outcomes;
}
