import { fstatSync, type Stats, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Readable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { invalidOption, MillraceError } from "../../common/errors.js";
import { ioError } from "../../common/io-error.js";
import { ORDINAL_OFFSET_BITS } from "../../kernel/abi.js";
import { encodingOf, isGzip, openText, SIGNATURE_BYTES } from "./decode.js";
import type { FileVersion } from "./file-version.js";
import { expandGlob } from "./glob.js";
import { checkLastLine, type Growth, InputFile } from "./input-file.js";
import { Peekable } from "./peekable.js";
import { type Keeping, Replay } from "./replay.js";
import { UnsizedFile } from "./unsized-file.js";
import { wholeLines, wholeLinesLength } from "./whole-lines.js";

/** The rest of an ordinal numbers the inputs. */
const MAX_INPUTS = 2 ** (64 - ORDINAL_OFFSET_BITS);
/** Files are opened on this thread, since a trip to the thread pool for each would take several times as long. */
const FILES_PER_TURN = 64;
const READ_BYTES = 1 << 20;
const HEAD_READ_BYTES = 1 << 16;

type ByteStream = AsyncIterable<Uint8Array | string>;

/** A path, a glob, a `file:` URL, or a stream of bytes. */
export type Input = string | URL | ByteStream;

/** A regular file that is not empty, or a stream. Standard input has a version when it is such a file. */
type Origin = { path: string; version: FileVersion; stats?: Stats } | { stream: ByteStream; version?: FileVersion };

/** One input, as UTF-8 text. It holds nothing open between calls, unless it is a stream that can be read only once. */
export class Source {
  readonly name: string;
  /** Absolute; set for a regular file. */
  readonly path: string | undefined;
  /** Set for a regular file. */
  readonly stats: Stats | undefined;
  /** What the file was when the job began, which is all that is read of it. */
  readonly version: FileVersion | undefined;
  /** Whether the file's bytes are its text, so that any part of it can be read directly. Known after `head`. */
  isSeekable = false;
  /** The bytes that `text` has taken from the file or stream, before any decompression. */
  rawBytesRead = 0;
  /** How the file had grown when `text` reached its end. */
  growth: Growth = "none";
  /** Whether a last line with no line end was read as a whole one. */
  hasUnendedLine = false;
  /** For a stream: how much of its text to keep, in case the job must read it again. */
  keeping: Keeping | undefined;
  #replay: Replay | undefined;
  readonly #encoding: string | undefined;
  readonly #stream: ByteStream | undefined;
  #once: Promise<Peekable> | undefined;

  constructor(name: string, origin: Origin, encoding: string | undefined) {
    this.name = name;
    this.version = origin.version;
    this.#encoding = encoding;
    if ("stream" in origin) this.#stream = origin.stream;
    else [this.stats, this.path] = [origin.stats, origin.path];
  }

  /** The first bytes of the text; fewer only when that is all of it. */
  async head(length: number): Promise<Buffer> {
    try {
      const direct = this.path && (await this.#readAt(0, Math.max(length, SIGNATURE_BYTES)));
      this.isSeekable = !!direct && !isGzip(direct) && encodingOf(direct, this.name, this.#encoding) === "utf-8";
      if (direct && this.isSeekable) return this.#withoutCutLine(direct.subarray(0, length), length);
      const text = await this.#open(HEAD_READ_BYTES);
      return this.#withoutCutLine(await text.peek(length).finally(() => this.path && text.close()), length);
    } catch (cause) {
      throw ioError("read", this.name, cause);
    }
  }

  /** The last bytes of a seekable file. */
  tail(length: number): Promise<Buffer> {
    return this.#readAt((this.version as FileVersion).size - length, length);
  }

  /** All the text from an offset on. A piece is valid until the next is asked for. */
  async *text(start: number): AsyncGenerator<Uint8Array> {
    if (this.path) this.rawBytesRead = 0;
    const keepsLast = (): boolean => {
      this.hasUnendedLine = !this.#isCut();
      return this.hasUnendedLine;
    };
    try {
      const text = this.#replayed(await this.#open(READ_BYTES));
      for await (const piece of this.version ? wholeLines(text, keepsLast) : text) {
        if (piece.length > start) yield piece.subarray(start);
        start = Math.max(start - piece.length, 0);
      }
    } catch (cause) {
      throw ioError("read", this.name, cause);
    }
  }

  get canBeReread(): boolean {
    return this.path !== undefined || (this.#replay?.isWhole ?? true);
  }

  #replayed(text: Peekable): AsyncIterable<Uint8Array> {
    if (this.path) return text;
    this.#replay ??= new Replay(this.name, text);
    if (this.keeping) this.#replay.keeping = this.keeping;
    return this.#replay.read();
  }

  /** For when all of a job's inputs have been read: throws if what passed for the last line has since gone on. */
  checkLastLine(): void {
    if (this.hasUnendedLine && this.path) checkLastLine(this);
  }

  close(): void {
    this.#replay?.close();
    if (this.#stream instanceof UnsizedFile) this.#stream.close();
    this.#once?.then(
      (text) => text.close(),
      () => {},
    );
  }

  /** In a file that must be decoded, a byte does not show whether a line ends. */
  #isCut(): boolean {
    return this.growth === "midLine" || (this.growth === "lineEnd" && !this.isSeekable);
  }

  #withoutCutLine(head: Buffer, wanted: number): Buffer {
    return head.length < wanted && this.#isCut() ? head.subarray(0, wholeLinesLength(head)) : head;
  }

  /** One turn of the event loop, where three calls to the thread pool would each wait for a core. */
  async #readAt(offset: number, most: number): Promise<Buffer> {
    await setImmediate();
    const buffer = Buffer.allocUnsafe(Math.min(most, (this.version as FileVersion).size - offset));
    InputFile.use(this, (file) => {
      file.read(buffer, offset);
      if (buffer.length < most) this.growth = file.growthAt(offset + buffer.length);
    });
    return buffer;
  }

  #open(readBytes: number): Promise<Peekable> {
    const decoded = (stream: ByteStream): Promise<Peekable> => {
      const raw = new Peekable(this.#counted(stream));
      const opening = openText(raw, this.name, this.#encoding, () => this.#isCut());
      opening.catch(() => raw.close());
      return opening;
    };
    if (!this.#stream) {
      const file = new InputFile(this);
      return decoded(file.stream(readBytes, () => this.#noteGrowth(file)));
    }
    this.#once ??= decoded(this.version ? this.#redirectedFile(this.#stream, this.version) : this.#stream);
    return this.#once;
  }

  #noteGrowth(file: InputFile): void {
    this.growth = file.growthAt((this.version as FileVersion).size);
  }

  /** Standard input is read from wherever the shell left it, so it stays a stream even when it is a file. */
  async *#redirectedFile(stream: ByteStream, { size }: FileVersion): ByteStream {
    const file = new InputFile(this, 0);
    for await (const piece of stream) {
      file.check();
      yield piece.length > size ? piece.slice(0, size) : piece;
      size -= piece.length;
      if (size > 0) continue;
      // Leaving the loop may close the descriptor.
      this.#noteGrowth(file);
      return;
    }
    file.check();
    this.#noteGrowth(file);
  }

  async *#counted(stream: ByteStream): ByteStream {
    for await (const piece of stream) {
      this.rawBytesRead += piece.length;
      yield piece;
    }
  }
}

