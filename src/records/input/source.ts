import { closeSync, createReadStream, existsSync, openSync, readSync, type Stats } from "node:fs";
import { resolve } from "node:path";
import type { Readable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { invalidOption, MillraceError } from "../../common/errors.js";
import { stat } from "../../common/files.js";
import { ioError } from "../../common/io-error.js";
import { MAX_INPUTS } from "../limits.js";
import type { Input } from "../options.js";
import { encodingOf, isGzip, openText, SIGNATURE_BYTES } from "./decode.js";
import { Peekable } from "./peekable.js";

const READ_BYTES = 1 << 20;
const HEAD_READ_BYTES = 1 << 16;

type ByteStream = AsyncIterable<Uint8Array | string>;

/** One input, as UTF-8 text. It holds nothing open between calls, unless it is a stream that can be read only once. */
export class Source {
  readonly name: string;
  /** Absolute; set for a regular file. */
  readonly path: string | undefined;
  /** Set for a regular file. */
  readonly stats: Stats | undefined;
  /** Whether the file's bytes are its text, so that any part of it can be read directly. Known after `head`. */
  isSeekable = false;
  /** The bytes that `text` has taken from the file or stream, before any decompression. */
  rawBytesRead = 0;
  readonly #encoding: string | undefined;
  readonly #stream: ByteStream | undefined;
  #once: Promise<Peekable> | undefined;

  constructor(name: string, origin: Stats | ByteStream, encoding: string | undefined) {
    this.name = name;
    this.#encoding = encoding;
    if (Symbol.asyncIterator in origin) this.#stream = origin;
    else [this.stats, this.path] = [origin, resolve(name)];
  }

  /** The first bytes of the text; fewer only when that is all of it. */
  async head(length: number): Promise<Buffer> {
    try {
      const direct = this.path && (await readAt(this.path, 0, Math.max(length, SIGNATURE_BYTES)));
      this.isSeekable = !!direct && !isGzip(direct) && encodingOf(direct, this.name, this.#encoding) === "utf-8";
      if (direct && this.isSeekable) return direct.subarray(0, length);
      const text = await this.#open(HEAD_READ_BYTES);
      return await text.peek(length).finally(() => this.path && text.close());
    } catch (cause) {
      throw ioError("read", this.name, cause);
    }
  }

  /** The last bytes of a seekable file. */
  tail(length: number): Promise<Buffer> {
    const reading = readAt(this.path as string, (this.stats?.size as number) - length, length);
    return reading.catch((cause) => Promise.reject(ioError("read", this.name, cause)));
  }

  /** All the text from an offset on. A piece is valid until the next is asked for. */
  async *text(start: number): AsyncGenerator<Uint8Array> {
    if (this.path) this.rawBytesRead = 0;
    try {
      for await (const piece of await this.#open(READ_BYTES)) {
        if (piece.length > start) yield piece.subarray(start);
        start = Math.max(start - piece.length, 0);
      }
    } catch (cause) {
      throw ioError("read", this.name, cause);
    }
  }

  close(): void {
    this.#once?.then(
      (text) => text.close(),
      () => {},
    );
  }

  #open(readBytes: number): Promise<Peekable> {
    const decoded = (stream: ByteStream): Promise<Peekable> =>
      openText(new Peekable(this.#counted(stream)), this.name, this.#encoding);
    if (!this.#stream) return decoded(createReadStream(this.path as string, { highWaterMark: readBytes }));
    this.#once ??= decoded(this.#stream);
    return this.#once;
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
      for (const path of paths) sources.push(await openPath(path, encoding));
    } else if (typeof input?.[Symbol.asyncIterator] === "function") {
      const { fd, path } = input as { fd?: number; path?: unknown };
      sources.push(
        new Source(typeof path === "string" ? path : fd === 0 ? "standard input" : "the stream", input, encoding),
      );
    } else {
      throw invalidOption("an input is a path, a file: URL or a stream of bytes");
    }
  }
  if (sources.length === 0) throw invalidOption("there is no input");
  if (sources.length > MAX_INPUTS)
    throw new MillraceError("LIMIT_EXCEEDED", `a job takes at most ${MAX_INPUTS} inputs`);
  return sources;
}

async function openPath(path: string, encoding: string | undefined): Promise<Source> {
  const stats = await stat(path).catch((cause) => Promise.reject(ioError("read", path, cause)));
  if (stats.isDirectory()) {
    const message = `${path} is a folder: name the files in it, as in ${path.replace(/\/$/, "")}/*.csv`;
    throw new MillraceError("UNSUPPORTED_INPUT", message, { position: { file: path } });
  }
  // Some files that the system makes up report no size.
  return new Source(path, stats.isFile() && stats.size > 0 ? stats : readLater(path), encoding);
}

async function* readLater(path: string): ByteStream {
  yield* createReadStream(path, { highWaterMark: READ_BYTES });
}

async function expandGlob(pattern: string): Promise<string[]> {
  if (!/[*?[{]/.test(pattern) || existsSync(pattern)) return [pattern];
  const { glob } = await import("tinyglobby");
  const paths = await glob(pattern, { expandDirectories: false, absolute: resolve(pattern) === pattern });
  if (paths.length === 0) throw new MillraceError("NOT_FOUND", `no file matches ${pattern}`);
  return paths.sort();
}

/** One turn of the event loop, where three calls to the thread pool would each wait for a core. */
async function readAt(path: string, offset: number, length: number): Promise<Buffer> {
  await setImmediate();
  const file = openSync(path, "r");
  try {
    const buffer = Buffer.allocUnsafe(length);
    return buffer.subarray(0, readSync(file, buffer, 0, length, offset));
  } finally {
    closeSync(file);
  }
}
