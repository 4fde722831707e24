/** The most bytes in the varint of a safe integer. */
export const MAX_VARINT_BYTES = 8;

/** The class behind `subarray`, which makes a view without checking its arguments again. */
export const BufferView = Reflect.get(Buffer, Symbol.species) as new (
  buffer: ArrayBufferLike,
  offset: number,
  length: number,
) => Buffer;

/** Writes an unsigned LEB128 number and returns the offset after it. */
export function writeVarint(bytes: Uint8Array, offset: number, value: number): number {
  let at = offset;
  let rest = value;
  // Division, because shifts stop at 32 bits. The mask is exact for any safe integer.
  for (; rest > 0x7f; rest = Math.floor(rest / 0x80)) bytes[at++] = (rest & 0x7f) | 0x80;
  bytes[at] = rest;
  return at + 1;
}

const CHUNK_BYTES = 2 ** 20;

/** Scratch memory that is used again after `reset`. Fresh buffers would cost a page fault for every 4 KiB written. */
export class Arena {
  readonly #chunks: Buffer[] = [];
  #chunk = 0;
  #used = 0;

  take(size: number): Buffer {
    if (size > CHUNK_BYTES) return Buffer.allocUnsafeSlow(size);
    if (this.#used + size > CHUNK_BYTES) {
      this.#chunk++;
      this.#used = 0;
    }
    this.#chunks[this.#chunk] ??= Buffer.allocUnsafeSlow(CHUNK_BYTES);
    this.#used += size;
    return this.#chunks[this.#chunk].subarray(this.#used - size, this.#used);
  }

  reset(): void {
    this.#chunks.splice(4);
    this.#chunk = 0;
    this.#used = 0;
  }
}
