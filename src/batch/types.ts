import type { MillraceError } from "../common/errors.js";

/** The batcher calls exactly one of `ack` and `nack`, once, and waits for a promise that it returns. */
export interface Message<Row> {
  readonly data: Row;
  /**
   * Unless the batcher has a `key`, messages with the same ordering key are written in order. A source that has such
   * keys gives this on every message, as "" where there is none.
   */
  readonly orderingKey?: string;
  /** Whether an earlier message of its ordering key was nacked. If so, the batcher nacks this one too, unwritten. */
  readonly followsNacked?: boolean;
  ack(): unknown;
  /** `delayMs` asks the queue to hold the message back for that long before it delivers it again. */
  nack(error: MillraceError, delayMs: number): unknown;
}

export interface WriteContext<Key = unknown> {
  /** Aborts when this attempt times out, or when the deadline of `close` passes. */
  readonly signal: AbortSignal;
  /** What the `key` option returned for these rows. */
  readonly key: Key;
  /** Counts from 1. */
  readonly attempt: number;
  /** The same for every attempt at these rows, and for no other write: a token for idempotent sinks. */
  readonly batchId: string;
}

export interface DeadLetter<Row> {
  readonly data: Row;
  readonly error: MillraceError;
}

export interface RetryOptions {
  /** Tries in all, the first included; may be `Infinity`. Default 10. */
  attempts?: number;
  /** The first pause, which doubles on each failure. Default 100. */
  minDelayMs?: number;
  /** The longest pause. Default 10,000. */
  maxDelayMs?: number;
}

export interface BatcherOptions<Row, Key = unknown> {
  /** Resolves once the rows are written. An `InvalidRowsError` refuses rows; any other error is a passing fault. */
  write(rows: Row[], context: WriteContext<Key>): unknown;
  /** Labels the metrics. Default "default". */
  name?: string;
  /** The most rows in a batch. Default 1,000. */
  maxItems?: number;
  /** The most bytes in a batch; a larger row goes alone. By default rows are not measured. */
  maxBytes?: number;
  /** By default the bytes of a buffer, of a string, or of anything else as JSON. */
  sizeOf?(row: Row): number;
  /** How long the first row of a batch waits for others. Default 1,000. */
  maxWaitMs?: number;
  /** The most messages held unsettled. Default: two batches for each of `workers.max`. */
  maxPending?: number;
  /** The same in bytes. Default: twice `maxBytes` for each of `workers.max`. */
  maxPendingBytes?: number;
  /** Rows of one key share batches with no others, and are written in order. Keys compare as in a `Map`. */
  key?(row: Row): Key;
  /** Concurrent writes: a fixed number, or a range. Default 1 to 10. */
  workers?: number | { min?: number; max?: number };
  retry?: RetryOptions;
  /** The longest that one write, dead-letter call or group of acks may take. Default 30,000. */
  timeoutMs?: number;
  /** Takes invalid rows, which are acked once it resolves. It is retried like a write. */
  deadLetter?(letters: DeadLetter<Row>[], context: { readonly signal: AbortSignal }): unknown;
  /** The delay with which an invalid row is nacked when no dead letter takes it. Default 30,000. */
  nackDelayMs?: number;
  /** How long `close` waits before it nacks the rest. Default 20,000. */
  closeTimeoutMs?: number;
  /** Closes the batcher without waiting: whatever is not written is nacked. */
  signal?: AbortSignal;
  /** Hears of each failed write, dead-letter call and group of acks or nacks. */
  onError?(error: MillraceError, details: { readonly willRetry: boolean }): void;
  /** Hears of each invalid row, whether or not there is a `deadLetter`. */
  onInvalid?(letter: DeadLetter<Row>): void;
}

export type FlushReason = "count" | "bytes" | "age" | "pressure" | "end" | "close";
