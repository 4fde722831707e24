import { MillraceError } from "../../common/errors.js";
import { ScratchFile } from "../../common/scratch-file.js";
import { InputFile } from "./input-file.js";

const MEMORY_BYTES = 8 * 2 ** 20;
const READ_BYTES = 2 ** 20;

/** How much of a stream to keep. Past the first few mebibytes it goes to a file in the folder. */
export interface Keeping {
  bytes: number;
  folder: string;
  /** Whether it is an error to go past that, since the stream is sure to be read again. */
  isRequired: boolean;
}

/** Keeps the start of a stream, so that a job which finds that it has misread it can start again. */
export class Replay {
  keeping: Keeping = { bytes: 0, folder: "", isRequired: false };
  /** Whether all that was read so far is kept. */
  isWhole = true;
  readonly #name: string;
  readonly #live: AsyncIterator<Uint8Array>;
  #held: Buffer[] = [];
  #heldBytes = 0;
  #file: ScratchFile | undefined;
  #length = 0;
  /** The last piece, which is valid until the next is pulled. A reader that was given up may still be waiting for it. */
  #last: Uint8Array = new Uint8Array(0);
  #pulling: Promise<boolean> | undefined;

  constructor(name: string, stream: AsyncIterable<Uint8Array>) {
    this.#name = name;
    this.#live = stream[Symbol.asyncIterator]();
  }

  /** All of the stream, from its start. A piece is valid until the next is asked for. */
  async *read(): AsyncGenerator<Uint8Array> {
    for (let [offset, index] = [0, 0]; offset < this.#length || (await this.#pull()); index++) {
      const isLatest = !this.#pulling && offset === this.#length - this.#last.length;
      const piece = (this.isWhole && this.#held[index]) || (isLatest ? this.#last : this.#readFile(offset));
      offset += piece.length;
      yield piece;
    }
  }

  #readFile(offset: number): Uint8Array {
    if (!this.isWhole || !this.#file) throw this.#tooLong();
    const { path } = this.#file;
    const bytes = Buffer.allocUnsafe(Math.min(READ_BYTES, this.#length - offset));
    InputFile.use({ name: `the temporary file ${path}`, path, version: undefined }, (file) =>
      file.read(bytes, offset - this.#heldBytes),
    );
    return bytes;
  }

  #pull(): Promise<boolean> {
    this.#pulling ??= this.#live.next().then(({ done, value }) => {
      if (done) return false;
      this.#pulling = undefined;
      this.#last = value;
      this.#length += value.length;
      if (this.isWhole) this.#keep(value);
      return true;
    });
    return this.#pulling;
  }

  #keep(piece: Uint8Array): void {
    const { bytes, folder, isRequired } = this.keeping;
    try {
      if (this.#length > bytes) throw this.#tooLong();
      if (this.#length <= MEMORY_BYTES) {
        this.#held.push(Buffer.from(piece));
        this.#heldBytes = this.#length;
        return;
      }
      this.#file ??= new ScratchFile(folder);
      this.#file.append(piece);
    } catch (error) {
      // Most jobs never read it again, so they go on without.
      [this.isWhole, this.#held] = [false, []];
      this.close();
      if (isRequired) throw error;
    }
  }

  close(): void {
    this.#file?.close();
  }

  #tooLong(): MillraceError {
    const message = `${this.#name} is too long to be read again: save it as a file`;
    return new MillraceError("LIMIT_EXCEEDED", message, { position: { file: this.#name } });
  }
}
