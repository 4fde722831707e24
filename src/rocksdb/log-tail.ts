// A write-ahead log is blocks of records, each a masked CRC-32C of its type and data, a length, the type and the data.
// RocksDB takes a record that reaches past the log's end for a write cut short by a crash, and drops it in silence with
// all that follows. A damaged length looks the same to it, so the two are told apart here.
import { open } from "node:fs/promises";
import { MillraceError } from "../common/errors.js";
import { ioError } from "../common/io-error.js";

const BLOCK_BYTES = 32 * 2 ** 10;
const LENGTH_AT = 4;
const TYPE_AT = 6;
const HEADER_BYTES = 7;
/** Types past the first four are for recycled or compressed logs, which only other programs write. */
const LAST_PLAIN_TYPE = 4;
const LAST_TYPE = 11;
const MASK_DELTA = 0xa282ead8;

export async function checkLogTail(file: string): Promise<void> {
  const record = unfinishedRecord(await readLastBlock(file));
  if (!record || (record[TYPE_AT] <= LAST_TYPE && !(await isWholeAtOtherLength(record)))) return;
  throw new MillraceError("DAMAGED", `cannot open ${file}: it is damaged (a record near its end has a wrong length)`, {
    position: { file },
  });
}

/** Empty if a writer has just deleted the log. */
async function readLastBlock(file: string): Promise<Buffer> {
  try {
    const log = await open(file);
    try {
      const { size } = await log.stat();
      const length = size % BLOCK_BYTES;
      const { buffer, bytesRead } = await log.read(Buffer.alloc(length), 0, length, size - length);
      return buffer.subarray(0, bytesRead);
    } finally {
      await log.close();
    }
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === "ENOENT") return Buffer.alloc(0);
    throw ioError("read", file, cause);
  }
}

function unfinishedRecord(block: Buffer): Buffer | undefined {
  for (let at = 0; at + HEADER_BYTES <= block.length; ) {
    const end = at + HEADER_BYTES + block.readUInt16LE(at + LENGTH_AT);
    if (end > block.length) return block.subarray(at);
    if (block[at + TYPE_AT] > LAST_PLAIN_TYPE) break;
    at = end;
  }
  return undefined;
}

async function isWholeAtOtherLength(record: Buffer): Promise<boolean> {
  const { default: crc32c } = await import("crc-32/crc32c.js");
  const rotated = record.readUInt32LE(0) - MASK_DELTA;
  const stored = (rotated >>> 17) | (rotated << 15);
  let checksum = 0;
  for (const byte of record.subarray(TYPE_AT)) {
    checksum = crc32c.buf([byte], checksum);
    if (checksum === stored) return true;
  }
  return false;
}
