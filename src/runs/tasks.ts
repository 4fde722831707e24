import type { TaskContext } from "../pool/executor.js";
import type { Address } from "../records/kernel/exports.js";
import { Kernel } from "../records/kernel/kernel.js";
import { PartMerger, type Rows, takeRows } from "./merge-kernel.js";
import type { MergePart } from "./merge-parts.js";
import type { LimitedPart } from "./merge-stage.js";
import { type Run, RunCollector, type RunSpace } from "./run.js";

export function mergeIntoRun(part: MergePart, { shared }: TaskContext<RunSpace>): Run[] {
  const kernel = new Kernel();
  const collector = new RunCollector(kernel, shared);
  const bytes = part.ranges.reduce((sum, { start, end }) => sum + end - start, 0);
  new PartMerger(kernel).merge(part, (merger) => kernel.call.writeMergedRun(merger, bytes));
  kernel.release();
  return collector.take();
}

interface CopyState {
  kernel: Kernel;
  merger: PartMerger;
  out: Address;
}

/** For entries whose payloads are finished rows. */
export function copyPayloads(part: LimitedPart, context: TaskContext<unknown, never, CopyState>): Rows {
  const { state } = context;
  const kernel = (state.kernel ??= new Kernel());
  const out = (state.out ??= kernel.call.newByteList(1 << 20));
  state.merger ??= new PartMerger(kernel);
  const rowCount = state.merger.merge(part, (merger) => kernel.call.copyPayloads(merger, part.limit, out));
  return takeRows(kernel, out, rowCount, context);
}
