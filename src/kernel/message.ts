/** Writes what kernel/memory/message.ts reads. */
export class Message {
  #buffer = Buffer.allocUnsafe(512);
  #length = 0;

  numbers(values: readonly (number | boolean)[]): this {
    this.#reserve(values.length * 8);
    for (const value of values) this.#length = this.#buffer.writeDoubleLE(Number(value), this.#length);
    return this;
  }

  /** The count of the bytes comes first. */
  sized(value: string | Uint8Array): this {
    const length = Buffer.byteLength(value);
    this.#reserve(4 + length);
    const start = this.#buffer.writeUInt32LE(length, this.#length);
    if (typeof value === "string") this.#buffer.write(value, start);
    else this.#buffer.set(value, start);
    this.#length = start + length;
    return this;
  }

  /** A copy, since sending a view to a worker would send all of its buffer. */
  toBytes(): Uint8Array {
    return new Uint8Array(this.#buffer.subarray(0, this.#length));
  }

  #reserve(bytes: number): void {
    if (this.#length + bytes > this.#buffer.length)
      this.#buffer = Buffer.concat([this.#buffer], 2 * (this.#length + bytes));
  }
}

export function sizedTexts(texts: readonly string[]): Uint8Array {
  return texts.reduce((message, text) => message.sized(text), new Message()).toBytes();
}
