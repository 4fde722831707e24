import { MillraceError } from "./errors.js";

interface LineBatch {
  /** The lines without their ends, blank ones included. They are views of the input's chunks. */
  lines: Buffer[];
  /** The number of `lines[0]` in the input, from 1. */
  firstLine: number;
}

interface LineOptions {
  /** A longer line is refused. Default: 16 MiB. */
  maxLineBytes?: number;
  /** The input's name, for messages. */
  file?: string;
}

const LF = 0x0a;
const CR = 0x0d;
const BOM = Buffer.from("\uFEFF");

/**
 * Cuts a byte stream into lines ended by LF, CRLF, CR where there is no LF, or the end of the input, a batch for each
 * chunk that ends a line. The lines before one that is too long come out first, and then the error.
 */
export async function* lineBatches(
  input: AsyncIterable<Uint8Array>,
  { maxLineBytes = 16 * 2 ** 20, file }: LineOptions = {},
): AsyncGenerator<LineBatch, void> {
  let firstLine = 1;
  let unended: Buffer[] = [];
  let unendedBytes = 0;

  for await (const chunk of withLastLineEnded(withLineFeeds(input, maxLineBytes))) {
    const lines: Buffer[] = [];
    let start = 0;
    let tooLong = false;
    for (let end = chunk.indexOf(LF); end >= 0 && !tooLong; end = chunk.indexOf(LF, start)) {
      let line = chunk.subarray(start, end);
      start = end + 1;
      if (unendedBytes > 0) {
        line = Buffer.concat([...unended, line]);
        unended = [];
        unendedBytes = 0;
      }
      if (line[line.length - 1] === CR) line = line.subarray(0, -1);
      if (firstLine + lines.length === 1 && BOM.equals(line.subarray(0, BOM.length))) line = line.subarray(BOM.length);
      tooLong = line.length > maxLineBytes;
      if (!tooLong) lines.push(line);
    }
    if (start < chunk.length) {
      unended.push(chunk.subarray(start));
      unendedBytes += chunk.length - start;
    }

    const count = lines.length;
    if (count > 0) yield { lines, firstLine };
    firstLine += count;
    // A line that has not ended may yet lose a byte order mark and a CR.
    if (tooLong || unendedBytes > maxLineBytes + BOM.length + 1) {
      const where = `${file ? `${file}, ` : ""}line ${firstLine}`;
      throw new MillraceError("LIMIT_EXCEEDED", `${where}: the line is longer than ${maxLineBytes} bytes`, {
        position: { file, line: firstLine },
      });
    }
  }
}

/** Holds the first line back until it is known how lines end; it could not have gone out sooner anyway. */
async function* withLineFeeds(input: AsyncIterable<Uint8Array>, maxLineBytes: number): AsyncGenerator<Buffer, void> {
  const held: Buffer[] = [];
  let heldBytes = 0;
  let lineEnd: number | undefined;
  const translated = (chunk: Buffer): Buffer =>
    lineEnd === LF ? chunk : Buffer.from(chunk.toString("latin1").replaceAll("\r", "\n"), "latin1");
  for await (const { buffer, byteOffset, length } of input) {
    const chunk = Buffer.from(buffer, byteOffset, length);
    held.push(chunk);
    heldBytes += length;
    lineEnd ??= chunk.includes(LF) ? LF : heldBytes > maxLineBytes + BOM.length + 1 ? CR : undefined;
    if (lineEnd) yield* held.splice(0).map(translated);
  }
  yield* held.map(translated);
}

async function* withLastLineEnded(input: AsyncIterable<Buffer>): AsyncGenerator<Buffer, void> {
  let lastByte = LF;
  for await (const chunk of input) {
    lastByte = chunk.at(-1) ?? lastByte;
    yield chunk;
  }
  if (lastByte !== LF) yield Buffer.of(LF);
}
