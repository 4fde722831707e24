// The host's side of the runs that a kernel writes and reads.
import { closeSync, openSync } from "node:fs";
import { copyInto, readFully } from "../../common/bytes.js";
import { ioError } from "../../common/io-error.js";
import { ScratchFile } from "../../common/scratch-file.js";
import type { Kernel } from "../../kernel/kernel.js";

import type { MergePart } from "./merge-parts.js";
import type { Run, RunSpace } from "./run.js";

export const CURSOR_BYTES = 32 * 2 ** 10;
/** How many temporary files a thread keeps open. Opening one again costs far less than the read that follows. */
const OPEN_FILES = 3;

/** Stores the runs that a kernel writes. All that spill go to one file, so that many runs need few descriptors. */
export class RunCollector {
  #runs: Run[] = [];
  readonly #folder: string;
  #file: ScratchFile;

  constructor(kernel: Kernel, space: RunSpace, numericKeys: () => boolean[]) {
    this.#folder = space.folder;
    this.#file = new ScratchFile(space.folder);
    let store: Run["store"];
    let length = 0;
    const Memory = space.freeBytes.buffer instanceof SharedArrayBuffer ? SharedArrayBuffer : ArrayBuffer;
    kernel.hooks.beginRun = (bytes) => {
      const fits = Atomics.sub(space.freeBytes, 0, BigInt(bytes)) >= bytes;
      store = fits
        ? new Uint8Array(new Memory(bytes) as ArrayBufferLike)
        : { path: this.#file.path, offset: this.#file.length };
      length = 0;
    };
    kernel.hooks.writeRun = (bytes) => {
      if (store instanceof Uint8Array) copyInto(store, length, bytes);
      else appendOrClose(this.#file, bytes);
      length += bytes.length;
    };
    kernel.hooks.endRun = (index, longestBytes) => {
      this.#file.close();
      this.#runs.push({
        store,
        bytes: length,
        longestBytes,
        index: Uint8Array.from(index),
        numericKeys: numericKeys(),
      });
    };
  }

  /** Needed only when a run is left unfinished. */
  close(): void {
    this.#file.close();
  }

  /** Later runs go to another file, so that those so far can be removed before them. */
  changeFile(): void {
    this.#file = new ScratchFile(this.#folder);
  }

  /** The runs since the last call. */
  take(): Run[] {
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

/** Opens the kernel's merger on a part, and serves it the runs' bytes for as long as `merge` runs. */
export async function withRuns(
  kernel: Kernel,
  { low, high, ranges }: MergePart,
  merge: () => Promise<void>,
): Promise<void> {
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
    kernel.call.setMergeBound(false, ...kernel.put(low));
    kernel.call.setMergeBound(true, ...kernel.put(high));
    kernel.call.openRuns(ranges.length);
    await merge();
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
