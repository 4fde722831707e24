import type { TransferListItem } from "node:worker_threads";

/** What a task gets beside its part. */
export interface TaskContext<Shared = unknown, Event = unknown, State extends object = object> {
  /** The job's `shared` option, sent to each worker once. */
  readonly shared: Shared;
  /** Starts empty, and is kept between the parts of one job that run on this worker. */
  readonly state: Partial<State>;
  /** The part's place in the job, from 0. */
  readonly index: number;
  /** Sends progress or a partial result to the caller's `onEvent`. */
  emit(event: Event, transfer?: readonly TransferListItem[]): void;
  /** Moves these buffers to the caller with the part's result, instead of copying them. */
  transfer(...buffers: TransferListItem[]): void;
}

/** A task module, or one of its named exports. */
export interface TaskReference {
  /** The module's URL. */
  readonly module: string;
  readonly exportName: string;
}

export interface Job<Part = unknown, Result = unknown, Event = unknown> {
  readonly task: TaskReference;
  /** A task that this one calls. An executor may load it ahead, so that loading does not count as running. */
  readonly preload?: TaskReference;
  /** Drawn lazily, as workers come free. The next part may wait on an earlier result, so results must flow meanwhile. */
  readonly parts: Iterable<Part> | AsyncIterable<Part>;
  readonly shared?: unknown;
  /** Whether results come in part order, or as they finish. */
  readonly ordered: boolean;
  /** The most runs of a part that fails, the first included. Defaults to 1. */
  readonly attempts?: number;
  /** The longest that one run of one part may take. */
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
  /** Buffers of a part to move to its worker instead of copying them. */
  transfer?(part: Part): readonly TransferListItem[];
  /** Called once a part, one call at a time. While a returned promise is pending, the job runs only a bounded way ahead. */
  onResult(result: Result, index: number): void | Promise<void>;
  onEvent?(event: Event, index: number): void;
}

/** Runs the parts of a job somewhere: on threads, or on a cluster. */
export interface Executor {
  /** How many parts can run at once. */
  readonly concurrency: number;
  /** Whether a `SharedArrayBuffer` or file descriptor means the same to a task as to the caller. */
  readonly inProcess: boolean;
  /** Resolves once every part's result was taken; rejects on the first failure, once no callback can follow. */
  execute<Part, Result, Event>(job: Job<Part, Result, Event>): Promise<void>;
}
