import { MillraceError } from "../../common/errors.js";
import { failureError } from "../../formats/bad-records/record-errors.js";
import type { ReaderPart, Scan, SplitOptions, Splits } from "../../formats/format.js";
import type { Source } from "../../io/input/source.js";
import { NO_BUFFERS } from "../buffer-pool.js";
import type { Job } from "../job.js";
import { packedFilesAtOnce } from "../packed-files.js";
import type { Outcome, Stage } from "../pipeline/stage.js";
import { pipelineTask } from "../pipeline/task.js";
import { threadBudget } from "../runs/run.js";
import { scanInRanges } from "./scan-in-ranges.js";

const SHARED_POOL_SLICE_MS = 500;
/** For each this much memory, one reader may hold the few copies that it needs of a record of the greatest length. */
const LONG_READER_BYTES = 128 * 2 ** 20;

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

/**
 * Where the order of reading does not matter, compressed files are read in lanes. Those do not show which error comes
 * first, so after any error the inputs are read again in order.
 */
async function scanOnThreads(job: Job, scan: Scan, stage: ScanStage, options: SplitOptions): Promise<Outcome[]> {
  const { workspace } = job;
  const threads = workspace.threadsFor(Math.min(scan.bytes, stage.likelyBytes ?? Infinity));
  const openFiles = packedFilesAtOnce(workspace);
  const longReaders = Math.max(Math.floor(workspace.memoryBytes / LONG_READER_BYTES), 1);
  // A thread whose lane ends takes a new part, and the executor would start further threads for those.
  const lanes = stage.sink.kind !== "write" && threads === workspace.executor.concurrency ? threads : 1;
  const read = (splits: Splits): Promise<Outcome[]> =>
    readSplits(job, splits, stage, Math.min(threads, splits.mostReaders));
  const splits = scan.split(options, { openFiles, lanes, longReaders });
  if (splits.laneCount === 1) return read(splits);
  try {
    const outcomes = await read(splits);
    if (!outcomes.some(hasFailed)) return outcomes;
  } catch (error) {
    if (workspace.signal.aborted || !(error instanceof MillraceError) || error.code === "TASK_FAILED") throw error;
  }
  return read(scan.split(options, { openFiles, lanes: 1, longReaders }));
}

function hasFailed({ report }: Outcome): boolean {
  return report.failure !== undefined;
}

async function readSplits(
  { workspace, sources }: Job,
  splits: Splits,
  stage: ScanStage,
  threads: number,
): Promise<Outcome[]> {
  const { program, sink, space, buffers = NO_BUFFERS, onEvent } = stage;
  const hasLanes = splits.laneCount > 1;
  const callerReads = threads === 0 || (workspace.callerWorks && !splits.needsFeeding);
  const workerCount = Math.max(threads - Number(callerReads), 0);
  const source = { kind: "splits", setup: splits.shared } as const;
  const shared: Stage = { program, source, sink, space, buffers, budgetBytes: threadBudget(workspace, threads) };
  const outcomes: Outcome[] = [];
  const onResult = (outcome: Outcome): void => {
    outcomes.push(outcome);
    if (hasLanes && hasFailed(outcome)) splits.stop();
  };
  const run = (parts: Iterable<ReaderPart>, onCaller: boolean): Promise<void> =>
    workspace.execute({ task: pipelineTask(), shared, parts, ordered: false, onResult, onEvent }, onCaller);

  function* workerParts(): Generator<ReaderPart> {
    const sliceMs = workspace.isOwnExecutor ? Infinity : SHARED_POOL_SLICE_MS;
    for (let count = 0; workspace.isOwnExecutor && !hasLanes ? count < workerCount : splits.hasUnclaimed; count++)
      yield { yields: false, sliceMs, lane: count % splits.laneCount };
  }

  const totalBytes = sources.reduce((sum, { stats }) => sum + (stats?.size ?? Number.NaN), 0) || undefined;
  workspace.progress = () => ({ stage: "reading", bytes: splits.readBytes, totalBytes });
  workspace.signal.addEventListener("abort", splits.stop);
  const readers = Promise.all([
    workerCount > 0 && run(workerParts(), false),
    callerReads && run([{ yields: true, sliceMs: Infinity, lane: 0 }], true),
  ]);
  const feedErrors: unknown[] = [];
  const feeding = splits.feed((error) => {
    feedErrors.push(error);
    if (hasLanes) splits.stop();
  });
  try {
    await readers;
  } finally {
    splits.stop();
    workspace.signal.removeEventListener("abort", splits.stop);
    // Lanes hold only files, which may be read again next. A stream may keep its feeding waiting for ever.
    if (hasLanes) await feeding;
  }
  if (feedErrors.length > 0 && !outcomes.some(hasFailed)) throw feedErrors[0];
  return outcomes;
}
