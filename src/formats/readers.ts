import type { SplitReader, SplitSetup } from "./format.js";
import { type ChunkSetup, ScanWorker } from "./text/scan/scan-worker.js";

/** Apart from the rest of each format, so that a worker loads no more than it needs. */
export const SPLIT_READERS: Record<SplitSetup["format"], SplitReader> = {
  text: (kernel, setup: ChunkSetup, part, output) => new ScanWorker(kernel, setup, output).run(part),
};
