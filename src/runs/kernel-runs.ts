// The host's side of the runs that a kernel writes and reads.
import { closeSync, openSync } from "node:fs";
import { copyInto, readFully } from "../common/bytes.js";
import { ioError } from "../common/io-error.js";
import { ScratchFile } from "../common/scratch-file.js";
import type { Kernel } from "../records/kernel/kernel.js";

import type { Run, RunRange, RunSpace } from "./run.js";

/** How many temporary files a thread keeps open. Opening one again costs far less than the read that follows. */
const OPEN_FILES = 3;

/** Stores the runs that a kernel writes. All that spill go to one file, so that many runs need few descriptors. */
export class RunCollector<Label extends object = object> {
  #runs: (Run & Label)[] = [];
  readonly #file: ScratchFile;

  /** `label` adds to each run what its reader must know. */
  constructor(kernel: Kernel, space: RunSpace, label: () => Label = () => ({}) as Label) {
    const file = new ScratchFile(space.folder);
    this.#file = file;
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
    kernel.hooks.endRun = (index, longestBytes) => {
      file.close();
      this.#runs.push({ store, bytes: length, longestBytes, index: Uint8Array.from(index), ...label() });
    };
  }

  /** Needed only when a run is left unfinished. */
  close(): void {
    this.#file.close();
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
export async function readRanges<Result>(
  kernel: Kernel,
  ranges: RunRange[],
  merge: () => Result | Promise<Result>,
): Promise<Result> {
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
    return await merge();
  } finally {
    for (const descriptor of descriptors.values()) closeSync(descriptor);
  }

  function closeNewest(): void {
    const [path, descriptor] = [...descriptors][descriptors.size - 1];
    descriptors.delete(path);
    closeSync(descriptor);
  }

  function readFile(path: string, target: Buffer, position: number): void {
    try {
      if (!descriptors.has(path)) {
        if (descriptors.size === OPEN_FILES) closeNewest();
        descriptors.set(path, openSync(path, "r"));
      }
      readFully(descriptors.get(path) as number, target, position);
    } catch (cause) {
      throw ioError("read the temporary file", path, cause);
    }
  }
}
