import { realpathSync } from "node:fs";
import { tmpdir, totalmem } from "node:os";
import { dirname, resolve } from "node:path";
import { MillraceError, throwIfAborted } from "../common/errors.js";
import { temporary, uniqueName } from "../common/temporary.js";
import { parseSize } from "../common/units.js";
import { untilAborted } from "../common/until-aborted.js";
import type { Source } from "../io/input/source.js";
import { CallingThread } from "../pool/calling-thread.js";
import { defaultThreads } from "../pool/default-threads.js";
import type { Executor, Job } from "../pool/executor.js";
import { executeOnCaller, type OwnTask, ownTasksUrl } from "../pool/own-task.js";
import { ThreadExecutor } from "../pool/thread-executor.js";

export interface Progress {
  stage: "reading" | "merging" | "writing";
  bytes: number;
  /** Unknown for a stream. */
  totalBytes: number | undefined;
}

export interface ResourceOptions {
  /** Defaults to the number of cores, or fewer for a small input or little memory. */
  threads?: number;
  /** Past this, the job spills to temporary files. Defaults to a quarter of the machine's or container's memory. */
  memory?: number | string;
  /** Where temporary files go. On a cluster every worker must reach it, so it defaults to the first input's folder. */
  tmp?: string;
  /** A pool or cluster to run on, instead of threads of the job's own. */
  executor?: Executor;
  /** Lets the calling thread be one of the threads: a faster start, for a program whose event loop may stall. */
  useCallingThread?: boolean;
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
}

type OwnJob<Part, Result, Event> = Omit<Job<Part, Result, Event>, "signal" | "task"> & { task: OwnTask };

export const RESOURCE_OPTIONS = [
  "threads",
  "memory",
  "tmp",
  "executor",
  "useCallingThread",
  "onProgress",
] satisfies (keyof ResourceOptions)[];

/** How much a thread gets through while a worker starts, and how much the library may do without yielding. */
const WORTH_A_WORKER_BYTES = 8 * 2 ** 20;
const NO_STALL_BYTES = 2 ** 20;
const WORTH_A_CLUSTER_BYTES = 16 * 2 ** 20;
const WORKER_BYTES = 16 * 2 ** 20;
const WORKERS_SHARE = 0.2;
const PROGRESS_EVERY_MS = 100;

export function parseMemory(memory: ResourceOptions["memory"]): number {
  const machineBytes = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return parseSize(memory ?? Math.floor(machineBytes / 4), "--memory");
}

/** A worker takes memory before it holds any record. Past the first two, they must fit in the share that no stage uses. */
export function threadsWithin(memoryBytes: number, cores = defaultThreads()): number {
  return Math.min(cores, 2 + Math.floor((memoryBytes * WORKERS_SHARE) / WORKER_BYTES));
}

/** The threads, memory and temporary folder of one job. */
export class Workspace {
  readonly memoryBytes: number;
  /** Aborts when the job does, for any reason. */
  readonly signal: AbortSignal;
  readonly executor: Executor;
  readonly isOwnExecutor: boolean;
  callerWorks: boolean;
  /** Tells how far the current stage is. */
  progress: (() => Progress) | undefined;
  readonly #options: ResourceOptions;
  readonly #controller = new AbortController();
  readonly #running = new Set<Promise<unknown>>();
  readonly #cleanUps: (() => void)[] = [];
  #sparesCaller = false;
  #folder: string;
  #removeFolder: () => void;

  private constructor(options: ResourceOptions) {
    this.#options = options;
    this.memoryBytes = parseMemory(options.memory);
    this.#folder = resolve(options.tmp ?? tmpdir(), `millrace-${uniqueName()}`);
    this.signal = this.#controller.signal;
    this.executor =
      options.executor ?? new ThreadExecutor({ threads: options.threads ?? threadsWithin(this.memoryBytes) });
    this.isOwnExecutor = options.executor === undefined;
    this.callerWorks = this.isOwnExecutor && options.useCallingThread === true;
    this.#removeFolder = temporary(this.#folder);
  }

  /** Does not exist until something is written to it. */
  get folder(): string {
    return this.#folder;
  }

