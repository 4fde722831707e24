// Each record of a write-ahead log is a batch: the sequence number of its first write, a count, and the writes.
import { ByteReader } from "./byte-reader.js";
import { damagedError } from "./folder-errors.js";
import { readRecords } from "./log-records.js";

/** The sequence numbers of a log's writes, from `first` up to but not including `end`. */
export interface Sequences {
  first: number;
  end: number;
}

const COUNT_AT = 8;
const BATCH_HEADER_BYTES = 12;
/** By the tag in RocksDB's db/dbformat.h: a delete, a put and a range delete, in the default family or in another. */
const WRITES: Record<number, { hasFamily: boolean; fields: number }> = {
  0: { hasFamily: false, fields: 1 },
  1: { hasFamily: false, fields: 2 },
  15: { hasFamily: false, fields: 2 },
  4: { hasFamily: true, fields: 1 },
  5: { hasFamily: true, fields: 2 },
  14: { hasFamily: true, fields: 2 },
};

/** Checks the headers of a log's records. Gives nothing if none of them is whole. */
export async function checkLog(folder: string, name: string): Promise<Sequences | undefined> {
  let first: Buffer[] | undefined;
  let last: Buffer[] = [];
  const onRecord = (fragments: Buffer[]): void => {
    first ??= fragments;
    last = fragments;
  };
  const unfinished = await readRecords(folder, name, { verifiesData: false, onRecord });
  if (isWholeBatch(Buffer.concat(unfinished)))
    throw damagedError(folder, `the last record of ${name} has a wrong header`);
  return first && { first: sequencesOf(first).first, end: sequencesOf(last).end };
}

function sequencesOf(fragments: Buffer[]): Sequences {
  const header = Buffer.concat(fragments, BATCH_HEADER_BYTES);
  const first = Number(header.readBigUInt64LE());
  return { first, end: first + header.readUInt32LE(COUNT_AT) };
}

/** A batch that a crash cut short lacks some of its bytes. One that has them all was written whole, and damaged later. */
function isWholeBatch(batch: Buffer): boolean {
  if (batch.length <= BATCH_HEADER_BYTES) return false;
  const reader = new ByteReader(batch, BATCH_HEADER_BYTES);
  for (let count = batch.readUInt32LE(COUNT_AT); count > 0; count--) {
    const write = WRITES[batch[reader.at++]];
    if (!write) return false;
    if (write.hasFamily) reader.varint();
    for (let field = 0; field < write.fields; field++) reader.sizedBytes();
  }
  return reader.at === batch.length;
}
