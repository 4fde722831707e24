import { setTimeout as sleep } from "node:timers/promises";
import type { Queue } from "bullmq";
import type { Redis } from "ioredis";
import { abortError, MillraceError, messageOf } from "../../common/errors.js";
import { uniqueName } from "../../common/temporary.js";
import { untilAborted } from "../../common/until-aborted.js";
import type { Executor, Job } from "../../pool/executor.js";
import { revive } from "../../pool/failure-error.js";
import { JobRun } from "../../pool/job-run.js";
import { serverError } from "./connection.js";
import { inputsIn, versionOf } from "./files.js";
import { encode, jobKey, KEY_LIFE_MS, type PartData, type Reply, type Setup } from "./protocol.js";
import { nameTask } from "./task-names.js";

/** One to run and one to follow, so that no thread waits for the caller. */
const PARTS_PER_THREAD = 2;
/** For workers that are not counted yet. */
const SPARE_PARTS = 4;
/** How many checks in a row must miss a part. At the first, its reply may be on its way. */
const MISSES_BEFORE_RESENDING = 3;
const STOPPING_MS = 2000;
const STOPPING_POLL_MS = 25;

/** What the jobs of one caller share. */
export interface Link {
  redis: Redis;
  queue: Queue<PartData>;
  address: string;
  caller: string;
  version: string;
  cluster: Pick<Executor, "concurrency">;
}

interface SentPart {
  /** Set once BullMQ has it. */
  data?: PartData;
  misses: number;
}

/** The caller's side of one job: it keeps the queue topped up with parts, and takes each one's first answer. */
export class RemoteJob {
  readonly id = uniqueName();
  /** Settles once nothing of the job is left in Redis. */
  readonly ended: Promise<void>;
  readonly #link: Link;
  readonly #run: JobRun;
  /** The parts with no answer yet, by index. */
  readonly #sent = new Map<number, SentPart>();
  readonly #versions = new Map<string, Promise<string>>();
  readonly #sharedInputs: string[];
  #setup: Buffer | undefined;
  #isOver = false;

