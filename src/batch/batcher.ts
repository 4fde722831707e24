import { setImmediate } from "node:timers/promises";
import { Change } from "../common/change.js";
import { abortError, MillraceError, throwIfAborted } from "../common/errors.js";
import type { AnyIterable } from "../common/iterables.js";
import { Acknowledger } from "./acknowledger.js";
import { type Batch, BatchQueue } from "./batch-queue.js";
import { BatchWriter } from "./batch-writer.js";
import { type BatcherMetrics, Tally, type TimingListener } from "./metrics.js";
import { type Intake, Reading } from "./reading.js";
import { checkDelay, resolveSettings, type Settings } from "./settings.js";
import type { BatcherOptions, Message } from "./types.js";
import { Waits } from "./waits.js";
import { Workers } from "./workers.js";

/** A source and a sink that never wait for I/O would otherwise starve timers and signals. */
const BATCHES_PER_TURN = 64;

export interface ConsumeOptions {
  /** Stops reading. The call rejects with `ABORTED` once what it had read is settled. */
  signal?: AbortSignal;
}

/** Gathers rows or messages into batches for `write`, and acknowledges each only once it is written. */
export function createBatcher<Row, Key = undefined>(options: BatcherOptions<Row, Key>): Batcher<Row> {
  return new Batcher(options);
}

export class Batcher<Row> implements AsyncDisposable {
  readonly name: string;
  readonly #settings: Settings<Row>;
  readonly #signal: AbortSignal | undefined;
  readonly #queue: BatchQueue<Row>;
  readonly #workers: Workers;
  readonly #acknowledger: Acknowledger<Row>;
  readonly #writer: BatchWriter<Row>;
  readonly #waits = new Waits();
  readonly #tally = new Tally();
  readonly #released = new Change();
  readonly #readings = new Set<Reading<Row>>();
  #delivered = 0;
  #lastTurn = Promise.resolve();
  #closed: Promise<void> | undefined;

  constructor(options: BatcherOptions<Row>) {
    const settings = resolveSettings(options);
    throwIfAborted(options.signal);
    this.name = String(options.name ?? "default");
    this.#settings = settings;
    this.#queue = new BatchQueue(settings, () => this.#dispatch());
    this.#workers = new Workers(settings.minWorkers, settings.maxWorkers);
    this.#acknowledger = new Acknowledger(settings, this.#waits, this.#tally);
    this.#writer = new BatchWriter(settings, this.#waits, this.#tally, this.#acknowledger);
    this.#signal = options.signal;
    this.#signal?.addEventListener("abort", this.#abort);
  }

  /** Resolves once the row is written or dead-lettered. With no room it rejects at once with `QUEUE_FULL`. */
  add(row: Row): Promise<void> {
    return new Promise((ack, nack) => {
      this.#checkOpen();
      if (!this.#queue.hasRoom) {
        const message = `the batcher is full, with ${this.#queue.pending} rows pending: await ready() before add()`;
        throw new MillraceError("QUEUE_FULL", message);
      }
      this.#admit([{ data: row, ack, nack }], 0, undefined);
    });
  }

