import { invalidOption, MillraceError, throwIfAborted } from "../common/errors.js";
import { isThenable } from "../common/is-thenable.js";
import type { AnyIterable } from "../common/iterables.js";
import type { Executor, Job } from "./executor.js";
import { locateWorker } from "./locate.js";
import { Flattened } from "./map/flatten.js";
import { MapRun } from "./map/map-run.js";
import {
  type CommonOptions,
  checkJobOptions,
  type FoldOptions,
  type RunOptions,
  type SharedOption,
} from "./options.js";
import { type TaskSource, toReference } from "./task.js";
import { closedError, ThreadExecutor, type ThreadOptions } from "./thread-executor.js";

export interface PoolOptions extends ThreadOptions {
  /** Runs the jobs in place of the pool's own threads. Closing it is left to its owner. */
  executor?: Executor;
}

interface OpenJob {
  stopper: AbortController;
  ended: Promise<unknown>;
  /** A map moves only as it is read, so waiting for it could take for ever. */
  isMap: boolean;
}

/** Splits jobs, runs their parts on workers and merges the results, for any number of callers at once. */
export class Pool implements Executor, AsyncDisposable {
  readonly #executor: Executor;
  readonly #ownThreads: ThreadExecutor | undefined;
  readonly #workerUrl: URL | string | undefined;
  readonly #jobs = new Set<OpenJob>();
  #isClosed = false;

  constructor({ executor, ...options }: PoolOptions) {
    this.#workerUrl = options.workerUrl;
    if (executor === undefined) {
      this.#executor = this.#ownThreads = new ThreadExecutor(options);
      return;
    }
    if (typeof executor?.execute !== "function" || !(executor.concurrency >= 1)) {
      throw invalidOption("executor takes an Executor, with execute() and a concurrency of 1 or more");
    }
    for (const name of ["threads", "maxJobs", "resourceLimits"] as const) {
      if (options[name] !== undefined) throw invalidOption(`${name} has no meaning beside an executor`);
    }
    this.#executor = executor;
  }

  get concurrency(): number {
    return this.#executor.concurrency;
  }

  get inProcess(): boolean {
    return this.#executor.inProcess;
  }

  /** Runs the task on every part, and merges the results into a total. */
  run<Part, Result, Total, Event = unknown, Shared = unknown>(
    task: TaskSource<Part, Result, Event, Shared>,
    options: RunOptions<Part, Event> & FoldOptions<Result, Total> & SharedOption<NoInfer<Shared>>,
  ): Promise<Total>;
  /** Runs the task on every part, and collects the results. */
  run<Part, Result, Event = unknown, Shared = unknown>(
    task: TaskSource<Part, Result, Event, Shared>,
    options: RunOptions<Part, Event> & { merge?: undefined } & SharedOption<NoInfer<Shared>>,
  ): Promise<Result[]>;
  async run<Part, Result, Event>(
    task: TaskSource<Part, Result, Event, never>,
    options: RunOptions<Part, Event> & Partial<FoldOptions<Result, unknown>> & { shared?: unknown },
  ): Promise<unknown> {
    checkJobOptions(options, ["parts", "ordered", "initial", "merge"]);
    const { parts, initial, merge, ordered = true, retry, ...rest } = options;
    if (!merge && initial !== undefined) throw invalidOption("initial needs a merge function");
    if (typeof ordered !== "boolean") throw invalidOption("ordered takes true or false");
    const results: Result[] = [];
    let total = initial;
    const keep = (merged: unknown): void => {
      total = merged;
    };
    await this.execute<Part, Result, Event>({
      ...rest,
      task: toReference(task),
      parts: typeof parts === "function" ? parts(this.concurrency) : parts,
      ordered,
      attempts: retry?.attempts,
      onResult(result, index) {
        if (!merge) return void results.push(result);
        const merged = merge(total, result, index);
        return isThenable(merged) ? Promise.resolve(merged).then(keep) : keep(merged);
      },
    });
    return merge ? total : results;
  }

  /** Runs the task on every item, and yields the results in input order. Work starts with the first read. */
  map<Item, Result, Event = unknown, Shared = unknown>(
    task: TaskSource<Item, Result, Event, Shared>,
    items: AnyIterable<Item>,
    ...options: undefined extends Shared
      ? [options?: CommonOptions<Item, Event> & { shared?: NoInfer<Shared> }]
      : [options: CommonOptions<Item, Event> & { shared: NoInfer<Shared> }]
  ): AsyncIterableIterator<Result> & AsyncDisposable;
  map<Item, Result, Event>(
    task: TaskSource<Item, Result, Event, never>,
    items: AnyIterable<Item>,
    options: CommonOptions<Item, Event> & { shared?: unknown } = {},
  ): AsyncIterableIterator<Result> & AsyncDisposable {
    checkJobOptions(options);
    const { concurrency, inProcess } = this;
    const run = new MapRun<Item, Result, Event>(
      { concurrency, inProcess, execute: (job) => this.#start(job, true) },
      { ...options, task: toReference(task), items, workerUrl: locateWorker(this.#workerUrl) },
    );
    return new Flattened(run.batches(), options.signal, () => run.interrupt());
  }

  execute<Part, Result, Event>(job: Job<Part, Result, Event>): Promise<void> {
    return this.#start(job, false);
  }

  /** Refuses new jobs, fails unfinished maps, waits for the other jobs, and stops the threads. */
  async close(): Promise<void> {
    this.#isClosed = true;
    for (const { isMap, stopper } of this.#jobs) if (isMap) stopper.abort(closedError());
    await Promise.allSettled([...this.#jobs].map(({ ended }) => ended));
    await this.#ownThreads?.close();
  }

  /** Closes at once: every job under way fails. */
  destroy(): Promise<void> {
    for (const { stopper } of this.#jobs) stopper.abort(closedError());
    return this.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #start<Part, Result, Event>(job: Job<Part, Result, Event>, isMap: boolean): Promise<void> {
    const { signal } = job;
    if (this.#isClosed) throw closedError();
    throwIfAborted(signal);
    const stopper = new AbortController();
    const onAbort = (): void => stopper.abort(signal?.reason);
    let open: OpenJob | undefined;
    try {
      signal?.addEventListener("abort", onAbort);
      open = { stopper, isMap, ended: this.#executor.execute({ ...job, signal: stopper.signal }) };
      this.#jobs.add(open);
      await open.ended;
    } catch (error) {
      const wasAborted = error instanceof MillraceError && error.code === "ABORTED";
      throw wasAborted && stopper.signal.aborted && !signal?.aborted ? stopper.signal.reason : error;
    } finally {
      if (open) this.#jobs.delete(open);
      signal?.removeEventListener("abort", onAbort);
    }
  }
}

export function createPool(options: PoolOptions = {}): Pool {
  if (typeof options !== "object" || options === null) throw invalidOption("createPool takes an object of options");
  return new Pool(options);
}
