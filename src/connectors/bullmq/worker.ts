import type { Worker } from "bullmq";
import type { Redis } from "ioredis";
import { checkCallbacks } from "../../common/check-callbacks.js";
import { checkOptions } from "../../common/check-options.js";
import { invalidOption } from "../../common/errors.js";
import { tell } from "../../common/tell.js";
import { LONGEST_TIMER_MS } from "../../common/timers.js";
import { parseCount } from "../../common/units.js";
import { untilAborted } from "../../common/until-aborted.js";
import { shareOfMemory } from "../../engine/runs/run.js";
import { parseMemory } from "../../engine/workspace.js";
import { defaultThreads } from "../../pool/default-threads.js";
import type { Rules } from "./admit.js";
import { type ClusterNotice, type Connection, connect, serverError } from "./connection.js";
import { resolveFolder } from "./files.js";
import { PartServer } from "./part-server.js";
import { type PartData, QUEUE } from "./protocol.js";
import { identifyModule } from "./task-names.js";

const DEFAULT_LEASE_MS = 10_000;
const SHORTEST_LEASE_MS = 500;
const RETRY_MS = 250;
/** One worker's search for lost parts holds off every other's for its own interval, so a long lease must not set it. */
const LONGEST_SEARCH_INTERVAL_MS = 500;

export interface WorkerOptions {
  /** How many parts it runs at once. Defaults to the number of cores, or the container's CPU quota if that is less. */
  threads?: number | string;
  /** The task modules that callers may run, beside millrace's own. */
  tasks?: readonly (URL | string)[];
  /** Inputs and temporary files must be below one of these. Defaults to the working folder. */
  folders?: readonly string[];
  /** Past this, a group-by spills. Defaults to a quarter of the machine's or container's memory. */
  memory?: number | string;
  /** If the worker is silent for this long, its parts go to others. Defaults to 10 s. */
  leaseMs?: number;
  /** Hears of failed parts and of trouble with the server. */
  onNotice?(notice: ClusterNotice): void;
  /** Aborts connecting. */
  signal?: AbortSignal;
}

/** Takes parts from a cluster's queue, and runs them on its threads. */
export class ClusterWorker implements AsyncDisposable {
  readonly threads: number;
  /** With links resolved. */
  readonly folders: readonly string[];
  readonly #redis: Redis;
  readonly #server: PartServer;
  readonly #worker: Worker<PartData>;
  #closing: Promise<void> | undefined;

  private constructor(
    { bullmq, redis, address }: Connection,
    rules: Rules,
    threads: number,
    { leaseMs = DEFAULT_LEASE_MS, onNotice }: WorkerOptions,
  ) {
    const notify = (notice: ClusterNotice): void => tell(onNotice, notice);
    this.threads = threads;
    this.folders = rules.folders;
    this.#redis = redis;
    this.#server = new PartServer(redis, rules, threads, notify);
    this.#worker = new bullmq.Worker<PartData>(QUEUE, (part) => this.#server.serve(part), {
      connection: redis,
      // Callers count the cluster's threads from these names.
      name: `threads-${threads}`,
      concurrency: threads,
      lockDuration: leaseMs,
      stalledInterval: Math.min(Math.ceil(leaseMs / 4), LONGEST_SEARCH_INTERVAL_MS),
      // The part server gives up on such a part itself, as it can tell the caller.
      maxStalledCount: Number.MAX_SAFE_INTEGER,
      runRetryDelay: RETRY_MS,
    });
    let isDown = false;
    redis.on("reconnecting", () => {
      if (!isDown) notify({ kind: "no-server", message: `lost Redis at ${address}; reconnecting` });
      isDown = true;
    });
    redis.on("ready", () => {
      if (isDown) notify({ kind: "resumed", message: `Redis at ${address} is back` });
      isDown = false;
    });
    this.#worker.on("error", (error) => {
      if (!isDown && !this.#closing) notify({ kind: "server-error", message: serverError(address, error).message });
    });
  }

  static async start(url: string, rules: Rules, threads: number, options: WorkerOptions): Promise<ClusterWorker> {
    const connection = await connect(url, options.signal);
    const worker = new ClusterWorker(connection, rules, threads, options);
    try {
      await untilAborted(worker.#worker.waitUntilReady(), options.signal);
      return worker;
    } catch (error) {
      await worker.close();
      throw serverError(connection.address, error);
    }
  }

  /** Takes no more parts, finishes those under way, and disconnects. */
  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #close(): Promise<void> {
    // With no server, no result could be handed in.
    await this.#worker.close(this.#redis.status !== "ready");
    await this.#server.close();
    this.#redis.disconnect();
  }
}

/** Resolves once the worker is taking parts. */
export async function startWorker(url: string, options: WorkerOptions = {}): Promise<ClusterWorker> {
  checkOptions(options, ["threads", "tasks", "folders", "memory", "leaseMs", "onNotice"]);
  const { tasks = [], folders = ["."], leaseMs = DEFAULT_LEASE_MS } = options;
  if (!Array.isArray(tasks) || !Array.isArray(folders)) throw invalidOption("tasks and folders take arrays");
  if (!Number.isSafeInteger(leaseMs) || leaseMs < SHORTEST_LEASE_MS || leaseMs > LONGEST_TIMER_MS) {
    throw invalidOption(`--lease takes whole milliseconds, from ${SHORTEST_LEASE_MS}ms to 24d`);
  }
  checkCallbacks(options, ["onNotice"]);
  const threads = parseCount(options.threads ?? defaultThreads(), "--threads", 1);
  const rules: Rules = {
    budgetBytes: shareOfMemory(parseMemory(options.memory), threads),
    tasks: await Promise.all(tasks.map(identifyModule)),
    folders: await Promise.all(folders.map(resolveFolder)),
  };
  return ClusterWorker.start(url, rules, threads, options);
}