  /** Resolves once there is room to `add` a row. Callers take turns, so that each finds its room. */
  ready(): Promise<void> {
    const turn = this.#lastTurn.then(async () => {
      while (!this.#queue.hasRoom && !this.#closed) await this.#released.next();
      this.#checkOpen();
    });
    // The next caller looks for room a step after this one has resumed, and so has added its row.
    this.#lastTurn = turn.catch(() => {});
    return turn;
  }

  /** Reads until the source ends or the batcher closes, and resolves when all that it read is settled. */
  consume(messages: AnyIterable<Message<Row>>, options: ConsumeOptions = {}): Promise<void> {
    return this.#read(messages, false, options);
  }

  /** Like `consume`, for a source that yields arrays of messages. */
  consumeBatches(pages: AnyIterable<readonly Message<Row>[]>, options: ConsumeOptions = {}): Promise<void> {
    return this.#read(pages, true, options);
  }

  metrics(): BatcherMetrics {
    return {
      name: this.name,
      ...this.#tally.counts,
      batches: { ...this.#tally.batches },
      pending: this.#queue.pending,
      workers: this.#workers.limit,
      busyWorkers: this.#workers.busy,
      writeLatency: this.#tally.latency("write"),
      ackLatency: this.#tally.latency("ack"),
    };
  }

  /** Reports the duration of every write and group of acks, until the returned function is called. */
  onTiming(listener: TimingListener): () => void {
    this.#tally.listeners.add(listener);
    return () => void this.#tally.listeners.delete(listener);
  }

  /** Stops reading, writes what it holds and waits for the acks. Past `timeoutMs`, the rest is nacked. */
  async close({ timeoutMs = this.#settings.closeTimeoutMs }: { timeoutMs?: number } = {}): Promise<void> {
    const giveUp = (): void =>
      this.#waits.end(new MillraceError("CLOSED", "the batcher closed before this was finished"));
    const deadline = setTimeout(giveUp, checkDelay(timeoutMs, "timeoutMs"));
    if (timeoutMs === 0) giveUp();
    for (const reading of this.#readings) reading.stop();
    this.#closed ??= Promise.resolve().then(() => this.#drain());
    await this.#closed;
    clearTimeout(deadline);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  readonly #abort = (): void => {
    this.#waits.end(abortError(this.#signal as AbortSignal));
    void this.close();
  };

  readonly #intake: Intake<Row> = {
    hasRoom: () => this.#queue.hasRoom,
    nextRelease: () => this.#released.next(),
    admit: (page, start, owner) => this.#admit(page, start, owner),
    flush: (batches) => {
      this.#queue.flush(this.#closed ? "close" : "end", batches);
      this.#dispatch();
    },
    turnAway: (page) => {
      const error = new MillraceError("CLOSED", "the message arrived after reading had stopped");
      this.#tally.counts.received += page.length;
      return this.#acknowledger.nack(page, () => error);
    },
  };

  #checkOpen(): void {
    throwIfAborted(this.#signal);
    if (this.#closed) throw new MillraceError("CLOSED", "the batcher is closed");
  }

  async #read(source: AnyIterable<unknown>, isPaged: boolean, { signal }: ConsumeOptions): Promise<void> {
    this.#checkOpen();
    throwIfAborted(signal);
    const reading = new Reading(source, isPaged, this.#intake);
    const stop = (): void => {
      reading.stop();
      this.#released.notify();
    };
    this.#readings.add(reading);
    signal?.addEventListener("abort", stop);
    try {
      await reading.finish();
    } finally {
      signal?.removeEventListener("abort", stop);
      this.#readings.delete(reading);
    }
    throwIfAborted(signal);
    throwIfAborted(this.#signal);
  }

  #admit(page: readonly Message<Row>[], start: number, owner: Set<Batch<Row>> | undefined): number {
    const end = this.#queue.admit(page, start, owner);
    this.#tally.counts.received += end - start;
    this.#dispatch();
    return end;
  }

  #dispatch(): void {
    while (this.#workers.busy < this.#workers.limit) {
      const batch = this.#queue.take();
      if (!batch) return;
      void this.#work(batch);
    }
  }

  async #work(batch: Batch<Row>): Promise<void> {
    const queue = this.#queue;
    this.#workers.start();
    if (batch.reason && !this.#waits.ended) this.#tally.batches[batch.reason]++;
    const { settling } = await this.#writer.deliver(batch);
    if (++this.#delivered % BATCHES_PER_TURN === 0) await setImmediate();
    queue.advance(batch);
    this.#workers.finish(queue.hasFullBatch && !this.#writer.sinkIsFailing && !this.#waits.ended);
    this.#dispatch();
    for (const settled of settling) await settled;
    queue.release(batch);
    this.#dispatch();
    this.#released.notify();
  }

  async #drain(): Promise<void> {
    this.#queue.flush("close");
    this.#dispatch();
    this.#released.notify();
    for (const reading of [...this.#readings]) await reading.settled;
    while (this.#queue.pending > 0) await this.#released.next();
    this.#workers.reset();
    this.#signal?.removeEventListener("abort", this.#abort);
  }
}
