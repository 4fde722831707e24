// The keys and values of a store, as docs/store-format.md lays them out. Whatever a release wrote must stay readable:
// add a layout or a key prefix, and never change one.

import { ByteReader } from "../rocksdb/byte-reader.js";
import { damagedError, newerFormatError } from "../rocksdb/folder-errors.js";
import { type Arena, MAX_VARINT_BYTES, writeVarint } from "./bytes.js";
import { emptyRun, joinRuns, type Run, totalSize } from "./run.js";

/** What a topic has in blocks. Later events are only in the journal. */
export interface TopicRecord {
  /** How many events were ever put in blocks, and how many of them have been trimmed. */
  packedCount: number;
  trimmedCount: number;
  /** The first event in the blocks, if they hold any. */
  firstId: number;
  firstTime: number;
  /** The last event ever put in a block. */
  lastId: number;
  lastTime: number;
  /** The size of the last block's events, or 0 if there is no block. */
  lastBlockBytes: number;
  /** A kept id from this up to `lastId` is in the last block, and so is found by its key with no search. */
  lastBlockFrom: number;
}

export interface TopicRuns {
  name: string;
  runs: Run[];
}

const BLOCK = 0x62;
const RECORD = 0x63;
const JOURNAL = 0x6a;
const LAYOUT = 1;
const LAYOUT_BYTES = 1;
const MAX_RUN_HEADER_BYTES = 7 * MAX_VARINT_BYTES;
const RECORD_FIELDS = [
  "packedCount",
  "trimmedCount",
  "firstId",
  "firstTime",
  "lastId",
  "lastTime",
  "lastBlockBytes",
  "lastBlockFrom",
] as const;

export const RECORD_KEYS = { gte: Buffer.of(RECORD), lt: Buffer.of(RECORD + 1) };
export const JOURNAL_KEYS = { gte: Buffer.of(JOURNAL), lt: Buffer.of(JOURNAL + 1) };

/** A block is filed under its last id, so the first key at or after an id is the block that would hold it. */
export function blockKey(topic: string, lastId: number): Buffer {
  const length = Buffer.byteLength(topic);
  const key = Buffer.allocUnsafe(3 + length + 8);
  key[0] = BLOCK;
  key.writeUInt16BE(length, 1);
  key.write(topic, 3);
  return endWithNumber(key, lastId);
}

export function recordKey(topic: string): Buffer {
  return Buffer.from(String.fromCharCode(RECORD) + topic);
}

export function topicOfRecordKey(key: Buffer): string {
  return key.toString("utf8", 1);
}

export function journalKey(sequence: number): Buffer {
  const key = Buffer.allocUnsafe(1 + 8);
  key[0] = JOURNAL;
  return endWithNumber(key, sequence);
}

/** The id in a block's key, or the sequence number in a journal key. */
export function numberOfKey(key: Buffer): number {
  return key.readUInt32BE(key.length - 8) * 2 ** 32 + key.readUInt32BE(key.length - 4);
}

export function encodeBlock(runs: readonly Run[], arena: Arena): Buffer {
  const value = arena.take(LAYOUT_BYTES + MAX_RUN_HEADER_BYTES + totalSize(runs));
  return withLayout(value, writeRun(value, LAYOUT_BYTES, runs));
}

export function decodeBlock(value: Buffer, folder: string, what: () => string): Run {
  return decodeValue(value, folder, what, readRun);
}

export function encodeRecord(record: TopicRecord, arena: Arena): Buffer {
  const value = arena.take(LAYOUT_BYTES + RECORD_FIELDS.length * MAX_VARINT_BYTES);
  let at = LAYOUT_BYTES;
  for (const field of RECORD_FIELDS) at = writeVarint(value, at, record[field]);
  return withLayout(value, at);
}

export function decodeRecord(value: Buffer, folder: string, topic: string): TopicRecord {
  return decodeValue(
    value,
    folder,
    () => `the record of topic "${topic}"`,
    (reader) => ({
      packedCount: reader.varint(),
      trimmedCount: reader.varint(),
      firstId: reader.varint(),
      firstTime: reader.varint(),
      lastId: reader.varint(),
      lastTime: reader.varint(),
      lastBlockBytes: reader.varint(),
      lastBlockFrom: reader.varint(),
    }),
  );
}

export function encodeJournalEntry(parts: readonly TopicRuns[], arena: Arena): Buffer {
  let size = LAYOUT_BYTES + MAX_VARINT_BYTES;
  for (const { name, runs } of parts)
    size += MAX_VARINT_BYTES + 3 * name.length + MAX_RUN_HEADER_BYTES + totalSize(runs);
  const value = arena.take(size);
  let at = writeVarint(value, LAYOUT_BYTES, parts.length);
  for (const { name, runs } of parts) {
    at = writeVarint(value, at, Buffer.byteLength(name));
    at = writeRun(value, at + value.write(name, at), runs);
  }
  return withLayout(value, at);
}

export function decodeJournalEntry(value: Buffer, folder: string, sequence: number): TopicRuns[] {
  return decodeValue(
    value,
    folder,
    () => `journal entry ${sequence}`,
    (reader) => {
      const parts: TopicRuns[] = [];
      for (let left = reader.varint(); left > 0 && reader.at < value.length; left--) {
        const length = reader.varint();
        const name = value.toString("utf8", reader.at, reader.at + length);
        reader.at += length;
        parts.push({ name, runs: [readRun(reader)] });
      }
      return parts;
    },
  );
}

function endWithNumber(key: Buffer, number: number): Buffer {
  key.writeUInt32BE(Math.floor(number / 2 ** 32), key.length - 8);
  key.writeUInt32BE(number >>> 0, key.length - 4);
  return key;
}

function writeRun(value: Buffer, offset: number, runs: readonly Run[]): number {
  const [first] = runs;
  const last = runs[runs.length - 1];
  let at = writeVarint(value, offset, first.baseCount);
  at = writeVarint(value, at, first.baseId + 1);
  at = writeVarint(value, at, first.baseTime);
  at = writeVarint(value, at, last.baseCount + last.count - first.baseCount);
  at = writeVarint(value, at, last.lastId - first.baseId - 1);
  at = writeVarint(value, at, last.lastTime - first.baseTime);
  at = writeVarint(value, at, totalSize(runs));
  return joinRuns(runs, value, at).end;
}

function readRun(reader: ByteReader): Run {
  const run = emptyRun(reader.varint(), reader.varint() - 1, reader.varint(), reader.bytes);
  run.count = reader.varint();
  run.lastId += reader.varint() + 1;
  run.lastTime += reader.varint();
  const size = reader.varint();
  run.start = reader.at;
  reader.at += size;
  run.end = reader.at;
  // An event takes at least three bytes.
  if (run.count * 3 > size) reader.at = Infinity;
  return run;
}

/** Puts the layout before a body that ends at `end`. There is no checksum, because RocksDB has its own. */
function withLayout(value: Buffer, end: number): Buffer {
  value[0] = LAYOUT;
  return value.subarray(0, end);
}

function decodeValue<Body>(
  value: Buffer,
  folder: string,
  what: () => string,
  read: (reader: ByteReader) => Body,
): Body {
  if (value[0] > LAYOUT) throw newerFormatError(folder, `${what()} has layout ${value[0]}`);
  const reader = new ByteReader(value, LAYOUT_BYTES);
  const body = read(reader);
  if (value[0] !== LAYOUT || reader.at !== value.length) throw damagedError(folder, `${what()} is malformed`);
  return body;
}
