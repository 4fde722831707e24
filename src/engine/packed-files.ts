import type { Workspace } from "./workspace.js";

/** A compressed file that is being read holds a descriptor, and about this much memory. */
export const PACKED_FILE_BYTES = 8 * 2 ** 20;
/** A scan may need as much again for each file's ring of chunks. */
const MEMORY_SHARE = 1 / 16;
const MOST_FILES = 8;

/** How many compressed files a job inflates side by side. */
export function packedFilesAtOnce({ memoryBytes, executor }: Workspace): number {
  const affordable = Math.floor((memoryBytes * MEMORY_SHARE) / PACKED_FILE_BYTES);
  return Math.max(Math.min(affordable, 2 * executor.concurrency, MOST_FILES), 1);
}
