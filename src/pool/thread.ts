import { existsSync } from "node:fs";
import type { MessagePort, ResourceLimits, TransferListItem, Worker } from "node:worker_threads";
import { type ErrorCode, MillraceError, messageOf } from "../common/errors.js";
import { LONGEST_TIMER_MS } from "../common/timers.js";
import type { Job } from "./executor.js";
import { failureError } from "./failure-error.js";
import type { JobSetup, Link, Reply, Request } from "./protocol.js";

/** A part's clock starts once its thread is up and its task is loaded, which get this long on top. */
const LOADING_MS = 10_000;

/** One run of one part. Exactly one of `onResult` and `onFailure` is called, unless the thread is stopped first. */
export interface Assignment {
  readonly jobId: number;
  readonly job: Job;
  readonly index: number;
  onEvent(event: unknown): void;
  onResult(result: unknown): void;
  onFailure(error: MillraceError): void;
}

/** What an executor needs of a thread. */
export type PartRunner = Pick<Thread, "isAlive" | "assignment" | "run" | "forget" | "stop">;

/** A worker thread that runs one part at a time, and keeps the process alive only while it does. */
export class Thread {
  readonly exited: Promise<void>;
  readonly #worker: Worker;
  readonly #port: MessagePort;
  readonly #unreadEvents = new Int32Array(new SharedArrayBuffer(4));
  readonly #knownJobs = new Set<number>();
  #assignment: Assignment | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isAlive = true;

  constructor(workerUrl: URL, resourceLimits: ResourceLimits | undefined) {
    const { MessageChannel, Worker } = workerThreads();
    // A channel of our own leaves `parentPort` to the task.
    const { port1, port2 } = new MessageChannel();
    const link: Link = { port: port2, unreadEvents: this.#unreadEvents };
    // A thread inherits --input-type, with which Node refuses to start from a file.
    const fromText = process.execArgv.some((flag) => flag.startsWith("--input-type"));
    this.#worker = new Worker(fromText ? `import(${JSON.stringify(workerUrl)})` : workerUrl, {
      eval: fromText,
      workerData: { millrace: link },
      transferList: [port2],
      resourceLimits,
    });
    this.#port = port1;
    port1.on("message", (reply: Reply) => this.#receive(reply));
    port1.on("messageerror", (cause) => this.#abandon("TASK_FAILED", `sent what cannot be read: ${cause}`, cause));
    this.#worker.on("error", (cause) => this.#onCrash(cause, workerUrl));
    this.exited = new Promise((resolve) => {
      this.#worker.on("exit", (status) => {
        this.#onDeath("WORKER_EXITED", `ended its thread with exit code ${status}`);
        resolve();
      });
    });
    port1.unref();
    this.#worker.unref();
  }

  get isAlive(): boolean {
    return this.#isAlive;
  }

  get assignment(): Assignment | undefined {
    return this.#assignment;
  }

  /** Throws, and stays free, if the part or the shared data cannot be cloned. */
  run(assignment: Assignment, part: unknown, transfer: readonly TransferListItem[] | undefined): void {
    const { jobId, job, index } = assignment;
    const setup = this.#knownJobs.has(jobId) ? undefined : setupOf(job);
    this.#port.postMessage({ kind: "run", jobId, setup, index, part } satisfies Request, transfer);
    this.#knownJobs.add(jobId);
    this.#assignment = assignment;
    this.#worker.ref();
    this.#startClock(LOADING_MS);
  }

  load(module: string): void {
    this.#port.postMessage({ kind: "load", module } satisfies Request);
  }

  /** Frees a finished job's state and shared data. */
  forget(jobId: number): void {
    if (this.#knownJobs.delete(jobId)) this.#port.postMessage({ kind: "forget", jobId } satisfies Request);
  }

  stop(): Promise<void> {
    this.#release();
    this.#isAlive = false;
    void this.#worker.terminate();
    return this.exited;
  }

  #receive(reply: Reply): void {
    const assignment = this.#assignment;
    if (!assignment) return;
    if (reply.kind === "started") {
      this.#startClock(0);
    } else if (reply.kind === "event") {
      Atomics.sub(this.#unreadEvents, 0, 1);
      Atomics.notify(this.#unreadEvents, 0);
      assignment.onEvent(reply.value);
    } else if (reply.kind === "result") {
      this.#release();
      assignment.onResult(reply.value);
    } else {
      const { job, index } = assignment;
      this.#release();
      assignment.onFailure(failureError(reply.failure, job.preload ?? job.task, `part ${index}`, { part: index }));
    }
  }

  /** Reads the replies that wait on the port, at most until the current part is answered. */
  #catchUp(shouldGoOn: () => boolean): void {
    const assignment = this.#assignment;
    while (assignment && this.#assignment === assignment && shouldGoOn()) {
      const received = workerThreads().receiveMessageOnPort(this.#port);
      if (!received) return;
      this.#receive(received.message);
    }
  }

  #startClock(graceMs: number): void {
    const timeoutMs = this.#assignment?.job.timeoutMs;
    if (timeoutMs === undefined) return;
    clearTimeout(this.#timer);
    const timer = setTimeout(
      () => {
        // If this thread was busy, the part may have finished in time unheard: behind its unread events.
        let repliesLeft = Atomics.load(this.#unreadEvents, 0) + 2;
        this.#catchUp(() => repliesLeft-- > 0);
        if (this.#timer === timer) this.#abandon("TIMED_OUT", "ran past its timeout");
      },
      Math.min(timeoutMs + graceMs, LONGEST_TIMER_MS),
    );
    this.#timer = timer;
  }

  #onCrash(cause: unknown, workerUrl: URL): void {
    if ((cause as NodeJS.ErrnoException | undefined)?.code === "ERR_WORKER_OUT_OF_MEMORY") {
      this.#onDeath("OUT_OF_MEMORY", "ran out of memory", cause);
    } else if (existsSync(workerUrl)) {
      this.#onDeath("TASK_FAILED", `failed: ${messageOf(cause)}`, cause);
    } else {
      const advice = "leave millrace out of the bundle, or put its dist/worker.js there";
      this.#onDeath("TASK_NOT_LOADED", `cannot start, as ${workerUrl} is missing: ${advice}`, cause);
    }
  }

  #onDeath(code: ErrorCode, what: string, cause?: unknown): void {
    this.#isAlive = false;
    this.#catchUp(() => true);
    this.#abandon(code, what, cause);
  }

  /** Gives up the thread, and fails the part that it was running. */
  #abandon(code: ErrorCode, what: string, cause?: unknown): void {
    const assignment = this.#assignment;
    void this.stop();
    if (!assignment) return;
    const part = assignment.index;
    assignment.onFailure(new MillraceError(code, `part ${part} ${what}`, { cause, position: { part } }));
  }

  #release(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#assignment) this.#worker.unref();
    this.#assignment = undefined;
  }
}

/** A small job starts no thread, and ends sooner for not loading this. */
function workerThreads(): typeof import("node:worker_threads") {
  return process.getBuiltinModule("node:worker_threads");
}

function setupOf({ task, preload, shared, timeoutMs, onEvent }: Job): JobSetup {
  return { task, preload, shared, isTimed: timeoutMs !== undefined, wantsEvents: onEvent !== undefined };
}
