// The stages of a sort and of a merge, as they run on each thread.

import { MillraceError } from "../common/errors.js";
import type { TaskContext } from "../pool/executor.js";
import type { Pausable } from "../pool/own-task.js";
import type { Address } from "../records/kernel/exports.js";
import { Kernel } from "../records/kernel/kernel.js";
import { ORDINAL_OFFSET_BITS } from "../records/limits.js";
import { Lane, type LanePart, type LaneReport, type LaneSetup } from "../records/read/lane.js";
import { RunCollector } from "../runs/kernel-runs.js";
import type { LimitedPart } from "../runs/merge-stage.js";
import { PartMerger } from "../runs/part-merger.js";
import type { Run, RunSpace } from "../runs/run.js";
import type { Arrangement } from "./arrange.js";
import type { CutPart } from "./cutter.js";
import { EMITTED, InputMerger, type MergeOutcome, type MergeSetup } from "./input-merger.js";
import { FileText, OpenFiles } from "./input-text.js";
import { KEEP, type Terms } from "./options.js";
import { OrderKernel } from "./order-kernel.js";
import { addToParcel, openParcel, type Parcel, type Shelf } from "./shelf.js";

export interface SortSetup extends Pick<Terms, "keep" | "limit"> {
  arrangement: Omit<Arrangement, "plan">;
  space: RunSpace;
  sortBytes: number;
}

export interface EmitSetup {
  shelf: Shelf;
  isUnique: boolean;
}

export interface Emitted {
  parcel: Parcel;
  rowCount: number;
}

/** Reads records into sorted runs. */
export async function sortRecords(
  part: LanePart,
  { shared }: TaskContext<LaneSetup & SortSetup>,
): Promise<{ report: LaneReport; runs: Run[] }> {
  const plan = shared.plan as Arrangement["plan"];
  const kernel = new OrderKernel({ ...shared.arrangement, plan });
  const { call } = kernel;
  const collector = new RunCollector(kernel, shared.space);
  const sorter = call.newSorter(shared.sortBytes, shared.limit);
  const longest = plan.inputs.reduce((most, { end }) => Math.max(most, end), 1);
  // A stream's length is not known, so its offsets take all the bits there are.
  const offsetBits = Math.min(Math.ceil(Math.log2(longest + 1)), ORDINAL_OFFSET_BITS);
  const records = call.newRecordSorter(sorter, 32 - Math.clz32(plan.inputs.length - 1), offsetBits, KEEP[shared.keep]);
  const consume = (): void => {
    call.sortRecords(records);
    kernel.checkNothingIsLost();
  };
  try {
    const report = await new Lane(kernel, shared).run(part, { consume });
    if (!report.failure) call.flushSorter(sorter);
    return { report, runs: collector.take() };
  } finally {
    kernel.release();
  }
}

/** Merges one range of keys of the runs into rows. */
export async function emitSorted(
  part: LimitedPart,
  context: TaskContext<EmitSetup, never, { kernel: Kernel; merger: PartMerger; emitter: Address }> & Pausable,
): Promise<Emitted> {
  const { state, shared } = context;
  state.kernel ??= new Kernel();
  state.merger ??= new PartMerger(state.kernel);
  state.emitter ??= state.kernel.call.newEmitter(shared.isUnique ? KEEP.first : KEEP.all);
  const { kernel, emitter } = state;
  const { call } = kernel;
  const parcel = openParcel(shared.shelf);
  call.beginEmitting(emitter, part.limit);
  await state.merger.merge(part, async (merger) => {
    for (let isDone = false; !isDone; ) {
      isDone = call.emit(emitter, merger, false) === EMITTED.done;
      addToParcel(shared.shelf, parcel, kernel.take(call.emittedRows(emitter)), context);
      await context.pause?.();
    }
  });
  return { parcel, rowCount: call.emittedCount(emitter) };
}

/** Merges one range of keys of sorted files. Gives nothing if the files or the cuts are not as they should be. */
export async function mergeCut(
  { ranges, low, high }: CutPart,
  context: TaskContext<MergeSetup & { shelf: Shelf }, never, { merger: InputMerger }> & Pausable,
): Promise<(MergeOutcome & { parcel: Parcel }) | undefined> {
  const { state, shared } = context;
  state.merger ??= new InputMerger(shared);
  const { inputs } = shared.arrangement.plan;
  const parcel = openParcel(shared.shelf);
  const files = new OpenFiles(shared.descriptors);
  const readings = ranges.map(({ input, start, end }) => ({
    input,
    line: 0,
    text: new FileText(files, inputs[input], start, end),
  }));
  try {
    const add = (rows: Uint8Array): Promise<void> | undefined => {
      addToParcel(shared.shelf, parcel, rows, context);
      return context.pause?.();
    };
    return { ...(await state.merger.merge(readings, add, { low, high })), parcel };
  } catch (error) {
    if (error instanceof MillraceError) return undefined;
    throw error;
  } finally {
    files.close();
  }
}
