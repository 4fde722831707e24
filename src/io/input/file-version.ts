// A job opens each input many times, on many threads or machines. These checks make sure that all of them read one
// version of it. A file that has only grown still holds that version, up to its first size.
import { fstatSync, type Stats } from "node:fs";
import { hostname } from "node:os";
import { readFully } from "../../common/bytes.js";
import { MillraceError } from "../../common/errors.js";

const SAMPLE_COUNT = 8;
const SAMPLE_BYTES = 1024;
const APPEND_WAIT_MS = 100;
const THIS_PROCESS = `${hostname()}:${process.pid}`;

/** Sent to workers, so it holds no functions. */
export interface FileVersion {
  size: number;
  modifiedMs: number;
  statusChangedMs: number;
  /** Inode numbers differ between the mounts of one file, so only the process that saw this one compares it. */
  inode: number;
  seenBy: string;
  /** A checksum of the file's start, its end and some places between, which tells an append from a rewrite. */
  sampleSum: number;
}

/** The last state of a grown file that still held the version, so that a check after every read stays cheap. */
const checkedStates = new WeakMap<FileVersion, string>();

export function readVersion(descriptor: number, stats: Stats = fstatSync(descriptor)): FileVersion {
  const { size, mtime, ctimeMs, ino } = stats;
  const sampleSum = sumSamples(descriptor, size);
  return { size, modifiedMs: mtime.getTime(), statusChangedMs: ctimeMs, inode: ino, seenBy: THIS_PROCESS, sampleSum };
}

/** Throws unless the open file still holds this version. */
export function checkVersion(descriptor: number, version: FileVersion, file: string): void {
  const change = findChange(descriptor, version);
  if (change === undefined) return;
  const message = `found another version of ${file}: it was ${change} after the job began`;
  throw new MillraceError("VERSION_MISMATCH", message, { position: { file } });
}

function findChange(descriptor: number, version: FileVersion): string | undefined {
  const { size, mtime, ctimeMs, ino } = fstatSync(descriptor);
  if (ino !== version.inode && version.seenBy === THIS_PROCESS) return "replaced";
  if (size < version.size) return "truncated";
  if (size === version.size && mtime.getTime() !== version.modifiedMs) {
    // An append sets the time before the size, so one may be under way.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, APPEND_WAIT_MS);
    if (fstatSync(descriptor).size <= size) return "rewritten";
  } else if (size === version.size && ctimeMs === version.statusChangedMs) return undefined;
  const state = `${ino} ${size} ${ctimeMs}`;
  if (checkedStates.get(version) !== state && sumSamples(descriptor, version.size) !== version.sampleSum)
    return "rewritten";
  checkedStates.set(version, state);
  return undefined;
}

function sumSamples(descriptor: number, size: number): number {
  const count = size <= SAMPLE_COUNT * SAMPLE_BYTES ? 1 : SAMPLE_COUNT;
  const length = count === 1 ? size : SAMPLE_BYTES;
  const words = new Int32Array(Math.ceil(length / 4));
  const sample = new Uint8Array(words.buffer, 0, length);
  let sum = 0;
  for (let index = 0; index < count; index++) {
    readFully(descriptor, sample, Math.round(((size - sample.length) * index) / (SAMPLE_COUNT - 1)));
    // Loading node:zlib for its checksum would cost a small job more than all its reading.
    for (const word of words) sum = Math.imul(sum ^ (sum >>> 15) ^ word, 0x2c1b3c6d);
  }
  return sum;
}
