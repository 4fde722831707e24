import { throwIfAborted } from "../common/errors.js";
import { mergeSteps } from "./core.js";
import { createReaders, sourceFailed } from "./reader.js";
import type { Settings } from "./settings.js";
import { BUSY_SOURCE_WAIT_MS } from "./sizes.js";
import type { AsyncMerge } from "./types.js";

/**
 * Node runs such a callback once no promise can go on without input or a timer. Until then a source that has its values
 * at hand keeps giving them, and waking the merge for each would double its cost.
 */
const afterPromises = globalThis.process?.nextTick ?? queueMicrotask;

type Result = IteratorResult<unknown>;

/** Written by hand so that an item that is ready costs one resolved promise. */
export function openAsyncMerge(sources: unknown, settings: Settings): AsyncMerge<unknown> {
  const { signal, onError } = settings;
  /** Ends the wait for a source. */
  let wake: ((value?: unknown) => void) | undefined;
  /** Ends the wait for `onError` or for the sources to close. */
  let interrupt: ((value?: unknown) => void) | undefined;
  let isWakeDue = false;
  const onReady = (mayGrow?: boolean): void => {
    if (!mayGrow) {
      wake?.();
      // Resolving a promise twice takes a slow path.
      wake = undefined;
    } else if (!isWakeDue) {
      isWakeDue = true;
      afterPromises(() => {
        isWakeDue = false;
        onReady();
      });
    }
  };
  const readers = createReaders(sources, settings, onReady);
  const steps = mergeSteps(readers, settings);
  let items: ArrayLike<unknown> = [];
  let position = 0;
  let count = 0;
  /** How many calls of `next()` have yet to be answered, and the answer to the last. */
  let waiting = 0;
  let lastAnswer: Promise<Result> | undefined;
  /** Whether the caller has ended the merge, or been told of its end. */
  let ended = false;
  /** Resolves when the sources are closed, to the errors in closing them. */
  let closing: Promise<unknown[]> | undefined;

  const unlessInterrupted = (work: unknown): Promise<unknown> =>
    new Promise((resolve, reject) => {
      interrupt?.();
      interrupt = resolve;
      Promise.resolve(work).then(resolve, reject);
    });

  const closeSources = async (): Promise<unknown[]> => {
    const errors: unknown[] = [];
    count = 0;
    onReady();
    let timer: ReturnType<typeof setTimeout> | undefined;
    const patience = new Promise((resolve) => {
      timer = setTimeout(resolve, BUSY_SOURCE_WAIT_MS);
    });
    const closes = readers.map(async (reader) => {
      try {
        await (reader.busy ? Promise.race([reader.close(), patience]) : reader.close());
      } catch (cause) {
        errors.push(sourceFailed(reader, cause));
      }
    });
    await unlessInterrupted(Promise.all(closes));
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
    return errors;
  };

  const abort = (): void => {
    closing ??= closeSources();
    // One turn of the event loop lets the sources that can close at once do so.
    setTimeout(() => interrupt?.());
  };

  /** Closes every source. The first call throws the given error, or else the first in closing. */
  const close = async (...errors: unknown[]): Promise<void> => {
    const isFirst = !ended;
    ended = true;
    closing ??= closeSources();
    errors.push(...(await closing));
    if (isFirst && errors.length) throw errors[0];
  };

  const answer = async (previous: Promise<Result> | undefined): Promise<Result> => {
    try {
      if (waiting++ > 0) await previous?.catch(() => {});
      if (!previous && !ended) {
        signal?.addEventListener("abort", abort);
        if (signal?.aborted) abort();
      }
      while (!ended && position >= count) {
        throwIfAborted(signal);
        const step = steps.next().value;
        // A source may have aborted or closed the merge from inside that step.
        if (closing) continue;
        if (step === true) await new Promise((resolve) => (wake = resolve));
        else if (step && !(step instanceof Error)) {
          items = step;
          position = 0;
          count = items.length;
        } else if (!step || (await unlessInterrupted(onError?.(step))) === "stop") await close();
      }
      return { value: ended ? undefined : items[position++], done: ended } as Result;
    } catch (error) {
      await close(error);
      throw error;
    } finally {
      waiting--;
    }
  };

  return {
    next() {
      if (position < count && waiting === 0) return Promise.resolve({ value: items[position++], done: false });
      lastAnswer = answer(lastAnswer);
      return lastAnswer;
    },
    async return(value) {
      await close();
      return { value, done: true };
    },
    close: () => close(),
    [Symbol.asyncDispose]: () => close(),
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}
