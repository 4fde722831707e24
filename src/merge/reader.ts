import { type MillraceError, messageOf } from "../common/errors.js";
import { copyOf, isBatch } from "./batches.js";
import { errorAt, show } from "./errors.js";
import type { Settings } from "./settings.js";
import { MAX_FAILURES_IN_A_ROW, MIN_PREFETCH, PREFETCH_IN_ALL } from "./sizes.js";
import { checkIterable, isAsync, openAsync, type Source, type SourceIterator } from "./sources.js";
import type { Batch } from "./types.js";

/** Why a source has no values yet: a failure for `onError` to judge, or `true` for a read under way. */
export type Obstacle = MillraceError | true;

/**
 * An asynchronous merge hears through this that a read which held up `advance()` has ended. With `mayGrow`, the source
 * has only a few values, and is being asked for more.
 */
type OnReady = (mayGrow: boolean) => void;

/** Presents any source as a series of batches. */
export interface Reader {
  readonly id: number;
  /** Whether the source is one array, which is then the only batch. */
  readonly whole: boolean;
  /** How long the batches of an asynchronous source of values will get; 0 for any other source. */
  readonly reach: number;
  /** Valid until the next `advance()` or `topUp()`. */
  batch: Batch;
  /** How many values of the batch are yet to be taken. */
  left: number;
  /** How many values of the source have been taken, and the last of them. */
  taken: number;
  last: unknown;
  /** Whether an asynchronous read is under way. */
  busy: boolean;
  /** Moves on until there are values to take or the source has ended, or else says what is in the way. */
  advance(): Obstacle | undefined;
  /**
   * Has an asynchronous source read ahead, and lengthens its batch, if that is running low, with values that are at
   * hand. All that was taken must have gone out.
   */
  topUp(): void;
  /** Closes the source unless it has finished by itself, and returns what its `return()` does. */
  close(): unknown;
}

export function take(reader: Reader, count: number, last?: unknown): void {
  reader.left -= count;
  reader.taken += count;
  reader.last = last;
}

export function sourceFailed({ id, taken }: Reader, cause: unknown): MillraceError {
  return errorAt("SOURCE_FAILED", id, taken, messageOf(cause), cause);
}

export function createReaders(sources: unknown, settings: Settings, onReady?: OnReady): Reader[] {
  return [...(checkIterable(sources as Source, "sources") as Iterable<Source>)].map((source, id, { length }) =>
    createReader(checkIterable(source, `source ${id}`, onReady), id, settings, length, onReady),
  );
}

function createReader(source: Source, id: number, settings: Settings, sourceCount: number, onReady?: OnReady): Reader {
  const { batched, onError } = settings;
  const prefetch = settings.prefetch ?? (batched ? 2 : Math.max(MIN_PREFETCH, PREFETCH_IN_ALL / sourceCount) | 0);
  const async = onReady && isAsync(source);
  // Lending only half of the prefetch leaves room to read on while those values are merged.
  const reach = async && !batched ? (prefetch >> 1) + 1 : 0;
  let closed = !batched && isBatch(source);
  let iterator: SourceIterator | undefined;
  const queue: unknown[] = [];
  /** How many items the merge is working on; they count against the prefetch. */
  let lent = 0;
  /** Waits here until the items read before it are out. */
  let failure: [cause: unknown] | undefined;
  let failuresInARow = 0;

  const open = (): SourceIterator =>
    (iterator ??= async ? openAsync(source) : (source as Iterable<unknown>)[Symbol.iterator]());

  const fail = (cause: unknown): void => {
    failure = [cause];
    // A source that cannot be opened has nothing to read or close.
    if (!iterator) closed = true;
  };

  const accept = ({ done, value }: IteratorResult<unknown>): void => {
    if (done) closed = true;
    // A source may overwrite its batch as soon as it is asked for the next.
    else queue.push(batched && async && isBatch(value) ? copyOf(value) : value);
  };

  const wantsMore = (ahead: number): boolean => !closed && !failure && lent + queue.length <= ahead;

  /** Takes the outcome of the read under way, if there is one, and begins the next if there is room for it. */
  const readOn = (result?: IteratorResult<unknown>): void => {
    let busy = false;
    try {
      if (reader.busy && !failure) accept(result as IteratorResult<unknown>);
      if (wantsMore(prefetch)) {
        Promise.resolve(open().next()).then(readOn, onFailure);
        busy = true;
      }
    } catch (cause) {
      fail(cause);
    }
    reader.busy = busy;
    if (lent > 0) return;
    const mayGrow = busy && queue.length < reach && queue.length < reader.taken;
    if (!mayGrow || queue.length === 1) onReady?.(mayGrow);
  };

  const onFailure = (cause: unknown): void => {
    fail(cause);
    readOn();
  };

  const readSync = (): void => {
    try {
      // Reading ahead grows with what has been used, so that taking a few values reads only a few.
      while (wantsMore(batched ? 0 : Math.min(reader.taken, prefetch)))
        accept(open().next() as IteratorResult<unknown>);
    } catch (cause) {
      fail(cause);
    }
  };

  const reader: Reader = {
    id,
    whole: closed,
    reach,
    batch: closed ? (source as Batch) : [],
    left: closed ? (source as Batch).length : 0,
    taken: 0,
    last: undefined,
    busy: false,
    advance() {
      while (reader.left === 0) {
        lent = 0;
        if (async) reader.topUp();
        else readSync();
        if (queue.length === 0) {
          if (!failure) return closed ? undefined : true;
          const error = sourceFailed(reader, failure[0]);
          failure = undefined;
          if (!onError || ++failuresInARow >= MAX_FAILURES_IN_A_ROW) throw error;
          return error;
        }
        const items = queue.splice(0, batched ? 1 : reach || prefetch + 1);
        const batch = batched ? items[0] : items;
        if (!isBatch(batch)) throw errorAt("UNSUPPORTED_INPUT", id, reader.taken, `${show(batch)} is not an array`);
        lent = items.length;
        failuresInARow = 0;
        reader.batch = batch;
        reader.left = batch.length;
      }
    },
    topUp() {
      const { batch, left } = reader;
      if (left > 0 && left * 2 < reach) {
        reader.batch = (batch as unknown[]).slice(-left).concat(queue.splice(0, reach - left));
        lent = reader.left = reader.batch.length;
      }
      if (async && !reader.busy) readOn();
    },
    close() {
      if (closed) return;
      closed = true;
      // A Node stream's iterator would wait for its pending read.
      if (source.pipe) source.destroy?.();
      return open().return?.();
    },
  };
  return reader;
}
