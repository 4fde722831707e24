/** Text that is already being read. zlib inflates a few MiB of it on a thread of its own, and then waits. */
export class ReadAhead implements AsyncIterable<Uint8Array> {
  readonly #pieces: AsyncGenerator<Uint8Array>;
  readonly #first: Promise<IteratorResult<Uint8Array>>;

  constructor(pieces: AsyncGenerator<Uint8Array>) {
    this.#pieces = pieces;
    this.#first = pieces.next();
    // An error waits for this text's turn.
    this.#first.catch(() => {});
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Uint8Array> {
    for (let next = await this.#first; !next.done; next = await this.#pieces.next()) yield next.value;
  }

  /** Does not wait: a stream closes only after its pending read, which may never return. */
  close(): void {
    this.#pieces.return(undefined).catch(() => {});
  }
}
