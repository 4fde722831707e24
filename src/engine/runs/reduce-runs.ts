import { rm } from "../../common/files.js";
import { CURSOR_BYTES } from "./kernel-runs.js";
import { type MergePart, wholeRuns } from "./merge-parts.js";
import type { Run } from "./run.js";

/** How many runs are merged at once. The buffers of the fewest take less memory than further passes would. */
const FEWEST_RUNS = 16;
const MOST_RUNS = 512;
const LEAST_BUFFERS_BYTES = 4 * 2 ** 20;

export function longestEntryBytes(runs: Run[]): number {
  return runs.reduce((most, run) => Math.max(most, run.longestBytes), 1);
}

/** Each run needs a buffer, and that must hold its longest entry. */
export function runsAtOnce(runs: Run[], budgetBytes: number): number {
  const usual = Math.min(Math.max(Math.floor(budgetBytes / 16 / CURSOR_BYTES), FEWEST_RUNS), MOST_RUNS);
  const affordable = Math.floor(Math.max(budgetBytes / 4, LEAST_BUFFERS_BYTES) / longestEntryBytes(runs));
  return Math.min(usual, Math.max(affordable, 2));
}

/** Has `lengthen` make one run of each group, in as many passes as it takes, until there is memory for a buffer for each. */
export async function reduceRuns(
  runs: Run[],
  mostRuns: number,
  lengthen: (groups: MergePart[]) => Promise<Run[]>,
): Promise<Run[]> {
  while (runs.length > mostRuns) {
    const groupSize = Math.min(Math.ceil(runs.length / mostRuns), mostRuns);
    const groups: MergePart[] = [];
    for (let first = 0; first < runs.length; first += groupSize)
      groups.push(wholeRuns(runs.slice(first, first + groupSize)));
    const paths = new Set(runs.flatMap(({ store }) => (store instanceof Uint8Array ? [] : [store.path])));
    runs = await lengthen(groups);
    for (const path of paths) await rm(path, { force: true });
  }
  return runs;
}