  /** Runs a job, ending it promptly when the signal aborts, and leaves nothing behind. */
  static async use<Result>(options: ResourceOptions, job: (workspace: Workspace) => Promise<Result>): Promise<Result> {
    const { signal, onProgress } = options;
    throwIfAborted(signal);
    const workspace = new Workspace(options);
    let fail: (error: unknown) => void = () => {};
    const failed = new Promise<never>((_, reject) => {
      fail = reject;
    });
    // Also keeps the process alive while the job waits only on shared memory.
    const timer = setInterval(() => {
      try {
        if (workspace.progress) onProgress?.(workspace.progress());
      } catch (error) {
        fail(error);
      }
    }, PROGRESS_EVERY_MS);
    try {
      return await untilAborted(Promise.race([job(workspace), failed]), signal);
    } finally {
      workspace.progress = undefined;
      workspace.#controller.abort();
      await Promise.allSettled(workspace.#running);
      clearInterval(timer);
      // Its threads are idle by now, and nobody needs to wait for them to go.
      if (workspace.isOwnExecutor) void (workspace.executor as ThreadExecutor).close();
      for (const cleanUp of workspace.#cleanUps.splice(0)) cleanUp();
      workspace.#removeFolder();
    }
  }

  /** Calls it when the job ends, or at once if it has. */
  onEnd(cleanUp: () => void): void {
    if (this.signal.aborted) cleanUp();
    else this.#cleanUps.push(cleanUp);
  }

  /** For work that may never end, such as a regular expression's. Only a worker can be stopped in the middle of it. */
  spareCaller(): void {
    this.#sparesCaller = true;
    this.callerWorks = false;
  }

  /** Frees the memory of the job's own threads, when the rest of it runs on the calling thread. */
  async dismissWorkers(): Promise<void> {
    if (this.isOwnExecutor) await (this.executor as ThreadExecutor).close();
  }

  /** Throws if the job was stopped while this thread was busy. Ctrl-C is only heard between two turns of the event loop. */
  async checkSignal(): Promise<void> {
    for (let turn = 0; turn < 2; turn++) await new Promise(setImmediate);
    throwIfAborted(this.signal);
  }

  /** Other machines do not see this one's temporary folder, but they do see the folder of an input. */
  shareFolderWith(input: string | undefined): void {
    if (this.executor.inProcess || this.#options.tmp !== undefined || input === undefined) return;
    throwIfAborted(this.signal);
    this.#removeFolder();
    this.#folder = resolve(dirname(realpathSync(input)), `.millrace-${uniqueName()}`);
    this.#removeFolder = temporary(this.#folder);
  }

  /** How many threads a stage of this size should use; 0 means only the caller's. */
  threadsFor(bytes: number): number {
    return Math.max(this.#threadsWorthStarting(bytes), Number(this.#sparesCaller));
  }

  #threadsWorthStarting(bytes: number): number {
    const { concurrency, inProcess } = this.executor;
    if (!inProcess && bytes <= WORTH_A_CLUSTER_BYTES) return 0;
    if (!this.isOwnExecutor) return concurrency;
    if (this.#options.threads !== undefined && concurrency > 1) return concurrency;
    if (bytes <= (this.callerWorks ? WORTH_A_WORKER_BYTES : NO_STALL_BYTES) || (this.callerWorks && concurrency === 1))
      return 0;
    return Math.min(concurrency, Math.ceil(bytes / WORTH_A_WORKER_BYTES));
  }

  /** Starts the threads that these inputs will need, so that they are up by the time that the job is planned. */
  expect(sources: readonly Source[]): void {
    const bytes = sources.reduce((sum, { stats }) => sum + (stats?.size ?? 0), 0);
    if (!this.isOwnExecutor || bytes <= WORTH_A_WORKER_BYTES) return;
    (this.executor as ThreadExecutor).warm(this.threadsFor(bytes) - Number(this.callerWorks), ownTasksUrl());
  }

  /** Ends the current stage's progress on its true total. */
  endStage(): void {
    if (this.progress) this.#options.onProgress?.(this.progress());
    this.progress = undefined;
  }

  /** Runs one of millrace's own tasks, on the workers or else on the calling thread alone. */
  execute<Part, Result, Event = unknown>(job: OwnJob<Part, Result, Event>, onCaller: boolean): Promise<void> {
    return this.#watch(job, (whole) => (onCaller ? executeOnCaller(whole, job.task) : this.executor.execute(whole)));
  }

  /** For a task that is `Pausable`: the calling thread takes parts as a worker does, if it may work. */
  executeTogether<Part, Result>(job: OwnJob<Part, Result, never>): Promise<void> {
    if (!this.callerWorks) return this.execute(job, false);
    return this.#watch(job, (whole) =>
      (this.executor as ThreadExecutor).executeWith(new CallingThread(job.task), whole),
    );
  }

  /** The errors of millrace's own tasks speak for themselves. */
  #watch<Part, Result, Event>(
    job: OwnJob<Part, Result, Event>,
    start: (whole: Job<Part, Result, Event>) => Promise<void>,
  ): Promise<void> {
    const { module, exportName } = job.task;
    const running = start({ ...job, task: { module, exportName }, signal: this.signal }).catch((error: unknown) => {
      const isWrapped =
        error instanceof MillraceError && error.code === "TASK_FAILED" && error.cause instanceof MillraceError;
      throw isWrapped ? error.cause : error;
    });
    this.#running.add(running);
    return running;
  }
}
