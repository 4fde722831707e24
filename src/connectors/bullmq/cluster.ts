import { setTimeout as sleep } from "node:timers/promises";
import type { Queue } from "bullmq";
import type { Redis } from "ioredis";
import { checkCallbacks } from "../../common/check-callbacks.js";
import { checkOptions } from "../../common/check-options.js";
import { invalidOption, MillraceError, throwIfAborted } from "../../common/errors.js";
import { tell } from "../../common/tell.js";
import { uniqueName } from "../../common/temporary.js";
import { waitAtMost } from "../../common/timers.js";
import { untilAborted } from "../../common/until-aborted.js";
import type { Executor, Job } from "../../pool/executor.js";
import { type ClusterNotice, type Connection, connect, serverError } from "./connection.js";
import { decode, jobKey, ownVersion, type PartData, QUEUE, type Reply, repliesKey } from "./protocol.js";
import { type Link, RemoteJob } from "./remote-job.js";

const DEFAULT_WAIT_MS = 30_000;
const BEAT_MS = 500;
/** Trouble that lasts this long is worth a word. */
const NOTICE_MS = 1000;
const REPLIES_PER_READ = 256;
const BLOCK_SECONDS = 5;

export interface ClusterOptions {
  /** How long jobs wait with no worker, or with no answer from the server, before they fail. Defaults to 30 s. */
  waitMs?: number;
  /** Hears that jobs are waiting, and that they go on. By default that is a process warning. */
  onNotice?(notice: ClusterNotice): void;
  /** Aborts connecting. A job takes a signal of its own. */
  signal?: AbortSignal;
}

type Trouble = "no-worker" | "no-server";

/** Runs jobs on the workers of one Redis or Valkey database. */
export class Cluster implements Executor, AsyncDisposable {
  readonly inProcess = false;
  readonly #link: Link;
  readonly #waitMs: number;
  readonly #onNotice: (notice: ClusterNotice) => void;
  /** A connection of its own, as it blocks. */
  readonly #reader: Redis;
  readonly #jobs = new Map<string, RemoteJob>();
  readonly #timer: NodeJS.Timeout;
  #threadCount = 0;
  #isAttended = true;
  #isChecking = false;
  #troubleMs = 0;
  #reported: Trouble | undefined;
  #closing: Promise<void> | undefined;

