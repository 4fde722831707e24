// Encoded events:   event := varint(id - previous id - 1)  varint(time - previous time)  varint(size)  data
// Each is relative to the one before it in its topic, so runs are joined by concatenation and cut without rewriting.
import { ByteReader } from "../rocksdb/byte-reader.js";
import { MAX_VARINT_BYTES, writeVarint } from "./bytes.js";

/** Consecutive events of one topic, in `bytes` from `start` up to `end`. */
export interface Run {
  bytes: Buffer;
  start: number;
  end: number;
  count: number;
  /** How many events the topic had before these, trimmed ones included. */
  baseCount: number;
  /** The id and time of the event before these. */
  baseId: number;
  baseTime: number;
  lastId: number;
  lastTime: number;
}

/** What comes before a topic's first event. */
export const NO_ID = -1;
export const MAX_EVENT_OVERHEAD = 3 * MAX_VARINT_BYTES;

const NO_BYTES = Buffer.alloc(0);

/** Every run starts here, so that all have one shape. */
export function emptyRun(baseCount: number, baseId: number, baseTime: number, bytes: Buffer = NO_BYTES, at = 0): Run {
  return { bytes, start: at, end: at, count: 0, baseCount, baseId, baseTime, lastId: baseId, lastTime: baseTime };
}

export function runAfter(run: Run, bytes = run.bytes, at = run.end): Run {
  return emptyRun(run.baseCount + run.count, run.lastId, run.lastTime, bytes, at);
}

export function sizeOf(run: Run): number {
  return run.end - run.start;
}

export function totalSize(runs: readonly Run[]): number {
  let size = 0;
  for (const run of runs) size += sizeOf(run);
  return size;
}

/** Encodes an event at the end of a run that has room for it. */
export function pushEvent(run: Run, id: number, time: number, data: Uint8Array | string, size: number): void {
  const { bytes } = run;
  let at = writeVarint(bytes, run.end, id - run.lastId - 1);
  at = writeVarint(bytes, at, time - run.lastTime);
  at = writeVarint(bytes, at, size);
  if (typeof data === "string") bytes.write(data, at, size);
  else bytes.set(data, at);
  run.end = at + size;
  run.count++;
  run.lastId = id;
  run.lastTime = time;
}

/** Copies consecutive runs into `bytes`, as one. */
export function joinRuns(runs: readonly Run[], bytes: Buffer, at: number): Run {
  const [{ baseCount, baseId, baseTime }] = runs;
  const joined = emptyRun(baseCount, baseId, baseTime, bytes, at);
  for (const run of runs) {
    // A run that is being lengthened where it lies is in place already.
    if (run.bytes !== bytes) bytes.set(run.bytes.subarray(run.start, run.end), joined.end);
    joined.end += sizeOf(run);
    joined.count += run.count;
    joined.lastId = run.lastId;
    joined.lastTime = run.lastTime;
  }
  return joined;
}

/** Moves a run to memory of its own, which lets go of what it was cut from. */
export function copyRun(run: Run): Run {
  return joinRuns([run], Buffer.allocUnsafeSlow(sizeOf(run)), 0);
}

export function firstOf(run: Run): { id: number; time: number } {
  const reader = new ByteReader(run.bytes, run.start);
  return { id: run.baseId + 1 + reader.varint(), time: run.baseTime + reader.varint() };
}

/** The longest start of a run that has no id above `maxId`, no time above `maxTime` and at most `maxCount` events. */
export function headOf(run: Run, maxId: number, maxTime: number, maxCount: number): Run {
  if (run.lastId <= maxId && run.lastTime <= maxTime && run.count <= maxCount) return run;
  const head = emptyRun(run.baseCount, run.baseId, run.baseTime, run.bytes, run.start);
  const reader = new ByteReader(run.bytes, run.start);
  for (; head.count < maxCount; head.count++) {
    const id = head.lastId + 1 + reader.varint();
    const time = head.lastTime + reader.varint();
    if (id > maxId || time > maxTime) break;
    const size = reader.varint();
    reader.at += size;
    head.end = reader.at;
    head.lastId = id;
    head.lastTime = time;
  }
  return head;
}

/** What is left of a run without its head. */
export function restOf(run: Run, head: Run): Run {
  const rest = runAfter(head);
  rest.end = run.end;
  rest.count = run.count - head.count;
  rest.lastId = run.lastId;
  rest.lastTime = run.lastTime;
  return rest;
}

/** The part of a run with ids from `low` to `high`. It may be empty. */
export function sliceRun(run: Run, low: number, high: number): Run {
  const rest = run.baseId + 1 < low ? restOf(run, headOf(run, low - 1, Infinity, Infinity)) : run;
  return headOf(rest, high, Infinity, Infinity);
}
