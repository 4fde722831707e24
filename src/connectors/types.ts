import type { BatcherOptions, Message, WriteContext } from "../batch/types.js";
import type { RawRecord } from "./raw-record.js";

/** What a sink takes: JSON as a source delivered it, or a plain object. */
export type SinkRow = RawRecord | object;

/** Pages of messages, for `consumeBatches`. Close it after the batcher, whose acks need it. */
export interface Source extends AsyncIterable<readonly Message<RawRecord>[]>, AsyncDisposable {
  /** Only on a source that cannot deliver a message twice: where the first one that is not dealt with lies. */
  resumePoint?(): string | undefined;
  /** Hands back whatever is not settled. */
  close(): Promise<void>;
}

export type SinkContext = Partial<Pick<WriteContext, "signal" | "batchId">>;

/** Its functions need no `this`: pass `sink.write` straight to `createBatcher`. */
export interface Sink extends AsyncDisposable {
  /** Batcher options that suit this sink. `ingest` starts from them. */
  readonly batching?: Pick<BatcherOptions<SinkRow>, "maxItems" | "workers" | "retry">;
  /** Does now what the first write would otherwise do, such as creating a folder and taking its lock. */
  readonly prepare?: () => Promise<unknown>;
  readonly write: (rows: readonly SinkRow[], context?: SinkContext) => Promise<void>;
  /** Refuses the rows that `write` would, as far as that can be known, and keeps nothing. */
  readonly check: (rows: readonly SinkRow[], context?: SinkContext) => Promise<void>;
  close(): Promise<void>;
}

export interface ConnectorNotice {
  kind: "no-server" | "resumed" | "server-error" | "created" | "low-limit" | "serving";
  message: string;
}

export interface OpenOptions {
  /** Gives up connecting. */
  signal?: AbortSignal;
  /** Hears what an operator would want in a log: a lost connection, a consumer or table created. */
  onNotice?(notice: ConnectorNotice): void;
}
