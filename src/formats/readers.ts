import type { SplitReader, SplitSetup } from "./format.js";
import { scanLane } from "./text/scan/scan-worker.js";

/** Apart from the rest of each format, so that a worker loads no more than it needs. */
export const SPLIT_READERS: Record<SplitSetup["format"], SplitReader> = {
  text: scanLane,
};
