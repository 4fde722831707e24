import { randomUUID } from "node:crypto";
import { open } from "node:fs/promises";
import { Readable } from "node:stream";
import type { Message } from "../batch/types.js";
import type { MillraceError } from "../common/errors.js";
import { ioError } from "../common/io-error.js";
import { lineBatches } from "../common/line-batches.js";
import { textIfFile } from "../io/input/decode.js";
import { type Provenance, RawRecord } from "./raw-record.js";
import type { Source } from "./types.js";

const CHUNK_BYTES = 256 * 1024;
const SPACE = 0x20;
const TAB = 0x09;

/** Reads a file or a byte stream, a message for each line that is not blank. */
export async function openJsonLinesSource(input: string | AsyncIterable<Uint8Array>): Promise<Source> {
  if (typeof input !== "string")
    return new JsonLinesSource(input, input === process.stdin ? "standard input" : "input");
  const file = await open(input).catch((cause: unknown) => Promise.reject(ioError("open", input, cause)));
  return new JsonLinesSource(file.createReadStream({ highWaterMark: CHUNK_BYTES }), input, true);
}

/** Lines are tracked by the page, so that an ack costs a decrement rather than a look-up. */
class Page {
  readonly lines: Line[] = [];
  unsettled = 0;

  constructor(readonly source: JsonLinesSource) {}
}

class Line implements Message<RawRecord>, Provenance {
  readonly data: RawRecord;
  readonly number: number;
  isSettled = false;
  readonly #page: Page;

  constructor(bytes: Uint8Array, page: Page, number: number) {
    this.data = new RawRecord(bytes, this);
    this.number = number;
    this.#page = page;
  }

  get id(): string {
    return `${this.#page.source.readingId}-${this.number}`;
  }

  get origin(): string {
    return `${this.#page.source.name}, line ${this.number}`;
  }

  ack(): void {
    if (this.isSettled) return;
    this.isSettled = true;
    if (--this.#page.unsettled === 0) this.#page.source.unsettledPages.delete(this.#page);
  }

  /** Reading an invalid line again would not help, so it does not move the point to resume from. */
  nack(error: MillraceError): void {
    const { source } = this.#page;
    if (error?.code !== "BAD_RECORD") source.firstNacked = Math.min(source.firstNacked, this.number);
    this.ack();
  }
}

class JsonLinesSource implements Source {
  /** Not the file's name, since a file of that name may hold other rows a minute later. */
  readonly readingId = randomUUID();
  /** Oldest first. */
  readonly unsettledPages = new Set<Page>();
  firstNacked = Infinity;
  #firstUnread = 1;

  constructor(
    private readonly input: AsyncIterable<Uint8Array>,
    readonly name: string,
    private readonly isNamedByPath = false,
  ) {}

  async *[Symbol.asyncIterator](): AsyncGenerator<Message<RawRecord>[], void> {
    try {
      const text = this.isNamedByPath ? await textIfFile(this.input, this.name) : this.input;
      for await (const { lines, firstLine } of lineBatches(text, { file: this.name })) {
        const page = new Page(this);
        for (let index = 0; index < lines.length; index++) {
          if (!isBlank(lines[index])) page.lines.push(new Line(lines[index], page, firstLine + index));
        }
        this.#firstUnread = firstLine + lines.length;
        page.unsettled = page.lines.length;
        if (page.unsettled > 0) this.unsettledPages.add(page);
        // The reader may empty the array that it is given.
        yield page.lines.slice();
      }
      this.#firstUnread = Infinity;
    } catch (cause) {
      throw ioError("read", this.name, cause);
    }
  }

  resumePoint(): string | undefined {
    const [oldest] = this.unsettledPages;
    const firstPending = oldest?.lines.find((line) => !line.isSettled)?.number ?? Infinity;
    const line = Math.min(firstPending, this.firstNacked, this.#firstUnread);
    return line === Infinity ? undefined : `${this.name}, line ${line}`;
  }

  async close(): Promise<void> {
    if (this.input instanceof Readable) this.input.destroy();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

function isBlank(line: Uint8Array): boolean {
  for (let at = 0; at < line.length; at++) if (line[at] !== SPACE && line[at] !== TAB) return false;
  return true;
}
