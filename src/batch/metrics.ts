import { createHistogram } from "node:perf_hooks";
import { tell } from "../common/tell.js";
import type { FlushReason } from "./types.js";

/** Over the batcher's life, to two significant figures. */
export interface Latency {
  count: number;
  meanMs: number;
  p50Ms: number;
  p99Ms: number;
  maxMs: number;
}

/** Counts are of messages unless they say otherwise. With nothing pending, `received` is `acked + nacked`. */
export interface BatcherMetrics {
  name: string;
  received: number;
  /** Written or dead-lettered. */
  acked: number;
  nacked: number;
  /** Refused for good, whether then dead-lettered or nacked. */
  invalid: number;
  deadLettered: number;
  /** Attempts at a write or a dead-letter call that met a passing fault. */
  faults: number;
  /** Groups of acks or nacks of which one failed or timed out: the queue may deliver those messages again. */
  ackFailures: number;
  /** Batches sent, by why they went. */
  batches: Record<FlushReason, number>;
  pending: number;
  /** How many writes may run at once just now. */
  workers: number;
  busyWorkers: number;
  /** Of each call of `write`. */
  writeLatency: Latency;
  /** Of acking the messages of one write. */
  ackLatency: Latency;
}

export type TimedStep = "write" | "ack";
export type TimingListener = (step: TimedStep, ms: number) => void;

const LONGEST_MICROSECONDS = 2 ** 42;

/** The running totals of one batcher. */
export class Tally {
  readonly counts = { received: 0, acked: 0, nacked: 0, invalid: 0, deadLettered: 0, faults: 0, ackFailures: 0 };
  readonly batches: Record<FlushReason, number> = { count: 0, bytes: 0, age: 0, pressure: 0, end: 0, close: 0 };
  readonly listeners = new Set<TimingListener>();
  readonly #microseconds = {
    write: createHistogram({ highest: LONGEST_MICROSECONDS, figures: 2 }),
    ack: createHistogram({ highest: LONGEST_MICROSECONDS, figures: 2 }),
  };

  /** Records a step that began at `startMs` on the clock of `performance.now`. */
  time(step: TimedStep, startMs: number): void {
    const ms = performance.now() - startMs;
    this.#microseconds[step].record(Math.max(1, Math.round(ms * 1000)));
    for (const listener of this.listeners) tell(listener, step, ms);
  }

  latency(step: TimedStep): Latency {
    const histogram = this.#microseconds[step];
    const { count } = histogram;
    const toMs = (microseconds: number): number => (count === 0 ? 0 : microseconds / 1000);
    return {
      count,
      meanMs: toMs(histogram.mean),
      p50Ms: toMs(histogram.percentile(50)),
      p99Ms: toMs(histogram.percentile(99)),
      maxMs: toMs(histogram.max),
    };
  }
}
