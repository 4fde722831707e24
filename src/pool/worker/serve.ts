import type { TransferListItem } from "node:worker_threads";
import type { TaskContext } from "../executor.js";
import type { Failure, JobSetup, Link, Reply, Request, RunRequest } from "../protocol.js";
import { describeFailure } from "./describe-failure.js";
import { loadTask, type TaskFunction } from "./load-task.js";

const MAX_UNREAD_EVENTS = 1024;

interface KnownJob extends JobSetup {
  state: object;
  run?: TaskFunction;
}

/** Runs the parts that arrive on the link. The pool sends the next only after the last was answered. */
export function serve({ port, unreadEvents }: Link): void {
  const jobs = new Map<number, KnownJob>();
  let current: TaskContext | undefined;

  function send(reply: Reply, transfer?: readonly TransferListItem[]): void {
    port.postMessage(reply, transfer);
  }

  function sendEvent(value: unknown, transfer?: readonly TransferListItem[]): void {
    send({ kind: "event", value }, transfer);
    let unread = Atomics.add(unreadEvents, 0, 1) + 1;
    for (; unread >= MAX_UNREAD_EVENTS; unread = Atomics.load(unreadEvents, 0)) Atomics.wait(unreadEvents, 0, unread);
  }

  async function runPart({ jobId, setup, index, part }: RunRequest): Promise<void> {
    if (setup) jobs.set(jobId, { ...setup, state: {} });
    const job = jobs.get(jobId) as KnownJob;
    const moved = new Set<TransferListItem>();
    const context: TaskContext = {
      shared: job.shared,
      state: job.state,
      index,
      emit(event, transfer) {
        if (job.wantsEvents && current === context) sendEvent(event, transfer);
      },
      transfer(...buffers) {
        for (const buffer of buffers) moved.add(buffer);
      },
    };
    let code: Failure["code"] = "TASK_NOT_LOADED";
    try {
      if (!job.run && job.preload) await loadTask(job.preload);
      job.run ??= await loadTask(job.task);
      code = "TASK_FAILED";
      if (job.isTimed) send({ kind: "started" });
      current = context;
      const value = await job.run(part, context);
      await flushOutput();
      send({ kind: "result", value }, [...moved]);
    } catch (error) {
      await flushOutput();
      send({ kind: "failure", failure: describeFailure(code, error) });
    }
    current = undefined;
  }

  port.on("message", (request: Request) => {
    if (request.kind === "run") void runPart(request);
    // A module that cannot be loaded fails the part that needs it.
    else if (request.kind === "load") import(request.module).catch(() => {});
    else jobs.delete(request.jobId);
  });
  port.on("messageerror", (error) => {
    throw error;
  });
}

/** A thread prints through its parent, which may exit as soon as it has the answer. */
async function flushOutput(): Promise<void> {
  for (const stream of [process.stdout, process.stderr]) {
    if (stream.writableLength > 0) await new Promise((resolve) => stream.write("", resolve));
  }
}
