import { invalidOption } from "../common/errors.js";
import { show } from "./errors.js";

/** What the merge may find on any of the things that it takes as a source. */
export interface Source extends Partial<Iterable<unknown>>, Partial<AsyncIterable<unknown>> {
  getReader?(): ReadableStreamDefaultReader<unknown>;
  pipe?: unknown;
  destroy?(): void;
}

export type SourceIterator = Pick<Iterator<unknown> | AsyncIterator<unknown>, "next"> & { return?(): unknown };

export function isAsync(source: Source | undefined): unknown {
  return source?.[Symbol.asyncIterator] ?? source?.getReader;
}

export function checkIterable(source: Source | undefined, name: string, mayBeAsync?: unknown): Source {
  if (source?.[Symbol.iterator] || (mayBeAsync && isAsync(source))) return source as Source;
  throw invalidOption(`${name} must be ${isAsync(source) ? "synchronous" : `iterable, not ${show(source)}`}`);
}

/** A web stream's own iterator closes only after its pending read, which may be never. */
export function openAsync(source: Source): SourceIterator {
  const reader = source.getReader?.();
  if (reader) {
    let isOpen = true;
    const release = (): void => {
      isOpen = false;
      reader.releaseLock();
    };
    return {
      async next() {
        let result: IteratorResult<unknown> = { value: undefined, done: true };
        try {
          if (isOpen) result = await reader.read();
          return result;
        } finally {
          if (result.done) release();
        }
      },
      return: () => isOpen && reader.cancel().finally(release),
    };
  }
  return (source as AsyncIterable<unknown>)[Symbol.asyncIterator]();
}
