// From a file's bytes to UTF-8 text: gzip, other encodings, and the formats that are refused by name.
import type { Gunzip } from "node:zlib";
import { MillraceError } from "../../common/errors.js";
import { stat } from "../../common/files.js";
import { Peekable } from "./peekable.js";

export const SIGNATURE_BYTES = 512;
const INFLATED_CHUNK_BYTES = 1 << 20;

const packed = (format: string, command: string): string => `is compressed with ${format}: pipe it through ${command}`;
const DIGITS = [..."123456789"];

const REFUSED: [signatures: string[], advice: string, offset?: number][] = [
  [["PK\x03\x04", "PK\x05\x06", "PK\x07\x08"], "is a workbook or zip archive: save the sheet as CSV, or unzip it"],
  [["\xd0\xcf\x11\xe0"], "is an Excel workbook: save the sheet as CSV"],
  [["PAR1\x15"], "is a Parquet file: export it as CSV, or query it with DuckDB"],
  [["ARROW1\0"], "is an Arrow file: export it as CSV"],
  [["Obj\x01"], "is an Avro file: export it as CSV"],
  [["SQLite format 3\0"], "is an SQLite database: export a table as CSV"],
  // The second is the skippable frame that pzstd begins with.
  [["\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"], packed("Zstandard", "zstd -dc")],
  // The block size is followed by a block, or by the end of an empty stream.
  [DIGITS.flatMap((size) => [`BZh${size}1AY&SY`, `BZh${size}\x17rE8P\x90`]), packed("bzip2", "bzip2 -dc")],
  [["\xfd7zXZ"], packed("xz", "xz -dc")],
  [["\x5d\0\0"], packed("LZMA", "xz -dc")],
  [["\x04\x22\x4d\x18", "\x02\x21\x4c\x18"], packed("LZ4", "lz4 -dc")],
  [["LZIP\x01"], packed("lzip", "lzip -dc")],
  [["\x89LZO\0"], packed("lzop", "lzop -dc")],
  [["\xff\x06\0\0sNaPpY"], packed("Snappy", "snzip -dc")],
  [["\x1f\x9d"], packed("compress", "gzip -dc")],
  // One layer of gzip has been taken off by now.
  [["\x1f\x8b"], packed("gzip twice", "gzip -dc")],
  [["7z\xbc\xaf\x27\x1c"], "is a 7z archive: unpack it"],
  [["Rar!\x1a\x07"], "is a RAR archive: unpack it"],
  [["ustar\0", "ustar  \0"], "is a tar archive: unpack it", 257],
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
  for (const [magics, advice, offset] of REFUSED)
    if (magics.some((magic) => signature.startsWith(magic, offset))) refuse(advice);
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

/** `isCut` is asked at the end of the bytes: whether they may stop in the middle of a character. */
export async function openText(
  raw: Peekable,
  name: string,
  given: string | undefined,
  isCut = (): boolean => false,
): Promise<Peekable> {
  const bytes = isGzip(await raw.peek(2)) ? new Peekable(inflate(raw, name)) : raw;
  const encoding = encodingOf(await bytes.peek(SIGNATURE_BYTES), name, given);
  return encoding === "utf-8" ? bytes : new Peekable(decode(bytes, name, encoding, isCut));
}

/** The text of a regular file. Anything else passes as it is, since looking ahead in a pipe would hold its lines back. */
export async function textIfFile(bytes: AsyncIterable<Uint8Array>, path: string): Promise<AsyncIterable<Uint8Array>> {
  return (await stat(path)).isFile() ? openText(new Peekable(bytes), path, undefined) : bytes;
}

async function* inflate(compressed: AsyncIterable<Uint8Array>, name: string): AsyncGenerator<Uint8Array> {
  const gunzip = process.getBuiltinModule("node:zlib").createGunzip({
    chunkSize: INFLATED_CHUNK_BYTES,
    readableHighWaterMark: 4 * INFLATED_CHUNK_BYTES,
  } as object);
  const feeding = feedMembers(compressed, gunzip, name);
  feeding.catch((error) => gunzip.destroy(error));
  try {
    yield* gunzip;
    await feeding;
  } catch (cause) {
    if (!(cause as NodeJS.ErrnoException).code?.startsWith("Z_")) throw cause;
    throw damagedGzip(name, (cause as Error).message, cause);
  }
}

/** Node takes a zero byte after a member for the end of the file, so this checks that only zeros follow it. */
async function feedMembers(compressed: AsyncIterable<Uint8Array>, gunzip: Gunzip, name: string): Promise<void> {
  let offset = 0;
  let onTaken = (): void => {};
  // A write that meets the end may never call back.
  gunzip.once("close", () => onTaken());
  for await (const piece of compressed) {
    if (gunzip.bytesWritten === offset && !gunzip.destroyed) {
      await new Promise<void>((resolve) => {
        onTaken = resolve;
        gunzip.write(piece, () => resolve());
      });
    }
    if (gunzip.destroyed && !gunzip.readableEnded) return;
    if (piece.subarray(Math.max(gunzip.bytesWritten - offset, 0)).some((byte) => byte !== 0))
      throw damagedGzip(name, `it has zero bytes at offset ${gunzip.bytesWritten}, and more data after them`);
    offset += piece.length;
  }
  gunzip.end();
}

function damagedGzip(file: string, reason: string, cause?: unknown): MillraceError {
  return new MillraceError("DAMAGED", `${file} is a cut-off or damaged gzip file: ${reason}`, {
    cause,
    position: { file },
  });
}

async function* decode(
  encoded: AsyncIterable<Uint8Array>,
  name: string,
  encoding: string,
  isCut: () => boolean,
): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  try {
    for await (const bytes of encoded) yield decoder.decode(bytes, { stream: true });
    if (!isCut()) yield decoder.decode();
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== "ERR_ENCODING_INVALID_ENCODED_DATA") throw cause;
    const message = `${name} is not valid ${encoding}: name its encoding with --encoding`;
    throw new MillraceError("BAD_RECORD", message, { cause, position: { file: name } });
  }
}
