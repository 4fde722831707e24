/** Reads unsigned LEB128 numbers. Past the end it gives zeros, so the caller checks `at`. */
export class ByteReader {
  readonly bytes: Buffer;
  at: number;

  constructor(bytes: Buffer, at: number) {
    this.bytes = bytes;
    this.at = at;
  }

  varint(): number {
    const first = this.bytes[this.at++];
    return first < 0x80 ? first : this.#longVarint(first);
  }

  /** Bytes that follow a varint of their size. */
  sizedBytes(): Buffer {
    const size = this.varint();
    this.at += size;
    return this.bytes.subarray(this.at - size, this.at);
  }

  #longVarint(first: number): number {
    let value = first & 0x7f;
    for (let byte = first, scale = 0x80; byte >= 0x80; scale *= 0x80) {
      byte = this.bytes[this.at++];
      value += (byte & 0x7f) * scale;
    }
    return value;
  }
}
