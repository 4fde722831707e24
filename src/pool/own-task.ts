import { setImmediate } from "node:timers/promises";
import { throwIfAborted } from "../common/errors.js";
import type { Job, TaskContext, TaskReference } from "./executor.js";

/** One of the exports of src/tasks.ts, which the calling thread can also run without loading that. */
export interface OwnTask extends TaskReference {
  run(part: never, context: never): unknown;
}

export interface Pausable {
  /** Given on the calling thread, where it lets the event loop run. Rejects once the job is aborted. */
  pause?(): Promise<void>;
}

export function ownTasksUrl(): string {
  return new URL("./tasks.js", import.meta.url).href;
}

/** Takes the function under its exported name, as in `ownTask({ runPipeline })`. */
export function ownTask(named: Record<string, OwnTask["run"]>): OwnTask {
  const [[exportName, run]] = Object.entries(named);
  return { module: ownTasksUrl(), exportName, run };
}

export function runOnCaller(
  { run }: OwnTask,
  { shared, signal, onEvent }: Pick<Job, "shared" | "signal" | "onEvent">,
  part: unknown,
  context: Pick<TaskContext, "state" | "index">,
): unknown {
  const pause = (): Promise<void> => setImmediate().then(() => throwIfAborted(signal));
  const emit = (event: unknown): void => onEvent?.(event, context.index);
  return run(part as never, { ...context, shared, emit, transfer: () => {}, pause } as never);
}

/** Runs a job's parts one by one on the calling thread, for work too small to be worth a worker's start. */
export async function executeOnCaller<Part, Result>(job: Job<Part, Result>, task: OwnTask): Promise<void> {
  const state = {};
  let count = 0;
  for await (const part of job.parts) {
    const index = count++;
    if (index > 0) await setImmediate();
    throwIfAborted(job.signal);
    const result = await runOnCaller(task, job, part, { state, index });
    throwIfAborted(job.signal);
    await job.onResult(result as Result, index);
  }
}
