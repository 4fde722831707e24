import { type MillraceError, throwIfAborted } from "../common/errors.js";
import { classOf, copyOf, type TypedArrayClass } from "./batches.js";
import { Cascade } from "./cascade.js";
import { Output } from "./output.js";
import type { Reader } from "./reader.js";
import type { Settings } from "./settings.js";
import { NONE, Tree } from "./tree.js";
import type { Batch } from "./types.js";
import { Windows } from "./windows.js";

/**
 * The core of every merge. It never waits, and it hands out all that it has merged before it asks a source for more:
 * so no value is held back, and a source's error comes after the values before it.
 */
export class Merger {
  done = false;
  /** With `withSource`, the sources of the last batch's values. */
  sources: number[] = [];

  private readonly readers: Reader[];
  private readonly settings: Settings;
  /** The readers that must advance before anything more can go out, the next one last. */
  private readonly hungry: Reader[];
  private readonly output: Output;
  /** The class of every batch so far, if they are typed arrays of one class; null until the first. */
  private Class: TypedArrayClass | undefined | null = null;
  private cascade: Cascade | undefined;
  private windows: Windows | undefined;
  private tree: Tree | undefined;
  private failure: { error: unknown } | undefined;

  constructor(readers: Reader[], settings: Settings) {
    this.readers = readers;
    this.settings = settings;
    this.hungry = readers.toReversed();
    this.output = new Output(settings);
  }

  /** The next batch, never empty; or nothing, when the merge is done or a source has yet to answer. */
  next(): Batch | undefined {
    throwIfAborted(this.settings.signal);
    while (!this.done) {
      if (this.failure) throw this.failure.error;
      const merged = this.cascade?.take();
      if (merged) return merged;
      if (!this.feed()) break;
      const batch = this.step();
      if (batch?.length) return batch;
    }
    return undefined;
  }

  /** Whether `next()` may be called again after throwing this. */
  canRecover(error: unknown): error is MillraceError {
    return error !== undefined && error === this.hungry.at(-1)?.recoverable;
  }

  private feed(): boolean {
    const { hungry } = this;
    while (hungry.length > 0) {
      const reader = hungry[hungry.length - 1];
      if (!reader.advance()) return false;
      hungry.pop();
      if (reader.remaining === 0 || this.Class === undefined) continue;
      const Class = classOf(reader.batch);
      this.Class = this.Class === null || this.Class === Class ? Class : undefined;
    }
    return true;
  }

  private step(): Batch | undefined {
    const { readers, settings, Class } = this;
    if (this.tree) return this.runTree(this.tree, this.windows as Windows);
    if (!settings.unique && !settings.combine && !settings.withSource) {
      if (readers.length === 1 && !settings.checksOrder) return this.passThrough(readers[0]);
      if (Class && !settings.compare && !settings.key) {
        if (!this.cascade && Cascade.suits(readers)) this.cascade = new Cascade(readers, Class, settings);
        const limiting = this.cascade?.round();
        if (limiting) return void this.hungry.push(limiting);
      }
    }
    this.cascade = undefined;
    const windows = new Windows(readers, settings);
    const heads: number[] = [];
    for (const reader of readers) if (reader.remaining > 0) heads.push(windows.load(reader));
    this.windows = windows;
    this.tree = new Tree(windows, heads, settings.checksOrder);
    return undefined;
  }

  private passThrough(reader: Reader): Batch {
    const { batch, offset } = reader;
    const count = Math.min(reader.remaining, this.settings.batchSize);
    this.done = count === 0;
    reader.take(count, undefined);
    this.hungry.push(reader);
    return this.settings.reuse && count === batch.length ? batch : copyOf(batch, offset, offset + count);
  }

  private runTree(tree: Tree, windows: Windows): Batch {
    const { output, settings, Class } = this;
    output.begin();
    try {
      while (output.count < settings.batchSize && this.refill(tree, windows)) {
        output.gather(windows, tree.order, tree.run(settings.batchSize - output.count));
      }
    } catch (error) {
      this.failure = { error };
    }
    const values = output.end();
    this.sources = output.sources;
    // What `combine` returns may not fit the class.
    return Class && settings.batched && (settings.unique || !settings.combine) ? new Class(values) : values;
  }

  /** Makes the tree ready to run, if that can be done without asking a source for more. */
  private refill(tree: Tree, windows: Windows): boolean {
    if (tree.drained !== NONE) {
      const reader = this.readers[tree.drained];
      if (reader.remaining > 0) {
        const head = windows.load(reader);
        this.output.lastSlot = head - 1;
        tree.resume(head);
      } else if (reader.ended) tree.remove();
      else {
        this.hungry.push(reader);
        return false;
      }
    }
    if (tree.live > 0) return true;
    this.output.flush();
    this.done = true;
    return false;
  }
}
