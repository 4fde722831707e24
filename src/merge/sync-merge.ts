import { throwIfAborted } from "../common/errors.js";
import { mergeSteps } from "./core.js";
import { createReaders, sourceFailed } from "./reader.js";
import type { Settings } from "./settings.js";
import type { Merge } from "./types.js";

/** Written by hand because, unlike a generator's, this `next()` is compiled into the caller's loop. */
export function openMerge(sources: unknown, settings: Settings): Merge<unknown> {
  const readers = createReaders(sources, settings);
  const steps = mergeSteps(readers, settings);
  let items: ArrayLike<unknown> = [];
  let position = 0;
  let count = 0;
  let closed = false;

  /** Closes every source, and throws the given error or else the first in closing. */
  const close = (...errors: unknown[]): void => {
    closed = true;
    count = 0;
    for (const reader of readers) {
      try {
        reader.close();
      } catch (cause) {
        errors.push(sourceFailed(reader, cause));
      }
    }
    if (errors.length) throw errors[0];
  };

  const fill = (): boolean => {
    try {
      while (!closed && position >= count) {
        throwIfAborted(settings.signal);
        const step = steps.next().value;
        if (step && !(step instanceof Error)) {
          items = step as ArrayLike<unknown>;
          position = 0;
          count = items.length;
        } else if (!step || settings.onError?.(step) === "stop") close();
      }
    } catch (error) {
      close(error);
    }
    return !closed;
  };

  return {
    next() {
      const done = position >= count && !fill();
      // With one place that makes the result, the compiler can do away with it.
      return { value: done ? undefined : items[position++], done } as IteratorResult<unknown>;
    },
    return(value) {
      close();
      return { value, done: true };
    },
    close: () => close(),
    [Symbol.dispose]: () => close(),
    [Symbol.iterator]() {
      return this;
    },
  };
}
