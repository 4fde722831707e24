/** A stream of bytes whose start can be looked at before it is read. */
export class Peekable implements AsyncIterable<Uint8Array> {
  readonly #rest: AsyncIterator<Uint8Array | string>;
  #held: Buffer = Buffer.alloc(0);

  constructor(stream: AsyncIterable<Uint8Array | string>) {
    this.#rest = stream[Symbol.asyncIterator]();
  }

  /** Gives fewer bytes only when the stream has no more. */
  async peek(length: number): Promise<Buffer> {
    const pieces: Uint8Array[] = [this.#held];
    for (let total = this.#held.length; total < length; ) {
      const next = await this.#rest.next();
      if (next.done) break;
      // A copy, since a source may fill the same buffer again.
      pieces.push(Buffer.from(next.value));
      total += pieces[pieces.length - 1].length;
    }
    if (pieces.length > 1) this.#held = Buffer.concat(pieces);
    return this.#held.subarray(0, length);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Uint8Array> {
    try {
      if (this.#held.length > 0) yield this.#held;
      for (let next = await this.#rest.next(); !next.done; next = await this.#rest.next()) {
        yield typeof next.value === "string" ? Buffer.from(next.value) : next.value;
      }
    } finally {
      this.close();
    }
  }

  /** Does not wait: a stream closes only after its pending read, which may never return. */
  close(): void {
    Promise.resolve(this.#rest.return?.()).catch(() => {});
  }
}
