import { copyOf, isBatch } from "./batches.js";
import { Reader } from "./reader.js";
import type { Settings } from "./settings.js";
import type { Batch } from "./types.js";

interface MaybeStream extends Partial<Pick<ReadableStream, "getReader">> {
  pipe?: unknown;
  destroy?(): void;
}

export function isAsyncSource(source: unknown): boolean {
  const candidate = source as (MaybeStream & Partial<AsyncIterable<unknown>>) | undefined;
  return !!(candidate?.[Symbol.asyncIterator] ?? candidate?.getReader);
}

/** Reads an asynchronous source ahead of the merge, one `next()` at a time. */
export class AsyncReader extends Reader {
  private readonly onReady: () => void;
  private queue: unknown[] = [];
  /** How many items the merge is working on; they count against the prefetch. */
  private lent = 0;

  /** `onReady` is called when `advance()`, having returned false, is worth calling again. */
  constructor(id: number, source: unknown, settings: Settings, onReady: () => void) {
    super(id, source, settings);
    this.onReady = onReady;
  }

  prefetch(): void {
    if (this.busy || this.closed || this.failure || this.lent + this.queue.length > this.settings.prefetch) return;
    this.busy = true;
    try {
      Promise.resolve(this.open().next()).then(this.onResult, this.onFailure);
    } catch (cause) {
      Promise.resolve(cause).then(this.onFailure);
    }
  }

  protected override open(): AsyncIterator<unknown> {
    this.iterator ??= iterate(this.source as MaybeStream & AsyncIterable<unknown>);
    return this.iterator as AsyncIterator<unknown>;
  }

  protected override read(): Batch | undefined {
    const { queue, settings } = this;
    let batch: Batch | undefined;
    // Lending only half leaves room to read on while those are merged.
    this.lent = Math.min(queue.length, settings.batched ? 1 : Math.floor(settings.prefetch / 2) + 1);
    if (this.lent === 0) batch = undefined;
    else if (settings.batched) batch = this.asBatch(queue.shift());
    else if (this.lent < queue.length) batch = queue.splice(0, this.lent);
    else {
      batch = queue;
      this.queue = [];
    }
    this.prefetch();
    return batch;
  }

  private readonly onResult = (result: IteratorResult<unknown>): void => {
    try {
      if (result.done) this.closed = true;
      else {
        const { value } = result;
        // The source may overwrite its batch as soon as it is asked for the next.
        this.queue.push(this.settings.batched && isBatch(value) ? copyOf(value) : value);
      }
    } catch (cause) {
      this.fail(cause);
    }
    this.settle();
  };

  private readonly onFailure = (cause: unknown): void => {
    this.fail(cause);
    this.settle();
  };

  private settle(): void {
    this.busy = false;
    this.prefetch();
    if (this.lent === 0) this.onReady();
  }
}

/** A stream's own iterator closes only after its pending read, which may be never, so streams are closed directly. */
function iterate(source: MaybeStream & AsyncIterable<unknown>): AsyncIterator<unknown> {
  if (source.getReader) return iterateWebStream(source.getReader());
  const iterator = source[Symbol.asyncIterator]();
  if (!source.pipe || !source.destroy) return iterator;
  return {
    next: () => iterator.next(),
    async return() {
      source.destroy?.();
      await iterator.return?.();
      return DONE;
    },
  };
}

const DONE: IteratorResult<unknown> = { value: undefined, done: true };

function iterateWebStream(reader: ReadableStreamDefaultReader<unknown>): AsyncIterator<unknown> {
  let released = false;
  const release = (): void => {
    released = true;
    reader.releaseLock();
  };
  return {
    async next() {
      let result = DONE;
      try {
        if (!released) result = await reader.read();
        return result;
      } finally {
        if (result.done) release();
      }
    },
    async return() {
      if (!released) await reader.cancel().finally(release);
      return DONE;
    },
  };
}
