import { abortError } from "../common/errors.js";
import { AsyncReader, isAsyncSource } from "./async-reader.js";
import { Cursor, listSources } from "./cursor.js";
import { Reader } from "./reader.js";
import type { Settings } from "./settings.js";
import type { AsyncMerge } from "./types.js";

/** A generator closes only after its pending read, which may be never. Closing waits this long for such a source. */
const BUSY_SOURCE_WAIT_MS = 100;

type Result = IteratorResult<unknown>;

/** Written by hand so that an item that is ready costs one resolved promise. */
export class ConcurrentMerge implements AsyncMerge<unknown> {
  private readonly readers: Reader[];
  private readonly cursor: Cursor;
  private readonly settings: Settings;
  /** The calls of `next()` yet to be answered. There are some only while the cursor is empty. */
  private readonly requests: ((result: Result | Promise<Result>) => void)[] = [];
  private started = false;
  /** Set while `onError` makes up its mind. */
  private paused = false;
  /** Once the merge has ended: resolves, when the sources are closed, to the first error in closing them. */
  private closing: Promise<Error | undefined> | undefined;
  private stopWaiting: (() => void) | undefined;
  /** What ended the merge, until the caller has been told. */
  private failure: { error: unknown } | undefined;

  constructor(sources: unknown, settings: Settings) {
    this.readers = listSources(sources, true).map((source, id) =>
      isAsyncSource(source) ? new AsyncReader(id, source, settings, this.serve) : new Reader(id, source, settings),
    );
    this.cursor = new Cursor(this.readers, settings);
    this.settings = settings;
  }

  next(): Promise<Result> {
    const { cursor } = this;
    if (cursor.position < cursor.count || (this.requests.length === 0 && this.fill())) {
      return Promise.resolve({ value: cursor.items[cursor.position++], done: false });
    }
    return this.closing ? this.finalResult() : new Promise((resolve) => this.requests.push(resolve));
  }

  async return(value?: unknown): Promise<Result> {
    await this.close();
    return { value, done: true };
  }

  async close(): Promise<void> {
    const isFirst = !this.closing;
    const error = await this.end();
    if (error && isFirst) throw error;
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  private readonly serve = (): void => {
    const { cursor, requests } = this;
    while (requests.length > 0 && (cursor.position < cursor.count || this.fill())) {
      requests.shift()?.({ value: cursor.items[cursor.position++], done: false });
    }
  };

  private readonly abort = (): void => {
    this.end({ error: abortError(this.settings.signal as AbortSignal) });
    // One turn of the event loop lets the sources that can close at once do so.
    setTimeout(() => this.stopWaiting?.());
  };

  private fill(): boolean {
    if (this.closing || this.paused) return false;
    const { cursor } = this;
    try {
      if (!this.started) this.start();
      if (this.closing) return false;
      if (cursor.fill()) return true;
      if (cursor.merger.done) this.end();
    } catch (error) {
      this.recover(error);
    }
    return false;
  }

  private start(): void {
    const { signal } = this.settings;
    this.started = true;
    signal?.addEventListener("abort", this.abort);
    if (signal?.aborted) this.abort();
    for (const reader of this.readers) if (reader instanceof AsyncReader) reader.prefetch();
  }

  private async recover(error: unknown): Promise<void> {
    const { onError } = this.settings;
    this.paused = true;
    try {
      if (!onError || !this.cursor.merger.canRecover(error)) throw error;
      if ((await onError(error)) === "stop") this.end();
    } catch (fatal) {
      this.end({ error: fatal });
    }
    this.paused = false;
    this.serve();
  }

  private end(failure?: { error: unknown }): Promise<Error | undefined> {
    if (!this.closing) {
      this.failure = failure;
      this.cursor.clear();
      this.closing = this.closeSources();
      for (const resolve of this.requests.splice(0)) resolve(this.finalResult());
    }
    return this.closing;
  }

  private async finalResult(): Promise<Result> {
    const { failure } = this;
    this.failure = undefined;
    await this.closing;
    if (failure) throw failure.error;
    return { value: undefined, done: true };
  }

  private async closeSources(): Promise<Error | undefined> {
    let error: Error | undefined;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const idle: Promise<void>[] = [];
    const all = this.readers.map((reader) => {
      const closed = (async () => reader.close())().then(
        () => {},
        (cause) => {
          error ??= reader.failed(cause);
        },
      );
      if (!reader.busy) idle.push(closed);
      return closed;
    });
    await new Promise<unknown>((resolve) => {
      this.stopWaiting = resolve as () => void;
      Promise.all(all).then(resolve);
      if (idle.length < all.length) timer = setTimeout(() => Promise.all(idle).then(resolve), BUSY_SOURCE_WAIT_MS);
    });
    clearTimeout(timer);
    this.settings.signal?.removeEventListener("abort", this.abort);
    return error;
  }
}
