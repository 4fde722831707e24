import { ScratchFile } from "../../common/scratch-file.js";
import type { AddRows } from "../buffer-pool.js";
import type { Workspace } from "../workspace.js";

export interface Run {
  store: Uint8Array | { path: string; offset: number };
  bytes: number;
  /** The size of its largest entry. */
  longestBytes: number;
  /** The places of some of its entries, as kernel/order/run-writer.ts lays them out. */
  index: Uint8Array;
  /** For groups: which of their keys it orders by value. */
  numericKeys: boolean[];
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

/** Which rows of merged runs are wanted, and where they go. The merge runs only a little ahead of that. */
export interface Rows {
  offset: number;
  limit: number;
  add: AddRows;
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
