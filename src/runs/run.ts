// A run is entries in key order (kernel/order/entry.ts), in shared memory or in a stretch of a temporary file.
import { closeSync, openSync } from "node:fs";
import { copyInto, readFully } from "../common/bytes.js";
import { ioError } from "../common/io-error.js";
import { ScratchFile } from "../common/scratch-file.js";
import type { Kernel } from "../records/kernel/kernel.js";
import type { Workspace } from "../records/workspace.js";

export interface Run {
  store: Uint8Array | { path: string; offset: number };
  bytes: number;
  /** Its index, as kernel/order/run-writer.ts lays it out. */
  marks: Uint8Array;
}

/** Some of a run's entries. */
export interface RunRange {
  store: Run["store"];
  start: number;
  end: number;
}

/** Where a job's threads put their runs. */
export interface RunSpace {
  folder: string;
  /** How many more bytes may stay in memory. Threads share the count; on a cluster each has a copy. */
  freeBytes: BigInt64Array;
}

const HELD_SHARE = 0.2;
const THREADS_SHARE = 0.6;
/** On a cluster, the runs that stay in memory travel with the parts' results. */
const MOST_SENT_BYTES = 64 * 2 ** 20;

export function createRunSpace(workspace: Workspace): RunSpace {
  const { folder, memoryBytes, executor } = workspace;
  if (!executor.inProcess) return privateRunSpace(folder, sendableBytes(workspace) / executor.concurrency);
  const freeBytes = new BigInt64Array(new SharedArrayBuffer(8));
  freeBytes[0] = BigInt(Math.floor(memoryBytes * HELD_SHARE));
  return { folder, freeBytes };
}

/** A space that uses no shared memory, so that it and its runs can go to another machine. */
export function privateRunSpace(folder: string, freeBytes: number): RunSpace {
  return { folder, freeBytes: BigInt64Array.of(BigInt(Math.floor(freeBytes))) };
}

/** How many bytes of runs a cluster's stage may send to the caller. */
export function sendableBytes({ memoryBytes }: Workspace): number {
  return Math.min(memoryBytes * HELD_SHARE, MOST_SENT_BYTES);
}

export function heldBytes(runs: Run[]): number {
  return runs.reduce((sum, { store, bytes }) => sum + (store instanceof Uint8Array ? bytes : 0), 0);
}

/** Moves the runs that are in memory to a file, where another machine can read a range of them. */
export function spillRuns(runs: Run[], folder: string): Run[] {
  const file = new ScratchFile(folder);
  try {
    return runs.map((run) => {
      if (!(run.store instanceof Uint8Array)) return run;
      const store = { path: file.path, offset: file.length };
      file.append(run.store.subarray(0, run.bytes));
      return { ...run, store };
    });
  } finally {
    file.close();
  }
}

/** What each of a stage's threads may use for its tables and sorting, beside the runs that stay in memory. */
export function threadBudget({ memoryBytes, executor }: Workspace, threads: number): number {
  // A cluster's threads do not share one machine's memory. Each worker lowers this to what it has.
  return shareOfMemory(memoryBytes, executor.inProcess ? threads : 1);
}

export function shareOfMemory(memoryBytes: number, threads: number): number {
  return Math.floor((memoryBytes * THREADS_SHARE) / Math.max(threads, 1));
}

/** Stores the runs that a kernel writes. All that spill go to one file, so that many runs need few descriptors. */
export class RunCollector<Label extends object = object> {
  #runs: (Run & Label)[] = [];

  /** `label` adds to each run what its reader must know. */
  constructor(kernel: Kernel, space: RunSpace, label: () => Label = () => ({}) as Label) {
    const file = new ScratchFile(space.folder);
    let store: Run["store"];
    let length = 0;
    const Memory = space.freeBytes.buffer instanceof SharedArrayBuffer ? SharedArrayBuffer : ArrayBuffer;
    kernel.hooks.beginRun = (bytes) => {
      const fits = Atomics.sub(space.freeBytes, 0, BigInt(bytes)) >= bytes;
      store = fits ? new Uint8Array(new Memory(bytes) as ArrayBufferLike) : { path: file.path, offset: file.length };
      length = 0;
    };
    kernel.hooks.writeRun = (bytes) => {
      if (store instanceof Uint8Array) copyInto(store, length, bytes);
      else appendOrClose(file, bytes);
      length += bytes.length;
    };
    kernel.hooks.endRun = (marks) => {
      file.close();
      this.#runs.push({ store, bytes: length, marks: Uint8Array.from(marks), ...label() });
    };
  }

  /** The runs since the last call. */
  take(): (Run & Label)[] {
    const runs = this.#runs;
    this.#runs = [];
    return runs;
  }
}

/** The thread may outlive the job, and a file that it held open would keep a full disk full. */
function appendOrClose(file: ScratchFile, bytes: Uint8Array): void {
  try {
    file.append(bytes);
  } catch (error) {
    file.close();
    throw error;
  }
}

/** Serves these ranges to the kernel's merger, as its inputs, for as long as `merge` runs. */
export function readRanges<Result>(kernel: Kernel, ranges: RunRange[], merge: () => Result): Result {
  const positions = ranges.map(({ start }) => start);
  const descriptors = new Map<string, number>();
  kernel.hooks.readRun = (input, target) => {
    const { store, end } = ranges[input];
    const position = positions[input];
    const length = Math.min(target.length, end - position);
    if (length === 0) return 0;
    if (store instanceof Uint8Array) copyInto(target, 0, store.subarray(position, position + length));
    else readFile(store.path, target.subarray(0, length), store.offset + position);
    positions[input] += length;
    return length;
  };
  try {
    return merge();
  } finally {
    for (const descriptor of descriptors.values()) closeSync(descriptor);
  }

  function readFile(path: string, target: Buffer, position: number): void {
    try {
      if (!descriptors.has(path)) descriptors.set(path, openSync(path, "r"));
      readFully(descriptors.get(path) as number, target, position);
    } catch (cause) {
      throw ioError("read the temporary file", path, cause);
    }
  }
}
