import { setImmediate } from "node:timers/promises";
import { nowMs } from "../common/clock.js";
import { MillraceError, throwIfAborted } from "../common/errors.js";
import { ScratchFile } from "../common/scratch-file.js";
import { untilAborted } from "../common/until-aborted.js";
import { writeRejects } from "../output/write-rejects.js";
import { ownTask } from "../pool/own-task.js";
import { MAX_RECORD_BYTES } from "../records/limits.js";
import { accountForSkipped, checkPathsWereSeen } from "../records/read/conclude.js";
import type { OpenJob } from "../records/read/with-inputs.js";
import { threadBudget } from "../runs/run.js";
import type { Arranged, ArrangedInput } from "./arrange.js";
import { type CutPart, Cutter } from "./cutter.js";
import { InputMerger, type MergeOutcome, type MergeRules, type MergeSetup, type Reading } from "./input-merger.js";
import { FileText, OpenFiles, StreamText, withDescriptors } from "./input-text.js";
import type { OrderSummary, Terms } from "./options.js";
import type { AddRows } from "./ordered-output.js";
import { createShelf, deliverParcel } from "./shelf.js";
import { mergeCut } from "./tasks.js";

/** How many inputs stay open, which leaves room under a limit of 64. */
const OPEN_FILES = 16;
/** A compressed file that is being read holds a descriptor, and about this much memory. */
const STREAM_BYTES = 8 * 2 ** 20;
/** The pieces of all inputs should fit the cache together, but a read of less than the least is mostly overhead. */
const ALL_PIECES_BYTES = 2 ** 22;
const LEAST_PIECE_BYTES = 8192;
/** A cut costs a search in every input, and the last part keeps the other threads waiting. */
const CHUNKS_PER_PART = 24;
const LEAST_PARTS_PER_THREAD = 8;
const WRITE_BYTES = 2 ** 20;
const YIELD_EVERY_MS = 25;

/** A place in an input where a record is known to start. */
interface Place {
  offset: number;
  line: number;
}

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
      for await (const piece of sources[place].text(inputs[place].start)) {
        throwIfAborted(workspace.signal);
        spool.append(piece);
      }
      Object.assign(inputs[place], { path: spool.path, start, end: spool.length });
    }
  } finally {
    spool.close();
  }
}

/** Moves `places` past the parts that were merged. It stops at one that fails, for the stream to find out why. */
async function mergeInParts(
  { workspace }: OpenJob,
  setup: MergeSetup,
  threads: number,
  places: Place[],
  add: AddRows,
): Promise<MergeOutcome[]> {
  const { inputs, chunkBytes } = setup.arrangement.plan;
  const totalBytes = inputs.reduce((sum, { start, end }) => sum + end - start, 0);
  const evenBytes = Math.min(chunkBytes * CHUNKS_PER_PART, totalBytes / threads / LEAST_PARTS_PER_THREAD);
  const wantedBytes = Math.max(evenBytes, chunkBytes, (inputs.length * chunkBytes) / 16);
  const partBytes = Math.ceil(Math.min(wantedBytes, Math.max(threadBudget(workspace, threads) / 8, 4096)));
  const shelf = createShelf(threads, partBytes * 3);
  const files = new OpenFiles(setup.descriptors);
  const outcomes: MergeOutcome[] = [];
  const underWay: CutPart[] = [];
  let hasFailed = false;
  let onDone = (): void => {};

  async function* parts(): AsyncGenerator<CutPart> {
    try {
      for (const part of new Cutter(setup.arrangement, files).parts(partBytes)) {
        while (underWay.length >= shelf.slots.length) await new Promise<void>((resolve) => (onDone = resolve));
        if (hasFailed) return;
        underWay.push(part);
        yield part;
      }
    } catch (error) {
      if (!(error instanceof MillraceError)) throw error;
    }
  }
  const onResult = async (result: Awaited<ReturnType<typeof mergeCut>>): Promise<void> => {
    hasFailed ||= result === undefined;
    if (result && !hasFailed) {
      const { parcel, lines, ...outcome } = result;
      await untilAborted(deliverParcel(shelf, parcel, add), workspace.signal);
      for (const [index, { input, end }] of underWay[0].ranges.entries())
        places[input] = { offset: end, line: places[input].line + lines[index] };
      outcomes.push({ ...outcome, lines: [] });
    }
    underWay.shift();
    onDone();
  };
  workspace.progress = () => {
    const bytes = places.reduce((sum, { offset }, input) => sum + offset - inputs[input].start, 0);
    return { stage: "merging", bytes, totalBytes };
  };
  try {
    const shared = { ...setup, shelf };
    await workspace.execute({ task: ownTask({ mergeCut }), shared, parts: parts(), ordered: true, onResult }, false);
  } finally {
    files.close();
  }
  return outcomes;
}

async function mergeInStream(
  { workspace, sources }: OpenJob,
  setup: MergeSetup,
  places: Place[],
  add: AddRows,
): Promise<MergeOutcome> {
  const { inputs } = setup.arrangement.plan;
  const files = new OpenFiles(setup.descriptors);
  const readings = places.map(({ offset, line }, place): Reading => {
    const input = inputs[place];
    const text =
      input.path === undefined
        ? new StreamText(sources[place].text(offset), workspace.signal)
        : new FileText(files, input, offset, input.end);
    return { input: place, text, line };
  });
  const sizeOf = ({ path, start, end }: ArrangedInput, place: number): number =>
    path === undefined ? (sources[place].stats?.size ?? Number.NaN) : end - start;
  const doneOf = ({ input, text }: Reading): number =>
    inputs[input].path === undefined
      ? sources[input].rawBytesRead
      : Math.min(text.offset, inputs[input].end) - inputs[input].start;
  const totalBytes = inputs.reduce((sum, input, place) => sum + sizeOf(input, place), 0) || undefined;
  workspace.progress = () => ({
    stage: "merging",
    bytes: readings.reduce((sum, reading) => sum + doneOf(reading), 0),
    totalBytes,
  });

  // One buffer fills while the other is being written.
  const buffers = [Buffer.allocUnsafe(2 * WRITE_BYTES), Buffer.allocUnsafe(2 * WRITE_BYTES)];
  let [length, nextYield] = [0, 0];
  let writing: Promise<void> | undefined;
  const flush = async (): Promise<void> => {
    await writing;
    writing = untilAborted(add(buffers[0].subarray(0, length)), workspace.signal);
    writing.catch(() => {});
    buffers.reverse();
    length = 0;
  };
  const collect = async (rows: Uint8Array): Promise<void> => {
    if (length + rows.length > buffers[0].length) buffers[0] = Buffer.concat([buffers[0]], length + rows.length);
    buffers[0].set(rows, length);
    length += rows.length;
    if (length >= WRITE_BYTES) await flush();
    if (nowMs() < nextYield) return;
    await setImmediate();
    throwIfAborted(workspace.signal);
    nextYield = nowMs() + YIELD_EVERY_MS;
  };
  try {
    const outcome = await new InputMerger(setup).merge(readings, collect);
    await flush();
    return outcome;
  } finally {
    files.close();
    for (const { text } of readings) if (text instanceof StreamText) text.close();
    await writing;
  }
}
