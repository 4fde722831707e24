import { Cursor, listSources } from "./cursor.js";
import { Reader } from "./reader.js";
import type { Settings } from "./settings.js";
import type { Merge } from "./types.js";

/** Written by hand because, unlike a generator's, this `next()` is compiled into the caller's loop. */
export class SyncMerge implements Merge<unknown> {
  private readonly readers: Reader[];
  private readonly cursor: Cursor;
  private readonly settings: Settings;
  private closed = false;

  constructor(sources: unknown, settings: Settings) {
    this.readers = listSources(sources, false).map((source, id) => new Reader(id, source, settings));
    this.cursor = new Cursor(this.readers, settings);
    this.settings = settings;
  }

  next(): IteratorResult<unknown> {
    const { cursor } = this;
    const done = cursor.position >= cursor.count && !this.fill();
    // With one place that makes the result, the compiler can do away with it.
    return { value: done ? undefined : cursor.items[cursor.position++], done } as IteratorResult<unknown>;
  }

  return(value?: unknown): IteratorResult<unknown> {
    this.close();
    return { value, done: true };
  }

  close(): void {
    const error = this.closeSources();
    if (error) throw error;
  }

  [Symbol.iterator](): this {
    return this;
  }

  [Symbol.dispose](): void {
    this.close();
  }

  private fill(): boolean {
    try {
      if (!this.closed && this.fillPastErrors()) return true;
    } catch (error) {
      this.closeSources();
      throw error;
    }
    this.close();
    return false;
  }

  private fillPastErrors(): boolean {
    const { onError } = this.settings;
    for (;;) {
      try {
        return this.cursor.fill();
      } catch (error) {
        if (!onError || !this.cursor.merger.canRecover(error)) throw error;
        if (onError(error) === "stop") return false;
      }
    }
  }

  /** Closes every source, and returns the first error in doing so. */
  private closeSources(): Error | undefined {
    let error: Error | undefined;
    this.closed = true;
    this.cursor.clear();
    for (const reader of this.readers) {
      try {
        reader.close();
      } catch (cause) {
        error ??= reader.failed(cause);
      }
    }
    return error;
  }
}