  private constructor({ bullmq, redis, address }: Connection, options: ClusterOptions) {
    const queue: Queue<PartData> = new bullmq.Queue(QUEUE, {
      connection: redis,
      // Replies have a list of their own, so nothing reads BullMQ's log of events.
      streams: { events: { maxLen: 0 } },
    });
    // A failure also reaches the command that it concerns.
    queue.on("error", () => {});
    this.#link = { redis, queue, address, caller: uniqueName(), version: ownVersion(), cluster: this };
    this.#waitMs = options.waitMs ?? DEFAULT_WAIT_MS;
    this.#onNotice = options.onNotice ?? (({ message }) => process.emitWarning(message, "MillraceWarning"));
    this.#reader = redis.duplicate().on("error", () => {});
    this.#timer = setInterval(() => this.#beat(), BEAT_MS);
    process.on("exit", this.#onExit);
    void this.#readReplies();
  }

  static async connect(url: string, options: ClusterOptions): Promise<Cluster> {
    const connection = await connect(url, options.signal);
    const cluster = new Cluster(connection, options);
    try {
      await untilAborted(cluster.#countThreads(), options.signal);
      return cluster;
    } catch (error) {
      await cluster.close();
      throw serverError(connection.address, error);
    }
  }

  /** The threads of the workers that are up, and at least 1. */
  get concurrency(): number {
    return Math.max(this.#threadCount, 1);
  }

  async execute<Part, Result, Event>(job: Job<Part, Result, Event>): Promise<void> {
    if (this.#closing) throw closedError();
    throwIfAborted(job.signal);
    if (this.#jobs.size === 0) this.#troubleMs = 0;
    const remote = new RemoteJob(job, this.#link);
    this.#jobs.set(remote.id, remote);
    await remote.ended.finally(() => this.#jobs.delete(remote.id));
  }

  /** Fails the jobs under way, takes their parts off the queue, and disconnects. */
  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #close(): Promise<void> {
    clearInterval(this.#timer);
    process.off("exit", this.#onExit);
    this.#failJobs(closedError());
    await Promise.allSettled([...this.#jobs.values()].map(({ ended }) => ended));
    const { redis, caller } = this.#link;
    this.#reader.disconnect();
    // Unread replies also expire, so a server that does not answer is not waited for.
    await waitAtMost(redis.del(repliesKey(caller)), BEAT_MS).catch(() => {});
    // The queue only borrows this connection.
    redis.disconnect();
  }

  /** For `process.exit`, as on a closed pipe. The command is written at once, and workers then drop the jobs' parts. */
  readonly #onExit = (): void => {
    const { redis, caller } = this.#link;
    redis.del(repliesKey(caller), ...[...this.#jobs.keys()].map(jobKey)).catch(() => {});
  };

  async #readReplies(): Promise<void> {
    const key = repliesKey(this.#link.caller);
    while (!this.#closing) {
      try {
        const first = await this.#reader.blpopBuffer(key, BLOCK_SECONDS);
        if (!first) continue;
        this.#deliver(first[1]);
        for (const bytes of (await this.#reader.lpopBuffer(key, REPLIES_PER_READ)) ?? []) this.#deliver(bytes);
      } catch (error) {
        if (this.#closing) return;
        this.#failJobs(serverError(this.#link.address, error));
        await sleep(BEAT_MS);
      }
    }
  }

  #deliver(bytes: Buffer): void {
    const reply = decode<Reply>(bytes);
    this.#jobs.get(reply.job)?.receive(reply);
  }

  /** Trouble is timed in beats, so that a stall of this process is not blamed on the cluster. */
  #beat(): void {
    const { address, redis } = this.#link;
    const trouble =
      this.#isChecking || redis.status !== "ready" ? "no-server" : this.#isAttended ? undefined : "no-worker";
    if (!this.#isChecking) void this.#check();
    this.#troubleMs = trouble && this.#jobs.size > 0 ? this.#troubleMs + BEAT_MS : 0;
    if (!trouble || this.#jobs.size === 0) {
      if (this.#reported && !trouble)
        tell(this.#onNotice, { kind: "resumed", message: "the cluster is at work again" });
      this.#reported = undefined;
      return;
    }
    const problem =
      trouble === "no-server"
        ? `Redis at ${address} does not answer`
        : `no worker is running: start one with millrace worker --cluster ${address}`;
    if (this.#troubleMs >= this.#waitMs) {
      this.#failJobs(new MillraceError(trouble === "no-server" ? "CONNECTION_FAILED" : "TIMED_OUT", problem));
    } else if (this.#troubleMs >= NOTICE_MS && this.#reported !== trouble) {
      this.#reported = trouble;
      tell(this.#onNotice, { kind: trouble, message: `waiting up to ${this.#waitMs / 1000} s, as ${problem}` });
    }
  }

  async #check(): Promise<void> {
    this.#isChecking = true;
    try {
      const jobs = [...this.#jobs.values()];
      await Promise.all([this.#countThreads(), ...jobs.map((job) => job.keepAlive())]);
      // A worker that is shutting down is no longer listed, but still finishes its parts.
      this.#isAttended ||= (await Promise.all(jobs.map((job) => job.hasRunningPart()))).includes(true);
    } catch (error) {
      this.#failJobs(serverError(this.#link.address, error));
    }
    this.#isChecking = false;
  }

  async #countThreads(): Promise<void> {
    const { queue, redis } = this.#link;
    const database = String(redis.options.db ?? 0);
    const workers = (await queue.getWorkers()).filter(({ db = database }) => db === database);
    this.#threadCount = workers.reduce(
      (sum, { rawname = "" }) => sum + Number(/threads-(\d+)$/.exec(rawname)?.[1] ?? 1),
      0,
    );
    this.#isAttended = workers.length > 0;
  }

  #failJobs(error: unknown): void {
    for (const job of this.#jobs.values()) job.fail(error);
  }
}

function closedError(): MillraceError {
  return new MillraceError("CLOSED", "the cluster is closed");
}

/** Connects to a cluster's server. The result is an `executor` for `aggregate` and `createPool`. */
export async function connectCluster(url: string, options: ClusterOptions = {}): Promise<Cluster> {
  checkOptions(options, ["waitMs", "onNotice"]);
  const { waitMs = DEFAULT_WAIT_MS } = options;
  if (typeof waitMs !== "number" || !(waitMs >= 0)) throw invalidOption("waitMs takes a number from 0 up");
  checkCallbacks(options, ["onNotice"]);
  return Cluster.connect(url, options);
}
