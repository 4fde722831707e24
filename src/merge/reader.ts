import { type MillraceError, messageOf } from "../common/errors.js";
import { isBatch } from "./batches.js";
import { errorAt, show } from "./errors.js";
import type { Settings } from "./settings.js";
import type { Batch } from "./types.js";

const NO_VALUES: Batch = [];
/** A source that fails this often without yielding will never recover, whatever `onError` says. */
const MAX_FAILURES_IN_A_ROW = 1000;

/** Presents one source as a series of batches. This class reads arrays and synchronous iterables. */
export class Reader {
  readonly id: number;
  /** Valid until the next `advance()`. */
  batch: Batch = NO_VALUES;
  /** How many values of the batch have been taken. */
  offset = 0;
  /** How many values of the source have been taken, and the last of them. */
  index = 0;
  last: unknown;
  /** Whether the current batch is the final one. */
  ended = false;
  /** The latest error that the merge may carry on after. */
  recoverable: MillraceError | undefined;
  /** Whether a read is under way. */
  busy = false;

  protected readonly source: unknown;
  protected readonly settings: Settings;
  protected iterator: Iterator<unknown> | AsyncIterator<unknown> | undefined;
  /** Whether the source has finished or been closed. */
  protected closed = false;
  /** Waits here until the values read before it are out. */
  protected failure: { cause: unknown } | undefined;
  private failuresInARow = 0;

  constructor(id: number, source: unknown, settings: Settings) {
    this.id = id;
    this.source = source;
    this.settings = settings;
    if (!settings.batched && isBatch(source)) {
      this.batch = source;
      this.ended = this.closed = true;
    }
  }

  get remaining(): number {
    return this.batch.length - this.offset;
  }

  take(count: number, last: unknown): void {
    this.offset += count;
    this.index += count;
    this.last = last;
  }

  /** Moves on until there are values to take or the source has ended. Returns false if that means waiting. */
  advance(): boolean {
    while (this.remaining <= 0 && !this.ended) {
      this.batch = NO_VALUES;
      this.offset = 0;
      const batch = this.read();
      if (batch) {
        this.batch = batch;
        this.failuresInARow = 0;
      } else if (this.failure) this.throwFailure(this.failure.cause);
      else if (this.closed) this.ended = true;
      else return false;
    }
    return true;
  }

  /** Closes the source unless it has finished by itself, and returns what its `return()` does. */
  close(): unknown {
    if (this.closed) return;
    this.closed = true;
    return this.open().return?.();
  }

  failed(cause: unknown): MillraceError {
    return errorAt("SOURCE_FAILED", this.id, this.index, messageOf(cause), cause);
  }

  protected open(): Iterator<unknown> | AsyncIterator<unknown> {
    this.iterator ??= (this.source as Iterable<unknown>)[Symbol.iterator]();
    return this.iterator;
  }

  protected read(): Batch | undefined {
    // Reading ahead grows with what has been used, so that taking a few values reads only a few.
    const wanted = this.settings.batched ? 1 : Math.min(this.index, this.settings.prefetch) + 1;
    const items: unknown[] = [];
    try {
      while (items.length < wanted && !this.closed && !this.failure) {
        const result = (this.open() as Iterator<unknown>).next();
        if (result.done) this.closed = true;
        else items.push(result.value);
      }
    } catch (cause) {
      this.fail(cause);
    }
    if (items.length === 0) return undefined;
    return this.settings.batched ? this.asBatch(items[0]) : items;
  }

  protected fail(cause: unknown): void {
    this.failure = { cause };
    // A source that cannot be opened has nothing to read or close.
    if (!this.iterator) this.closed = true;
  }

  protected asBatch(item: unknown): Batch {
    if (isBatch(item)) return item;
    throw errorAt("UNSUPPORTED_INPUT", this.id, this.index, `a batch is an array or a typed array, not ${show(item)}`);
  }

  private throwFailure(cause: unknown): never {
    const error = this.failed(cause);
    this.failure = undefined;
    if (++this.failuresInARow < MAX_FAILURES_IN_A_ROW) this.recoverable = error;
    throw error;
  }
}
