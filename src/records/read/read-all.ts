import { invalidOption } from "../../common/errors.js";
import type { OwnTask } from "../../pool/own-task.js";
import type { Source } from "../input/source.js";
import type { ReadSettings } from "../options.js";
import type { Planned } from "../plan.js";
import type { Workspace } from "../workspace.js";
import { accountForSkipped, checkLastLines, checkPathsWereSeen, type ReadOutcome } from "./conclude.js";
import { createFeedMemory, Feed } from "./feed.js";
import type { LanePart, LaneReport, LaneSetup } from "./lane.js";
import { failureError } from "./problems.js";
import { pumpStreams } from "./pump.js";
import { type RangeReading, readInRanges } from "./read-in-ranges.js";

const SHARED_POOL_SLICE_MS = 500;

export interface Reading<Result> {
  workspace: Workspace;
  sources: Source[];
  planned: Planned;
  settings: ReadSettings;
  /** Runs a Lane. It is given a LanePart, and as `shared` the LaneSetup and what `share` returns. */
  task: OwnTask;
  /** For an executor that shares no memory with the caller. Without it, such a one is refused. */
  ranges?: RangeReading<Result>;
  share(laneCount: number): object;
  onResult(result: Result): void;
}

/** Reads every record of every input on the workspace's threads, or throws the error of the first bad one. */
export async function readAll<Result extends { report: LaneReport }>(reading: Reading<Result>): Promise<ReadOutcome> {
  const { workspace, ranges } = reading;
  if (workspace.executor.inProcess) return conclude(reading, await readOnThreads(reading));
  if (!ranges) throw invalidOption("this job runs only on this machine's threads, not on a cluster");
  return conclude(reading, await readInRanges(reading, ranges));
}

async function readOnThreads<Result extends { report: LaneReport }>(reading: Reading<Result>): Promise<LaneReport[]> {
  const { workspace, sources, planned, settings, task } = reading;
  const { plan } = planned;
  const feed = new Feed(createFeedMemory(plan));
  const streams = sources.filter((_, input) => plan.inputs[input].path === undefined);
  const threads = Math.min(
    workspace.threadsFor(planned.textBytes),
    Math.max(Math.ceil(planned.textBytes / plan.chunkBytes), 1),
  );
  // A stream needs the caller's thread to keep it flowing.
  const callerReads = threads === 0 || (workspace.callerWorks && streams.length === 0);
  const workerLanes = Math.max(threads - Number(callerReads), 0);
  const setup: LaneSetup = {
    plan,
    feed: feed.memory,
    rejectsFolder: settings.rejects === undefined ? undefined : workspace.folder,
  };
  const shared = { ...setup, ...reading.share(Math.max(threads, 1)) };

  const reports: LaneReport[] = [];
  const onResult = (result: Result): void => {
    reports.push(result.report);
    reading.onResult(result);
  };
  const run = (parts: Iterable<LanePart>, onCaller: boolean): Promise<void> =>
    workspace.execute({ task, shared, parts, ordered: false, onResult }, onCaller);
  function* workerParts(): Generator<LanePart> {
    const sliceMs = workspace.isOwnExecutor ? Infinity : SHARED_POOL_SLICE_MS;
    for (let count = 0; workspace.isOwnExecutor ? count < workerLanes : feed.hasUnclaimed; count++)
      yield { yields: false, sliceMs };
  }

  const totalBytes = sources.reduce((sum, { stats }) => sum + (stats?.size ?? Number.NaN), 0) || undefined;
  const headBytes = plan.inputs.reduce((sum, { path, start }) => sum + (path === undefined ? 0 : start), 0);
  workspace.progress = () => {
    const bytes = streams.reduce((sum, source) => sum + source.rawBytesRead, headBytes + feed.progressBytes);
    return { stage: "reading", bytes, totalBytes };
  };
  workspace.signal.addEventListener("abort", () => feed.stopAfter(-1));
  const lanes = Promise.all([
    workerLanes > 0 && run(workerParts(), false),
    callerReads && run([{ yields: true, sliceMs: Infinity }], true),
  ]);
  // After a bad record the lanes end, while the pump may wait for ever on its stream.
  await Promise.race([lanes, pumpStreams(sources, plan, feed).then(() => lanes)]);
  return reports;
}

async function conclude(
  { workspace, sources, planned, settings }: Pick<Reading<never>, "workspace" | "sources" | "planned" | "settings">,
  reports: LaneReport[],
): Promise<ReadOutcome> {
  const { plan } = planned;
  const [failure] = reports.flatMap((report) => report.failure ?? []).sort((a, b) => a.ticket - b.ticket);
  if (failure) throw failureError(failure, plan.inputs[failure.input].name);
  checkLastLines(sources, reports);
  workspace.endStage();
  await checkPathsWereSeen(planned, reports);
  return accountForSkipped(planned, settings, reports);
}
