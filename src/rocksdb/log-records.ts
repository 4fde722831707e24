// A write-ahead log or a manifest is blocks of fragments, each a masked CRC-32C of its type and data, a length, the type
// and the data. RocksDB reports damage to the data, but trusts a header: it takes a wrong length for a write cut short by
// a crash, and zeros for unused room, and drops what follows in silence. A wrong type can even make it loop for ever.
import { createReadStream } from "node:fs";
import { join } from "node:path";
import crc32c from "crc-32/crc32c.js";
import { fileError } from "./files.js";
import { damagedError } from "./folder-errors.js";

const BLOCK_BYTES = 32 * 2 ** 10;
const READ_BYTES = 32 * BLOCK_BYTES;
const LENGTH_AT = 4;
const TYPE_AT = 6;
const HEADER_BYTES = 7;
/** In a recycled log, which only other programs write, the log's number follows the type. */
const LOG_NUMBER_BYTES = 4;
/** The types of a fragment that is a whole record, and of one that ends a record. Those between start or continue one. */
const FULL_TYPE = 1;
const LAST_TYPE = 4;
const MASK_DELTA = 0xa282ead8;

/** What the walk over a block found. Nothing may follow an end but zeros; a recycled log may end in anything. */
type Finding = "sound" | "ended" | "recycled" | "damaged";

interface Walk {
  /** Whether to verify the data of every fragment, which RocksDB does too. */
  verifiesData: boolean;
  onRecord(fragments: Buffer[]): void;
}

/** Gives each whole record to `onRecord`, and returns the fragments of a last one that the file's end cuts short. */
export async function readRecords(folder: string, name: string, walk: Walk): Promise<Buffer[]> {
  const fragments: Buffer[] = [];
  let finding: Finding = "sound";
  for await (const block of blocksOf(folder, name)) {
    finding = finding === "ended" ? judgeEnd(block) : walkBlock(block, fragments, walk);
    if (finding === "recycled") return [];
    if (finding === "damaged") throw damagedError(folder, `a record of ${name} has a wrong header or checksum`);
  }
  return fragments;
}

/** Stops at a short block, though a writer may have added to it since. */
async function* blocksOf(folder: string, name: string): AsyncGenerator<Buffer> {
  try {
    for await (const piece of createReadStream(join(folder, name), { highWaterMark: READ_BYTES })) {
      for (let at = 0; at < piece.length; at += BLOCK_BYTES) yield piece.subarray(at, at + BLOCK_BYTES);
      if (piece.length < READ_BYTES) return;
    }
  } catch (cause) {
    throw fileError(folder, name, cause);
  }
}

function walkBlock(block: Buffer, fragments: Buffer[], { verifiesData, onRecord }: Walk): Finding {
  for (let at = 0; at + HEADER_BYTES <= block.length; at = endOf(block, at)) {
    const type = block[at + TYPE_AT];
    if (type === 0) return judgeEnd(block.subarray(at));
    if (!hasPlainType(block, at)) {
      if (isWhole(block, at)) continue;
      return isWhole(block, at, LOG_NUMBER_BYTES) ? "recycled" : "damaged";
    }
    const end = endOf(block, at);
    fragments.push(block.subarray(at + HEADER_BYTES, end));
    if (end > block.length) return end <= BLOCK_BYTES && isCutShort(block.subarray(at)) ? "ended" : "damaged";
    if (verifiesData && !isWhole(block, at)) return "damaged";
    if (type === FULL_TYPE || type === LAST_TYPE) onRecord(fragments.splice(0));
  }
  return "sound";
}

function judgeEnd(rest: Buffer): Finding {
  return rest.some((byte) => byte !== 0) ? "damaged" : "ended";
}

/** Whether a fragment that reaches past the file's end is neither whole at another length, nor followed by one that is. */
function isCutShort(rest: Buffer): boolean {
  const stored = storedChecksum(rest, 0);
  for (let at = TYPE_AT, sum = 0; at < rest.length; at++) {
    sum = crc32c.buf(rest.subarray(at, at + 1), sum);
    if (sum === stored || (hasPlainType(rest, at) && isWhole(rest, at))) return false;
  }
  return true;
}

function hasPlainType(block: Buffer, at: number): boolean {
  return block[at + TYPE_AT] >= FULL_TYPE && block[at + TYPE_AT] <= LAST_TYPE;
}

function isWhole(block: Buffer, at: number, extraBytes = 0): boolean {
  const end = endOf(block, at) + extraBytes;
  return end <= block.length && crc32c.buf(block.subarray(at + TYPE_AT, end)) === storedChecksum(block, at);
}

function endOf(block: Buffer, at: number): number {
  return at + HEADER_BYTES + block.readUInt16LE(at + LENGTH_AT);
}

function storedChecksum(block: Buffer, at: number): number {
  const rotated = block.readUInt32LE(at) - MASK_DELTA;
  return (rotated >>> 17) | (rotated << 15);
}