/** A stream that fails before its turn would crash the process, having no listener. Reading it gives the error later. */
export function deferStreamErrors(inputs: Input | readonly Input[]): void {
  for (const input of [inputs].flat()) (input as Partial<Readable> | undefined)?.on?.("error", () => {});
}

export async function openSources(inputs: Input | readonly Input[], encoding: string | undefined): Promise<Source[]> {
  deferStreamErrors(inputs);
  const sources: Source[] = [];
  for (const input of Array.isArray(inputs) ? (inputs as Input[]) : [inputs as Input]) {
    if (typeof input === "string" || input instanceof URL) {
      const paths = input instanceof URL ? [fileURLToPath(input)] : await expandGlob(input);
      for (const path of paths) {
        if (sources.push(openPath(path, encoding)) % FILES_PER_TURN === 0) await setImmediate();
      }
    } else if (typeof input?.[Symbol.asyncIterator] === "function") {
      sources.push(openStream(input, encoding));
    } else {
      throw invalidOption("an input is a path, a file: URL or a stream of bytes");
    }
  }
  if (sources.length === 0) throw invalidOption("there is no input");
  if (sources.length > MAX_INPUTS)
    throw new MillraceError("LIMIT_EXCEEDED", `a job takes at most ${MAX_INPUTS} inputs`);
  return sources;
}

function openPath(path: string, encoding: string | undefined): Source {
  let stats: Stats;
  try {
    stats = statSync(path);
  } catch (cause) {
    throw ioError("read", path, cause);
  }
  if (stats.isDirectory()) {
    const message = `${path} is a folder: name the files in it, as in ${path.replace(/\/$/, "")}/*.csv`;
    throw new MillraceError("UNSUPPORTED_INPUT", message, { position: { file: path } });
  }
  if (!stats.isFile() || stats.size === 0) return new Source(path, { stream: new UnsizedFile(path, stats) }, encoding);
  const found = InputFile.use({ name: path, path, version: undefined }, (file) => file.identify());
  const origin = found.stats.size > 0 ? { ...found, path: resolve(path) } : { stream: new UnsizedFile(path, stats) };
  return new Source(path, origin, encoding);
}

function openStream(stream: ByteStream, encoding: string | undefined): Source {
  const { fd, path } = stream as { fd?: number; path?: unknown };
  const name = typeof path === "string" ? path : fd === 0 ? "standard input" : "the stream";
  const stats = fd === 0 ? fstatSync(fd) : undefined;
  const isFile = stats?.isFile() && stats.size > 0;
  const version = isFile
    ? new InputFile({ name, path: undefined, version: undefined }, fd).identify().version
    : undefined;
  return new Source(name, { stream, version }, encoding);
}
