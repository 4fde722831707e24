// A write-ahead log is blocks of records, each a masked CRC-32C of its type and data, a length, the type and the data.
// RocksDB reports damage to the data, but trusts a header: it takes a wrong length for a write cut short by a crash,
// and zeros for unused room, and drops what follows in silence. A wrong type can even make it loop for ever.
import { createReadStream } from "node:fs";
import { MillraceError } from "../common/errors.js";
import { ioError } from "../common/io-error.js";

const BLOCK_BYTES = 32 * 2 ** 10;
const READ_BYTES = 32 * BLOCK_BYTES;
const LENGTH_AT = 4;
const TYPE_AT = 6;
const HEADER_BYTES = 7;
/** In a recycled log, which only other programs write, the log's number follows the type. */
const LOG_NUMBER_BYTES = 4;
const LAST_PLAIN_TYPE = 4;
const MASK_DELTA = 0xa282ead8;

type Checksum = (bytes: Uint8Array, seed?: number) => number;
/** What the walk over a block found. Nothing may follow an end but zeros; a recycled log may end in anything. */
type Finding = "sound" | "ended" | "recycled" | "damaged";

export async function checkLog(file: string): Promise<void> {
  const checksum: Checksum = (await import("crc-32/crc32c.js")).default.buf;
  let finding: Finding = "sound";
  for await (const block of blocksOf(file)) {
    finding = finding === "ended" ? judgeEnd(block) : judgeBlock(block, checksum);
    if (finding === "recycled") return;
    if (finding !== "damaged") continue;
    const message = `cannot open ${file}: it is damaged (a record has a wrong header)`;
    throw new MillraceError("DAMAGED", message, { position: { file } });
  }
}

/** Stops at a short block, though a writer may have added to it since, and gives none if the writer deleted the log. */
async function* blocksOf(file: string): AsyncGenerator<Buffer> {
  try {
    for await (const piece of createReadStream(file, { highWaterMark: READ_BYTES })) {
      for (let at = 0; at < piece.length; at += BLOCK_BYTES) yield piece.subarray(at, at + BLOCK_BYTES);
      if (piece.length < READ_BYTES) return;
    }
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== "ENOENT") throw ioError("read", file, cause);
  }
}

function judgeBlock(block: Buffer, checksum: Checksum): Finding {
  for (let at = 0; at + HEADER_BYTES <= block.length; at = endOf(block, at)) {
    if (block[at + TYPE_AT] === 0) return judgeEnd(block.subarray(at));
    if (!hasPlainType(block, at) && !isWhole(block, at, checksum))
      return isWhole(block, at, checksum, LOG_NUMBER_BYTES) ? "recycled" : "damaged";
    if (endOf(block, at) > block.length) return isCutShort(block.subarray(at), checksum) ? "ended" : "damaged";
  }
  return "sound";
}

function judgeEnd(rest: Buffer): Finding {
  return rest.some((byte) => byte !== 0) ? "damaged" : "ended";
}

/** Whether a record that reaches past the log's end is neither whole at another length, nor followed by one that is. */
function isCutShort(rest: Buffer, checksum: Checksum): boolean {
  const stored = storedChecksum(rest, 0);
  for (let at = TYPE_AT, sum = 0; at < rest.length; at++) {
    sum = checksum(rest.subarray(at, at + 1), sum);
    if (sum === stored || (hasPlainType(rest, at) && isWhole(rest, at, checksum))) return false;
  }
  return true;
}

function hasPlainType(block: Buffer, at: number): boolean {
  return block[at + TYPE_AT] > 0 && block[at + TYPE_AT] <= LAST_PLAIN_TYPE;
}

function isWhole(block: Buffer, at: number, checksum: Checksum, extraBytes = 0): boolean {
  const end = endOf(block, at) + extraBytes;
  return end <= block.length && checksum(block.subarray(at + TYPE_AT, end)) === storedChecksum(block, at);
}

function endOf(block: Buffer, at: number): number {
  return at + HEADER_BYTES + block.readUInt16LE(at + LENGTH_AT);
}

function storedChecksum(block: Buffer, at: number): number {
  const rotated = block.readUInt32LE(at) - MASK_DELTA;
  return (rotated >>> 17) | (rotated << 15);
}
