import { abortError, type MillraceError } from "../common/errors.js";
import { withoutMergeWrapping } from "./native-error.js";

/** An iterator that holds a snapshot until it ends, its loop is left, or it is closed. */
export interface ClosableIterator<Item> extends AsyncIterableIterator<Item, undefined>, AsyncDisposable {
  close(): Promise<void>;
}

/** Makes the batches. `stop` fires when no more are wanted, and must end any wait that has no end of its own. */
export type Producer<Item> = (stop: AbortSignal) => AsyncIterable<Item[]>;

/** The readers that are open on one database or store, so that closing it can fail them. */
export type OpenReaders = Set<{ fail(error: MillraceError): void }>;

interface ReaderOptions {
  readers: OpenReaders;
  /** Runs once, whether or not the producer ever started. */
  release(): void;
  limit: number;
  signal: AbortSignal | undefined;
}

const DONE: IteratorReturnResult<undefined> = Object.freeze({ done: true, value: undefined });

/** Hands out a producer's batches, whole or item by item. After a failure, every call rejects with it. */
export class Reader<Item> {
  readonly #options: ReaderOptions;
  readonly #stop = new AbortController();
  #source: AsyncIterator<Item[]>;
  #batch: Item[] = [];
  #index = 0;
  #remaining: number;
  #filling: Promise<boolean> | undefined;
  #failure: { error: unknown } | undefined;
  #ending: Promise<void> | undefined;
  readonly #onAbort = (): void => this.fail(abortError(this.#options.signal as AbortSignal));

  constructor(produce: Producer<Item>, options: ReaderOptions) {
    this.#options = options;
    this.#remaining = options.limit;
    this.#source = produce(this.#stop.signal)[Symbol.asyncIterator]();
    options.readers.add(this);
    options.signal?.addEventListener("abort", this.#onAbort);
    if (options.signal?.aborted) this.#onAbort();
    else if (options.limit === 0) void this.#end();
  }

  items(): ClosableIterator<Item> {
    const next = (): Promise<IteratorResult<Item, undefined>> =>
      this.#index < this.#batch.length
        ? Promise.resolve({ done: false, value: this.#batch[this.#index++] })
        : this.#fill().then((more) => (more ? next() : DONE));
    return this.#iterator(next);
  }

  batches(): ClosableIterator<Item[]> {
    const next = async (): Promise<IteratorResult<Item[], undefined>> => {
      while (this.#batch.length === 0) if (!(await this.#fill())) return DONE;
      const value = this.#batch;
      this.#batch = [];
      return { done: false, value };
    };
    return this.#iterator(next);
  }

  /** Drops what was read ahead and carries on from another producer. False if the reader has ended. */
  restart(produce: Producer<Item>): boolean {
    if (this.#ending) return false;
    this.#remaining += this.#batch.length - this.#index;
    this.#drop();
    this.#source.return?.().catch(() => {});
    this.#source = produce(this.#stop.signal)[Symbol.asyncIterator]();
    return true;
  }

  fail(error: unknown): void {
    this.#failure ??= { error };
    void this.#close();
  }

  #iterator<Value>(next: () => Promise<IteratorResult<Value, undefined>>): ClosableIterator<Value> {
    const close = (): Promise<void> => this.#close();
    const iterator: ClosableIterator<Value> = {
      next,
      close,
      return: () => close().then(() => DONE),
      [Symbol.asyncDispose]: close,
      [Symbol.asyncIterator]: () => iterator,
    };
    return iterator;
  }

  #fill(): Promise<boolean> {
    this.#filling ??= this.#pull().finally(() => {
      this.#filling = undefined;
    });
    return this.#filling;
  }

  async #pull(): Promise<boolean> {
    while (!this.#ending && this.#remaining > 0) {
      const source = this.#source;
      const [outcome] = await Promise.allSettled([source.next()]);
      if (source !== this.#source || this.#ending) continue;
      if (outcome.status === "rejected") this.fail(withoutMergeWrapping(outcome.reason));
      else if (outcome.value.done) break;
      else {
        const batch = outcome.value.value;
        this.#batch = batch.length > this.#remaining ? batch.slice(0, this.#remaining) : batch;
        this.#index = 0;
        this.#remaining -= this.#batch.length;
        return true;
      }
    }
    await this.#end();
    if (this.#failure) throw this.#failure.error;
    return false;
  }

  #drop(): void {
    this.#batch = [];
    this.#index = 0;
  }

  #close(): Promise<void> {
    this.#drop();
    return this.#end();
  }

  #end(): Promise<void> {
    this.#ending ??= this.#release();
    return this.#ending;
  }

  async #release(): Promise<void> {
    const { readers, signal, release } = this.#options;
    readers.delete(this);
    signal?.removeEventListener("abort", this.#onAbort);
    this.#stop.abort();
    // What was read ahead is not wanted, and neither is a failure to read it.
    await this.#source.return?.().catch(() => {});
    release();
  }
}
