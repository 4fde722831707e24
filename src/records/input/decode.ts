// From a file's bytes to UTF-8 text: gzip, other encodings, and the formats that are refused by name.
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { MillraceError } from "../../common/errors.js";
import { stat } from "../../common/files.js";
import { Peekable } from "./peekable.js";

export const SIGNATURE_BYTES = 256;
const INFLATED_CHUNK_BYTES = 1 << 20;

const REFUSED: [signature: string, advice: string][] = [
  ["PK\x03\x04", "is a workbook or zip archive: save the sheet as CSV, or unzip it"],
  ["\xd0\xcf\x11\xe0", "is an Excel workbook: save the sheet as CSV"],
  ["PAR1\x15", "is a Parquet file: export it as CSV, or query it with DuckDB"],
  ["ARROW1\0", "is an Arrow file: export it as CSV"],
  ["SQLite format 3\0", "is an SQLite database: export a table as CSV"],
  ["\x28\xb5\x2f\xfd", "is compressed with Zstandard: pipe it through zstd -dc"],
  ["BZh91AY", "is compressed with bzip2: pipe it through bzip2 -dc"],
  ["\xfd7zXZ", "is compressed with xz: pipe it through xz -dc"],
];

export function isGzip(start: Buffer): boolean {
  return start[0] === 0x1f && start[1] === 0x8b;
}

/** The encoding of text that starts so; refuses what is not text. */
export function encodingOf(start: Buffer, name: string, given: string | undefined): string {
  const signature = start.toString("latin1", 0, SIGNATURE_BYTES);
  const refuse = (advice: string): never => {
    throw new MillraceError("UNSUPPORTED_INPUT", `${name} ${advice}`, { position: { file: name } });
  };
  for (const [magic, advice] of REFUSED) if (signature.startsWith(magic)) refuse(advice);
  if (signature.startsWith("\xef\xbb\xbf")) return "utf-8";
  if (signature.startsWith("\xff\xfe\0\0") || signature.startsWith("\0\0\xfe\xff"))
    refuse("is UTF-32: save it as UTF-8");
  if (signature.startsWith("\xff\xfe")) return "utf-16le";
  if (signature.startsWith("\xfe\xff")) return "utf-16be";
  if (given !== undefined) return new TextDecoder(given).encoding;
  if (signature.split("\0").length > Math.max(signature.length / 4, 3)) {
    refuse("is full of zero bytes: if it is UTF-16 text, give --encoding utf-16le or --encoding utf-16be");
  }
  return "utf-8";
}

export async function openText(raw: Peekable, name: string, given: string | undefined): Promise<Peekable> {
  const bytes = isGzip(await raw.peek(2)) ? new Peekable(inflate(raw, name)) : raw;
  const encoding = encodingOf(await bytes.peek(SIGNATURE_BYTES), name, given);
  return encoding === "utf-8" ? bytes : new Peekable(decode(bytes, name, encoding));
}

/** The text of a regular file. Anything else passes as it is, since looking ahead in a pipe would hold its lines back. */
export async function textIfFile(bytes: AsyncIterable<Uint8Array>, path: string): Promise<AsyncIterable<Uint8Array>> {
  return (await stat(path)).isFile() ? openText(new Peekable(bytes), path, undefined) : bytes;
}

async function* inflate(compressed: AsyncIterable<Uint8Array>, name: string): AsyncGenerator<Uint8Array> {
  const gunzip = createGunzip({
    chunkSize: INFLATED_CHUNK_BYTES,
    readableHighWaterMark: 4 * INFLATED_CHUNK_BYTES,
  } as object);
  try {
    // Any failure also ends the loop over the last stream.
    yield* pipeline(compressed, gunzip, () => {});
  } catch (cause) {
    if (!(cause as NodeJS.ErrnoException).code?.startsWith("Z_")) throw cause;
    const message = `${name} is a cut-off or damaged gzip file: ${(cause as Error).message}`;
    throw new MillraceError("DAMAGED", message, { cause, position: { file: name } });
  }
}

async function* decode(encoded: AsyncIterable<Uint8Array>, name: string, encoding: string): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  try {
    for await (const bytes of encoded) yield decoder.decode(bytes, { stream: true });
    yield decoder.decode();
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== "ERR_ENCODING_INVALID_ENCODED_DATA") throw cause;
    const message = `${name} is not valid ${encoding}: name its encoding with --encoding`;
    throw new MillraceError("BAD_RECORD", message, { cause, position: { file: name } });
  }
}
