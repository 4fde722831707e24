import { type MillraceError, messageOf } from "../common/errors.js";
import { copyOf, isBatch } from "./batches.js";
import { errorAt, show } from "./errors.js";
import type { Settings } from "./settings.js";
import { checkIterable, isAsync, openAsync, type Source, type SourceIterator } from "./sources.js";
import type { Batch } from "./types.js";

/** A source that fails this often without yielding will never recover, whatever `onError` says. */
const MAX_FAILURES_IN_A_ROW = 1000;

/** Why a source has no values yet: a failure for `onError` to judge, or `true` for a read under way. */
export type Obstacle = MillraceError | true;

/** Presents any source as a series of batches. */
export interface Reader {
  readonly id: number;
  /** Whether the source is one array, which is then the only batch. */
  readonly whole: boolean;
  /** Valid until the next `advance()`. */
  batch: Batch;
  /** How many values of the batch are yet to be taken. */
  left: number;
  /** How many values of the source have been taken, and the last of them. */
  index: number;
  last: unknown;
  /** Whether an asynchronous read is under way. */
  busy: boolean;
  /** Starts reading ahead, if the source is asynchronous. */
  start(): void;
  /** Moves on until there are values to take or the source has ended, or else says what is in the way. */
  advance(): Obstacle | undefined;
  /** Closes the source unless it has finished by itself, and returns what its `return()` does. */
  close(): unknown;
}

export function take(reader: Reader, count: number, last?: unknown): void {
  reader.left -= count;
  reader.index += count;
  reader.last = last;
}

export function sourceFailed({ id, index }: Reader, cause: unknown): MillraceError {
  return errorAt("SOURCE_FAILED", id, index, messageOf(cause), cause);
}

/** `onReady`, which only an asynchronous merge gives, is called when a read that held up `advance()` has ended. */
export function createReaders(sources: unknown, settings: Settings, onReady?: () => void): Reader[] {
  return [...(checkIterable(sources as Source, "sources") as Iterable<Source>)].map((source, id) =>
    createReader(checkIterable(source, `source ${id}`, onReady), id, settings, onReady),
  );
}

function createReader(source: Source, id: number, settings: Settings, onReady?: () => void): Reader {
  const { batched, prefetch, onError } = settings;
  const async = onReady && isAsync(source);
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
    else queue.push(async && batched && isBatch(value) ? copyOf(value) : value);
  };

  const wantsMore = (ahead: number): boolean => !closed && !failure && lent + queue.length <= ahead;

  const settle = (): void => {
    reader.busy = false;
    start();
    if (lent === 0) onReady?.();
  };

  const onFailure = (cause: unknown): void => {
    fail(cause);
    settle();
  };

  const onResult = (result: IteratorResult<unknown>): void => {
    try {
      accept(result);
    } catch (cause) {
      fail(cause);
    }
    settle();
  };

  const start = (): void => {
    if (!async || reader.busy || !wantsMore(prefetch)) return;
    try {
      Promise.resolve(open().next()).then(onResult, onFailure);
      reader.busy = true;
    } catch (cause) {
      fail(cause);
    }
  };

  const readSync = (): void => {
    try {
      // Reading ahead grows with what has been used, so that taking a few values reads only a few.
      while (wantsMore(batched ? 0 : Math.min(reader.index, prefetch)))
        accept(open().next() as IteratorResult<unknown>);
    } catch (cause) {
      fail(cause);
    }
  };

  const reader: Reader = {
    id,
    whole: closed,
    batch: closed ? (source as Batch) : [],
    left: closed ? (source as Batch).length : 0,
    index: 0,
    last: undefined,
    busy: false,
    start,
    advance() {
      while (reader.left === 0) {
        lent = 0;
        if (async) start();
        else readSync();
        if (queue.length === 0) {
          if (!failure) return closed ? undefined : true;
          const error = sourceFailed(reader, failure[0]);
          failure = undefined;
          if (!onError || ++failuresInARow >= MAX_FAILURES_IN_A_ROW) throw error;
          return error;
        }
        // Lending only half leaves room to read on while those are merged.
        const items = queue.splice(0, batched ? 1 : prefetch / (async ? 2 : 1) + 1);
        const batch = batched ? items[0] : items;
        if (!isBatch(batch)) throw errorAt("UNSUPPORTED_INPUT", id, reader.index, `${show(batch)} is not an array`);
        lent = items.length;
        failuresInARow = 0;
        reader.batch = batch;
        reader.left = batch.length;
      }
    },
    close() {
      if (closed) return;
      closed = true;
      return open().return?.();
    },
  };
  return reader;
}
