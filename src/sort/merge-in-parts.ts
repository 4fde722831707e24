import { Change } from "../common/change.js";
import { MillraceError } from "../common/errors.js";
import { untilAborted } from "../common/until-aborted.js";
import { ownTask } from "../pool/own-task.js";
import type { OpenJob } from "../records/read/with-inputs.js";
import { threadBudget } from "../runs/run.js";
import { type CutPart, Cutter } from "./cutter.js";
import type { MergeOutcome, MergeSetup, Place } from "./input-merger.js";
import { OpenFiles } from "./input-text.js";
import type { AddRows } from "./ordered-output.js";
import { createShelf, deliverParcel } from "./shelf.js";
import { mergeCut } from "./tasks.js";

/** A cut costs a search in every input, and the last part keeps the other threads waiting. */
const CHUNKS_PER_PART = 32;
const LEAST_PARTS_PER_THREAD = 8;

/** Moves `places` past the parts that were merged. It stops at one that fails, for the stream to find out why. */
export async function mergeInParts(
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
  const delivered = new Change();

  async function* parts(): AsyncGenerator<CutPart> {
    try {
      for (const part of new Cutter(setup.arrangement, files).parts(partBytes)) {
        while (underWay.length >= shelf.slots.length) await delivered.next();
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
      for (const span of outcome.skipped.spans) span.line += places[span.input].line;
      for (const [index, { input, end }] of underWay[0].ranges.entries())
        places[input] = { offset: end, line: places[input].line + lines[index] };
      outcomes.push({ ...outcome, lines: [] });
    }
    underWay.shift();
    delivered.notify();
  };
  workspace.progress = () => {
    const bytes = places.reduce((sum, { offset }, input) => sum + offset - inputs[input].start, 0);
    return { stage: "merging", bytes, totalBytes };
  };
  try {
    const shared = { ...setup, shelf };
    await workspace.executeTogether({ task: ownTask({ mergeCut }), shared, parts: parts(), ordered: true, onResult });
  } finally {
    files.close();
  }
  return outcomes;
}
