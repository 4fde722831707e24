// Packs one gzip member on many threads. The text is cut into blocks of one size, so the bytes do not depend on how it
// was written. Each block is deflated alone, may refer to the text before it, and ends on a whole byte.
import { promisify } from "node:util";
import { constants, crc32, deflateRaw } from "node:zlib";

const BLOCK_BYTES = 256 * 2 ** 10;
/** How far back deflate can refer. */
const WINDOW_BYTES = 32 * 2 ** 10;
const BLOCKS_UNDER_WAY = 12;
/** Deflate, with no name and no time, from Unix. */
const HEADER = Uint8Array.of(0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3);

/** The bytes may be overwritten once this resolves. */
type WriteBytes = (bytes: Uint8Array | string) => Promise<void>;

/** If `produce` fails, the member gets no end, so that no reader takes it for whole. */
export async function writeGzip<Result>(
  write: WriteBytes,
  produce: (write: WriteBytes) => Promise<Result>,
): Promise<Result> {
  const member = new GzipMember(write);
  let added = Promise.resolve();
  const result = await produce((bytes) => {
    added = added.then(() => member.add(typeof bytes === "string" ? Buffer.from(bytes) : bytes));
    return added;
  });
  await added;
  await member.end();
  return result;
}

class GzipMember {
  readonly #write: WriteBytes;
  /** Each resolves to its block's buffer, once that block is written. */
  readonly #underWay: Promise<Buffer>[] = [];
  #block: Buffer = Buffer.allocUnsafe(BLOCK_BYTES);
  #length = 0;
  #textBefore: Buffer | undefined;
  #checksum = 0;
  #totalBytes = 0;

  constructor(write: WriteBytes) {
    this.#write = write;
  }

  async add(bytes: Uint8Array): Promise<void> {
    while (bytes.length > 0) {
      const taken = bytes.subarray(0, BLOCK_BYTES - this.#length);
      this.#block.set(taken, this.#length);
      this.#length += taken.length;
      bytes = bytes.subarray(taken.length);
      if (this.#length < BLOCK_BYTES) return;
      this.#pack(constants.Z_SYNC_FLUSH);
      const freed = this.#underWay.length === BLOCKS_UNDER_WAY ? await this.#underWay.shift() : undefined;
      [this.#block, this.#length] = [freed ?? Buffer.allocUnsafe(BLOCK_BYTES), 0];
    }
  }

  async end(): Promise<void> {
    this.#pack(constants.Z_FINISH);
    await this.#underWay.at(-1);
    const trailer = Buffer.alloc(8);
    trailer.writeUInt32LE(this.#checksum, 0);
    trailer.writeUInt32LE(this.#totalBytes % 2 ** 32, 4);
    await this.#write(trailer);
  }

  #pack(finishFlush: number): void {
    const block = this.#block;
    const text = block.subarray(0, this.#length);
    const packing = promisify(deflateRaw)(text, {
      dictionary: this.#textBefore,
      finishFlush,
      chunkSize: BLOCK_BYTES / 2,
    });
    this.#textBefore = Buffer.from(text.subarray(-WINDOW_BYTES));
    this.#checksum = crc32(text, this.#checksum);
    this.#totalBytes += text.length;
    const written = Promise.all([packing, this.#underWay.at(-1) ?? this.#write(HEADER)])
      .then(([packed]) => this.#write(packed))
      .then(() => block);
    // The error is thrown when this block, or a later one, is waited for.
    written.catch(() => {});
    this.#underWay.push(written);
  }
}
