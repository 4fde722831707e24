import { closeSync, createReadStream, fstatSync, openSync, readSync, type Stats } from "node:fs";
import { CR, LF, readFully } from "../../common/bytes.js";
import { MillraceError } from "../../common/errors.js";
import { ioError } from "../../common/io-error.js";
import { checkVersion, type FileVersion, readVersion } from "./file-version.js";

export interface FileReference {
  name: string;
  path: string | undefined;
  /** Undefined for a file that the job itself wrote. */
  version: FileVersion | undefined;
}

/** What lies past the size that a file had at the start: nothing, a line end, or more of its last line. */
export type Growth = "none" | "lineEnd" | "midLine";

/** An open input. What `read` gives is of the right version; other reads can be trusted once `check` or `close` has passed. */
export class InputFile {
  readonly descriptor: number;
  readonly #input: FileReference;
  #checksOnClose = true;

  constructor(input: FileReference, descriptor?: number) {
    this.#input = input;
    this.descriptor = descriptor ?? this.#attempt(() => openSync(input.path as string, "r"));
  }

  static use<Result>(input: FileReference, work: (file: InputFile) => Result): Result {
    const file = new InputFile(input);
    try {
      return file.#attempt(() => work(file));
    } finally {
      file.close();
    }
  }

  /** The file's present state, as the version that a job will read. */
  identify(): { stats: Stats; version: FileVersion } {
    return this.#attempt(() => {
      const stats = fstatSync(this.descriptor);
      return { stats, version: readVersion(this.descriptor, stats) };
    });
  }

  read(target: Uint8Array, position: number): void {
    try {
      readFully(this.descriptor, target, position);
    } catch (cause) {
      this.check();
      throw ioError("read", this.#input.name, cause);
    }
    // Rows may go out long before the file is closed.
    this.check();
    this.#checksOnClose = false;
  }

  /** For a reader that stops at `end`. Only the version's own end can have been overtaken. */
  growthAt(end: number): Growth {
    if (end !== this.#input.version?.size) return "none";
    const next = Buffer.alloc(1);
    if (this.#attempt(() => readSync(this.descriptor, next, 0, 1, end)) === 0) return "none";
    return next[0] === LF || next[0] === CR ? "lineEnd" : "midLine";
  }

  /** The version's bytes, each piece checked. The file is closed afterwards, so `atEnd` is the last chance to use it. */
  async *stream(pieceBytes: number, atEnd: () => void): AsyncGenerator<Uint8Array> {
    const end = (this.#input.version as FileVersion).size - 1;
    const options = { fd: this.descriptor, start: 0, end, highWaterMark: pieceBytes, autoClose: false };
    const stream = createReadStream("", options);
    try {
      for await (const piece of stream) {
        this.check();
        yield piece;
      }
      this.check();
      atEnd();
    } finally {
      stream.on("error", () => {}).destroy();
    }
  }

  check(): void {
    const { version, name } = this.#input;
    if (version) this.#attempt(() => checkVersion(this.descriptor, version, name));
  }

  /** Its error should replace any other, since a change to the file would explain that one. */
  close(): void {
    try {
      if (this.#checksOnClose) this.check();
    } finally {
      this.#attempt(() => closeSync(this.descriptor));
    }
  }

  #attempt<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (cause) {
      throw ioError("read", this.#input.name, cause);
    }
  }
}

/** Whether text that ends in this byte, which is no line feed, ends in a whole line. */
export function endsWholeLine(lastByte: number, growth: Growth): boolean {
  return growth !== "midLine" || lastByte === CR;
}

/** For a file whose last line had no line end and was read as a whole one, which later growth would disprove. */
export function checkLastLine(input: FileReference): void {
  const { name: file, version } = input;
  let growth: Growth = "none";
  try {
    if (version) growth = InputFile.use(input, (opened) => opened.growthAt(version.size));
  } catch (error) {
    // A file that went or changed after it was read has no bearing on what was read.
    if (!["NOT_FOUND", "VERSION_MISMATCH"].includes((error as MillraceError).code)) throw error;
  }
  if (growth !== "midLine") return;
  const message = `the last line of ${file} was still being written when it was read: run the job again`;
  throw new MillraceError("VERSION_MISMATCH", message, { position: { file } });
}
