import { setMaxListeners } from "node:events";
import type { Job as QueuedPart } from "bullmq";
import type { Redis } from "ioredis";
import { MillraceError, messageOf } from "../../common/errors.js";
import { describeFailure } from "../../pool/worker/describe-failure.js";
import { type AdmittedJob, admitJob, type Rules, refusal } from "./admit.js";
import type { ClusterNotice } from "./connection.js";
import { PartThreads } from "./part-threads.js";
import {
  type Answer,
  decode,
  encode,
  jobKey,
  KEY_LIFE_MS,
  ownVersion,
  type PartData,
  type Reply,
  repliesKey,
  type Setup,
} from "./protocol.js";

const WATCH_MS = 200;
/** A part that has outlived this many workers may be what kills them. */
const MOST_LOST_WORKERS = 4;
/** In one step, so that no reply is left behind by a job that has just ended. */
const REPLY_IF_WANTED = `
if redis.call("EXISTS", KEYS[1]) == 0 then return end
redis.call("RPUSH", KEYS[2], ARGV[1])
redis.call("PEXPIRE", KEYS[2], ${KEY_LIFE_MS})`;

interface KnownJob {
  number: number;
  stopper: AbortController;
  /** Undefined if the job was over already. */
  admitted: Promise<AdmittedJob | undefined>;
}

/** The worker's side of every job: it runs the parts that BullMQ hands over, and replies to their callers. */
export class PartServer {
  readonly #redis: Redis;
  readonly #rules: Rules;
  readonly #threads: PartThreads;
  readonly #onNotice: (notice: ClusterNotice) => void;
  readonly #version = ownVersion();
  readonly #jobs = new Map<string, KnownJob>();
  readonly #timer = setInterval(() => this.#dropEndedJobs(), WATCH_MS);
  #jobCount = 0;

  constructor(redis: Redis, rules: Rules, threadCount: number, onNotice: (notice: ClusterNotice) => void) {
    this.#redis = redis;
    this.#rules = rules;
    this.#threads = new PartThreads(threadCount);
    this.#onNotice = onNotice;
  }

  /** Throws only to have BullMQ run the part again. */
  async serve({ data, attemptsMade, stalledCounter, opts }: QueuedPart<PartData>): Promise<void> {
    try {
      await this.#run(data, stalledCounter);
    } catch (error) {
      const code = error instanceof MillraceError ? error.code : undefined;
      if (code === "ABORTED") return;
      this.#onNotice({ kind: "part-failed", message: `job ${data.job}: ${messageOf(error)}` });
      if (attemptsMade + 1 < (opts.attempts ?? 1) && code !== "TASK_NOT_LOADED") throw error;
      // With no answer, the caller would send the part again for ever. So a cause that cannot be sent is left out.
      await this.#replyFailure(data, error).catch(() => this.#replyFailure(data, withoutCause(error)));
    }
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    for (const { stopper } of this.#jobs.values()) stopper.abort();
    await this.#threads.close();
  }

  async #run(data: PartData, lostWorkers: number): Promise<void> {
    const { index, version } = data;
    const refuse = (cause: unknown): never => {
      throw refusal(cause, index);
    };
    if (version !== this.#version) {
      refuse(new MillraceError("VERSION_MISMATCH", `it runs millrace ${this.#version}, and the caller ${version}`));
    }
    if (lostWorkers >= MOST_LOST_WORKERS) {
      const message = `part ${index} was lost with its worker ${lostWorkers} times`;
      throw new MillraceError("WORKER_EXITED", message, { position: { part: index } });
    }
    const { number, stopper, admitted } = this.#jobs.get(data.job) ?? this.#meet(data.job);
    const known = await admitted.catch(refuse);
    if (!known) return this.#drop(data.job);
    const part = decode(Buffer.from(data.part, "base64"));
    const checkInputs = await known.admit(part, data.files).catch(refuse);
    await checkInputs().catch(refuse);

    let eventFailure: unknown;
    const onEvent = (value: unknown): void => {
      this.#reply(data, { kind: "event", value }).catch((error) => (eventFailure ??= error));
    };
    const running = this.#threads.run({ jobId: number, job: known.job, index, part, signal: stopper.signal, onEvent });
    // An input that changed meanwhile also explains a failure.
    const value = await running.finally(() => checkInputs().catch(refuse));
    if (eventFailure) throw eventFailure;
    await this.#reply(data, { kind: "result", value });
  }

  #meet(id: string): KnownJob {
    const stopper = new AbortController();
    setMaxListeners(0, stopper.signal);
    const admitted = this.#redis
      .getBuffer(jobKey(id))
      .then((setup) => (setup ? admitJob(decode<Setup>(setup), this.#rules) : undefined));
    const job = { number: this.#jobCount++, stopper, admitted };
    this.#jobs.set(id, job);
    return job;
  }

  async #reply({ caller, job, index }: PartData, answer: Answer): Promise<void> {
    try {
      const reply = encode({ ...answer, job, index } satisfies Reply);
      await this.#redis.eval(REPLY_IF_WANTED, 2, jobKey(job), repliesKey(caller), reply);
    } catch (error) {
      const message = `part ${index} cannot send its ${answer.kind}: ${messageOf(error)}`;
      throw new MillraceError("TASK_FAILED", message, { position: { part: index } });
    }
  }

  #replyFailure(data: PartData, error: unknown): Promise<void> {
    return this.#reply(data, { kind: "failure", thrown: describeFailure("TASK_FAILED", error).thrown });
  }

  #dropEndedJobs(): void {
    if (this.#redis.status !== "ready") return;
    for (const id of this.#jobs.keys()) {
      // If the server refuses, the next look will tell.
      this.#redis.exists(jobKey(id)).then(
        (isLive) => isLive || this.#drop(id),
        () => {},
      );
    }
  }

  #drop(id: string): void {
    const job = this.#jobs.get(id);
    if (!job) return;
    this.#jobs.delete(id);
    job.stopper.abort();
    this.#threads.forget(job.number);
  }
}

function withoutCause(error: unknown): MillraceError {
  if (!(error instanceof MillraceError)) return new MillraceError("TASK_FAILED", messageOf(error));
  return new MillraceError(error.code, error.message, { position: error.position });
}