  constructor(job: Job, link: Link) {
    const { signal } = job;
    this.#link = link;
    this.#sharedInputs = inputsIn(job.shared);
    let onEnd: (failure: { error: unknown } | undefined) => void = () => {};
    this.#run = new JobRun(job, link.cluster.concurrency + SPARE_PARTS, {
      onReady: () => this.#dispatch(),
      onEnd: (failure) => {
        this.#isOver = true;
        onEnd(failure);
      },
    });
    const onAbort = (): void => this.fail(abortError(signal as AbortSignal));
    signal?.addEventListener("abort", onAbort);
    this.ended = new Promise<{ error: unknown } | undefined>((resolve) => (onEnd = resolve)).then(async (failure) => {
      signal?.removeEventListener("abort", onAbort);
      await Promise.all([this.#run.cleanUp(), this.#withdraw()]);
      if (failure) throw failure.error;
    });
    this.#start().catch((error) => this.#onServerFailure(error));
  }

  fail(error: unknown): void {
    this.#run.fail(error);
  }

  receive(reply: Reply): void {
    // A part that ran twice answers twice.
    if (this.#isOver || !this.#sent.has(reply.index)) return;
    if (reply.kind === "failure") {
      this.fail(revive(reply.thrown));
    } else if (reply.kind === "event") {
      this.#run.onEvent(reply.value, reply.index);
    } else {
      this.#sent.delete(reply.index);
      this.#run.onResult(reply.value, reply.index);
      this.#run.advance();
      this.#dispatch();
    }
  }

  /** Renews the job, and sends again whatever a restart of the server or a dropped connection has lost. */
  async keepAlive(): Promise<void> {
    const { redis, queue } = this.#link;
    if (!this.#setup || this.#isOver) return;
    if (!(await redis.pexpire(jobKey(this.id), KEY_LIFE_MS))) await this.#storeSetup(this.#setup);
    const checks = [...this.#sent].map(async ([index, sent]) => {
      if (!sent.data) return;
      sent.misses = (await redis.exists(queue.toKey(this.#partId(index)))) ? 0 : sent.misses + 1;
      if (sent.misses >= MISSES_BEFORE_RESENDING) await this.#enqueue(sent.data);
    });
    await Promise.all(checks);
    this.#dispatch();
  }

  async hasRunningPart(): Promise<boolean> {
    const { redis, queue } = this.#link;
    const locks = [...this.#sent.keys()].map((index) => `${queue.toKey(this.#partId(index))}:lock`);
    return locks.length > 0 && (await redis.exists(locks)) > 0;
  }

  async #start(): Promise<void> {
    const { task, preload, shared, timeoutMs, onEvent } = this.#run.job;
    const isMap = task.exportName === "mapGroup" && preload !== undefined;
    const name = await nameTask(isMap ? preload : task);
    const setup: Setup = { task: name, isMap, shared, timeoutMs, wantsEvents: onEvent !== undefined };
    const encoded = encodeOrExplain(setup, "the shared data");
    await this.#storeSetup(encoded);
    this.#setup = encoded;
    this.#run.advance();
    this.#dispatch();
  }

  async #storeSetup(setup: Buffer): Promise<void> {
    if (!this.#isOver) await this.#link.redis.set(jobKey(this.id), setup, "PX", KEY_LIFE_MS);
  }

  #dispatch(): void {
    const mostSent = this.#link.cluster.concurrency * PARTS_PER_THREAD + SPARE_PARTS;
    while (!this.#isOver && this.#run.hasPart && this.#sent.size < mostSent) {
      const { index, part } = this.#run.claim();
      this.#send(index, part).catch((error) => this.#onServerFailure(error));
      this.#run.advance();
    }
  }

  /** Has copied the part by the time it first waits. */
  async #send(index: number, part: unknown): Promise<void> {
    const { version, caller } = this.#link;
    const encoded = encodeOrExplain(part, `part ${index}`, index).toString("base64");
    const sent: SentPart = { misses: 0 };
    this.#sent.set(index, sent);
    const files: PartData["files"] = {};
    for (const path of [...this.#sharedInputs, ...inputsIn(part)]) {
      if (!this.#versions.has(path)) this.#versions.set(path, versionOf(path));
      files[path] = await (this.#versions.get(path) as Promise<string>);
    }
    const data = { version, caller, job: this.id, index, files, part: encoded };
    await this.#enqueue(data);
    sent.data = data;
  }

  async #enqueue(data: PartData): Promise<void> {
    if (this.#isOver || !this.#sent.has(data.index)) return;
    await this.#link.queue.add("part", data, {
      jobId: this.#partId(data.index),
      attempts: this.#run.job.attempts ?? 1,
      removeOnComplete: true,
      removeOnFail: true,
    });
  }

  /** Waits a little for running parts to stop, so that none writes to a folder that the caller is about to remove. */
  async #withdraw(): Promise<void> {
    const { redis, queue } = this.#link;
    const patience = AbortSignal.timeout(STOPPING_MS);
    const remove = async (index: number): Promise<void> => {
      while (!(await queue.remove(this.#partId(index)))) await sleep(STOPPING_POLL_MS, undefined, { signal: patience });
    };
    const removing = Promise.all([redis.del(jobKey(this.id)), ...[...this.#sent.keys()].map(remove)]);
    // If this fails, the job's key expires, and workers then drop its parts.
    await untilAborted(removing, patience).catch(() => {});
  }

  #partId(index: number): string {
    return `${this.id}-${index}`;
  }

  #onServerFailure(error: unknown): void {
    this.fail(serverError(this.#link.address, error));
  }
}

function encodeOrExplain(value: unknown, subject: string, part?: number): Buffer {
  try {
    return encode(value);
  } catch (cause) {
    const message = `${subject} cannot be sent to the cluster: ${messageOf(cause)}`;
    throw new MillraceError("TASK_FAILED", message, { cause, position: part === undefined ? undefined : { part } });
  }
}
