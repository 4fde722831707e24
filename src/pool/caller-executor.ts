import { setImmediate } from "node:timers/promises";
import { throwIfAborted } from "../common/errors.js";
import type { Executor, Job, TaskContext } from "./executor.js";

/** Runs parts one by one on the calling thread, for work too small to be worth a worker's start. */
export class CallerExecutor implements Executor {
  readonly concurrency = 1;
  readonly inProcess = true;

  async execute<Part, Result, Event>(job: Job<Part, Result, Event>): Promise<void> {
    const task = (await import(job.task.module))[job.task.exportName];
    const state = {};
    let count = 0;
    for await (const part of job.parts) {
      const index = count++;
      if (index > 0) await setImmediate();
      throwIfAborted(job.signal);
      const emit = (event: Event): void => job.onEvent?.(event, index);
      const context: TaskContext<unknown, Event> = { shared: job.shared, state, index, emit, transfer: () => {} };
      const result = await task(part, context);
      throwIfAborted(job.signal);
      await job.onResult(result, index);
    }
  }
}
