import type { ResourceLimits } from "node:worker_threads";
import { abortError, MillraceError, messageOf, throwIfAborted } from "../common/errors.js";
import { waitAtMost } from "../common/timers.js";
import { parseCount } from "../common/units.js";
import { defaultThreads } from "./default-threads.js";
import type { Executor, Job } from "./executor.js";
import { FairQueue, type Share } from "./fair-queue.js";
import { JobRun } from "./job-run.js";
import { locateWorker } from "./locate.js";
import { type Assignment, type PartRunner, Thread } from "./thread.js";

const DEFAULT_MAX_JOBS = 10_000;
/** A thread inside a blocking system call cannot be stopped, and its job's failure waits for it no longer. */
const STOPPING_MS = 1000;

export interface ThreadOptions {
  /** Defaults to the number of cores, or the container's CPU quota if that is less. */
  threads?: number;
  /** How many jobs may be under way at once; one more is refused. Defaults to 10,000. */
  maxJobs?: number;
  /** Each thread's heap and stack limits. */
  resourceLimits?: ResourceLimits;
  /** Where the package's `dist/worker.js` is, if a bundler has moved it. */
  workerUrl?: URL | string;
}

interface Entry extends Share {
  readonly id: number;
  readonly run: JobRun;
}

/** Runs jobs on worker threads, which start when there is a part for them. */
export class ThreadExecutor implements Executor {
  readonly concurrency: number;
  readonly inProcess = true;
  readonly #maxJobs: number;
  readonly #resourceLimits: ResourceLimits | undefined;
  readonly #workerUrl: URL;
  readonly #jobs = new FairQueue<Entry>();
  /** Every thread that has not exited, including those being stopped. */
  readonly #threads = new Set<PartRunner>();
  #nextJobId = 0;
  #isDispatching = false;
  #isClosed = false;

  constructor({ threads, maxJobs = DEFAULT_MAX_JOBS, resourceLimits, workerUrl }: ThreadOptions = {}) {
    this.concurrency = parseCount(threads ?? defaultThreads(), "threads", 1);
    this.#maxJobs = parseCount(maxJobs, "maxJobs", 1);
    this.#resourceLimits = resourceLimits;
    this.#workerUrl = locateWorker(workerUrl);
  }

  /** Starts threads until `count` are up, and has them load a module, without waiting for them. */
  warm(count = this.concurrency, module?: string): void {
    if (this.#isClosed) throw closedError();
    const missing = Math.min(count, this.concurrency) - this.#liveThreads().length;
    for (let started = 0; started < missing; started++) {
      const thread = this.#startThread();
      if (module) thread.load(module);
    }
  }

  /** The first parts of a plain iterable are on their way to the threads by the time this returns. */
  execute<Part, Result, Event>(job: Job<Part, Result, Event>): Promise<void> {
    return new Promise((resolve, reject) => {
      const { signal } = job;
      if (this.#isClosed) throw closedError();
      throwIfAborted(signal);
      if (this.#jobs.entries.size >= this.#maxJobs) {
        throw new MillraceError("QUEUE_FULL", `${this.#maxJobs} jobs are under way already: wait, or raise maxJobs`);
      }
      const onAbort = (): void => run.fail(abortError(signal as AbortSignal));
      const run = new JobRun(job, this.concurrency, {
        onReady: () => this.#dispatch(),
        onEnd: (failure) => {
          signal?.removeEventListener("abort", onAbort);
          this.#retire(entry, failure !== undefined).then(() => (failure ? reject(failure.error) : resolve()));
        },
      });
      const entry: Entry = { id: this.#nextJobId++, run, runningCount: 0, usedMs: 0 };
      this.#jobs.add(entry);
      signal?.addEventListener("abort", onAbort);
      run.advance();
      this.#dispatch();
    });
  }

  /** Runs the executor's only job, with `helper` in the place of one worker. */
  async executeWith<Part, Result, Event>(helper: PartRunner, job: Job<Part, Result, Event>): Promise<void> {
    this.#threads.add(helper);
    try {
      await this.execute(job);
    } finally {
      this.#threads.delete(helper);
    }
  }

  /** Stops the threads at once; jobs under way fail. */
  async close(): Promise<void> {
    this.#isClosed = true;
    for (const { run } of this.#jobs.entries) run.fail(closedError());
    await Promise.all([...this.#threads].map((thread) => thread.stop()));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #dispatch(): void {
    // A job's source may itself start a job.
    if (this.#isDispatching) return;
    this.#isDispatching = true;
    while (!this.#isClosed) {
      const live = this.#liveThreads();
      const idle = live.find((thread) => !thread.assignment);
      if (!idle && live.length >= this.concurrency) break;
      const entry = this.#jobs.next(({ run }) => run.hasPart);
      if (!entry) break;
      this.#assign(entry, idle);
      entry.run.advance();
    }
    this.#isDispatching = false;
  }

  #assign(entry: Entry, idle: PartRunner | undefined): void {
    const { run } = entry;
    const pending = run.claim();
    const { index, part } = pending;
    const charge = this.#jobs.start(entry);
    const moveOn = (): void => {
      run.advance();
      this.#dispatch();
    };
    const assignment: Assignment = {
      jobId: entry.id,
      job: run.job,
      index,
      onEvent: (event) => run.onEvent(event, index),
      onResult: (result) => {
        charge();
        run.onResult(result, index);
        // The thread gets its next part before the caller spends time on this result.
        this.#dispatch();
        moveOn();
      },
      onFailure: (error) => {
        charge();
        run.onFailure(pending, error);
        moveOn();
      },
    };
    try {
      // A part that may run again has to keep its buffers.
      const transfer = pending.retriesLeft > 0 ? undefined : run.job.transfer?.(part);
      (idle ?? this.#startThread()).run(assignment, part, transfer);
    } catch (cause) {
      const message = `part ${index} cannot be sent to a thread: ${messageOf(cause)}`;
      run.fail(new MillraceError("TASK_FAILED", message, { cause, position: { part: index } }));
    }
  }

  /** Takes an ended job off the threads, stopping those that still run its parts. */
  async #retire(entry: Entry, hasFailed: boolean): Promise<void> {
    this.#jobs.entries.delete(entry);
    const stopping: Promise<void>[] = [];
    for (const thread of this.#threads) {
      if (thread.assignment?.jobId === entry.id || !thread.isAlive) stopping.push(thread.stop());
      else thread.forget(entry.id);
    }
    // The job may have ended inside its own source or callback, which must return before the clean-up.
    await undefined;
    this.#dispatch();
    await Promise.all([entry.run.cleanUp(), hasFailed && waitAtMost(Promise.all(stopping), STOPPING_MS)]);
  }

  #liveThreads(): PartRunner[] {
    return [...this.#threads].filter((thread) => thread.isAlive);
  }

  #startThread(): Thread {
    const thread = new Thread(this.#workerUrl, this.#resourceLimits);
    this.#threads.add(thread);
    void thread.exited.then(() => this.#threads.delete(thread));
    return thread;
  }
}

export function closedError(): MillraceError {
  return new MillraceError("CLOSED", "the pool is closed");
}
