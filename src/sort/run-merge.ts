import { throwIfAborted } from "../common/errors.js";
import { ScratchFile } from "../common/scratch-file.js";
import { writeRejects } from "../output/write-rejects.js";
import { MAX_RECORD_BYTES } from "../records/limits.js";
import { accountForSkipped, checkLastLines, checkPathsWereSeen } from "../records/read/conclude.js";
import type { OpenJob } from "../records/read/with-inputs.js";
import { recordsText } from "../records/totals-row.js";
import { threadBudget } from "../runs/run.js";
import type { Arranged, ArrangedInput } from "./arrange.js";
import type { MergeRules, MergeSetup, Place } from "./input-merger.js";
import { withDescriptors } from "./input-text.js";
import { mergeInParts } from "./merge-in-parts.js";
import { mergeInStream } from "./merge-in-stream.js";
import type { OrderSummary, Terms } from "./options.js";
import type { AddRows } from "./ordered-output.js";

/** How many inputs stay open, which leaves room under a limit of 64. */
const OPEN_FILES = 16;
/** A compressed file that is being read holds a descriptor, and about this much memory. */
const STREAM_BYTES = 8 * 2 ** 20;
/** The pieces of all inputs should fit the cache together, but a read of less than the least is mostly overhead. */
const ALL_PIECES_BYTES = 2 ** 22;
const LEAST_PIECE_BYTES = 8192;

/** Merges files side by side for as long as they can be cut, and whatever is left, or cannot be, in one stream. */
export async function runMerge(
  job: OpenJob,
  arranged: Arranged,
  terms: Terms,
  rules: MergeRules,
  add: AddRows,
): Promise<OrderSummary> {
  const { workspace, settings } = job;
  const { arrangement, planned } = arranged;
  const { inputs, chunkBytes } = arrangement.plan;
  await spoolExcess(job, inputs);
  const canCut = rules.windowMs === 0 && terms.limit === Infinity && inputs.every(({ path }) => path !== undefined);
  const threads = canCut ? workspace.threadsFor(planned.textBytes) : 0;
  const budget = threadBudget(workspace, threads);
  const cachedBytes = Math.max(ALL_PIECES_BYTES / inputs.length, LEAST_PIECE_BYTES);
  const rest: Omit<MergeSetup, "descriptors"> = {
    ...rules,
    arrangement,
    keep: terms.keep,
    limit: terms.limit,
    pieceBytes: Math.ceil(Math.min(chunkBytes / 2, cachedBytes, Math.max(budget / 8 / inputs.length, 512))),
    windowBytes: Math.min(Math.max(budget / 4 / inputs.length, MAX_RECORD_BYTES), 2 ** 28),
    rejectsFolder: settings.rejects === undefined ? undefined : workspace.folder,
  };
  const places = inputs.map(({ start, firstLine }): Place => ({ offset: start, line: firstLine }));
  const streamCount = inputs.filter(({ path }) => path === undefined).length;
  const outcomes = await withDescriptors(inputs, OPEN_FILES - streamCount, async (descriptors) => {
    const setup = { ...rest, descriptors };
    const inParts = threads > 0 ? await mergeInParts(job, setup, threads, places, add) : [];
    return [...inParts, await mergeInStream(job, setup, places, add)];
  });
  checkLastLines(job.sources, outcomes);
  workspace.endStage();
  const rowCount = outcomes.reduce((sum, outcome) => sum + outcome.rowCount, 0);
  // A merge that reached its limit has not seen every record.
  if (rowCount < terms.limit) await checkPathsWereSeen(planned, outcomes);
  const { skippedCount, rejects } = accountForSkipped(planned, settings, outcomes);
  await writeRejects(job, rejects);
  return { rowCount, skippedCount };
}

/** Compressed or re-encoded files that are too many to hold open become stretches of one temporary file. */
async function spoolExcess({ sources, workspace }: OpenJob, inputs: ArrangedInput[]): Promise<void> {
  const places = [...inputs.keys()].filter(
    (place) => inputs[place].path === undefined && sources[place].path !== undefined,
  );
  if (places.length <= Math.min(Math.max(workspace.memoryBytes / 2 / STREAM_BYTES, 2), OPEN_FILES)) return;
  const spool = new ScratchFile(workspace.folder);
  try {
    for (const place of places) {
      const start = spool.length;
      for await (const piece of recordsText(sources[place], inputs[place].start, inputs[place].totals)) {
        throwIfAborted(workspace.signal);
        spool.append(piece);
      }
      Object.assign(inputs[place], { path: spool.path, version: undefined, start, end: spool.length });
    }
  } finally {
    spool.close();
  }
}
