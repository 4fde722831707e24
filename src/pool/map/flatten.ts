/** Hands out the values of non-empty batches one by one, at the cost of one settled promise each. */
export class Flattened<Value> implements AsyncIterableIterator<Value>, AsyncDisposable {
  readonly #batches: AsyncGenerator<Value[], void>;
  readonly #signal: AbortSignal | undefined;
  readonly #interrupt: () => void;
  #batch: Value[] = [];
  #position = 0;
  #refilling: Promise<unknown> | undefined;
  #isDone = false;

  /** Once `signal` fires, `batches` must throw; `interrupt` makes it return from a pending wait. */
  constructor(batches: AsyncGenerator<Value[], void>, signal: AbortSignal | undefined, interrupt: () => void) {
    this.#batches = batches;
    this.#signal = signal;
    this.#interrupt = interrupt;
  }

  next(): Promise<IteratorResult<Value, undefined>> {
    if (this.#refilling) return this.#refilling.then(() => this.next());
    if (this.#position < this.#batch.length && !this.#signal?.aborted) {
      return Promise.resolve({ done: false, value: this.#batch[this.#position++] });
    }
    const step = this.#refill();
    const onSettled = (): void => {
      this.#refilling = undefined;
    };
    this.#refilling = step.then(onSettled, onSettled);
    return step;
  }

  async return(): Promise<IteratorResult<Value, undefined>> {
    this.#isDone = true;
    this.#batch = [];
    this.#interrupt();
    await this.#batches.return();
    return { done: true, value: undefined };
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.return();
  }

  async #refill(): Promise<IteratorResult<Value, undefined>> {
    this.#batch = [];
    const step = await this.#batches.next();
    if (step.done || this.#isDone) return { done: true, value: undefined };
    this.#batch = step.value;
    this.#position = 1;
    return { done: false, value: step.value[0] };
  }
}
