import type { TaskContext } from "../pool/executor.js";
import type { Pausable } from "../pool/own-task.js";
import type { Address } from "../records/kernel/exports.js";
import { Kernel } from "../records/kernel/kernel.js";
import { RunCollector } from "./kernel-runs.js";
import type { MergePart } from "./merge-parts.js";
import type { LimitedPart } from "./merge-stage.js";
import { PartMerger } from "./part-merger.js";
import { type Rows, takeRows } from "./rows.js";
import type { Run, RunSpace } from "./run.js";

export async function mergeIntoRun(
  part: MergePart,
  { shared, pause }: TaskContext<RunSpace> & Pausable,
): Promise<Run[]> {
  const kernel = new Kernel();
  const collector = new RunCollector(kernel, shared);
  const bytes = part.ranges.reduce((sum, { start, end }) => sum + end - start, 0);
  const merging = new PartMerger(kernel).merge(part, async (merger) => {
    const writer = kernel.call.beginMergedRun(bytes);
    while (kernel.call.continueMergedRun(writer, merger)) await pause?.();
  });
  await merging.finally(() => collector.close());
  kernel.release();
  return collector.take();
}

class PayloadCopier {
  readonly #kernel = new Kernel();
  readonly #merger = new PartMerger(this.#kernel);
  readonly #out: Address = this.#kernel.call.newByteList(1 << 20);

  async copy(part: LimitedPart, context: Pick<TaskContext, "transfer">): Promise<Rows> {
    const rowCount = await this.#merger.merge(part, (merger) =>
      this.#kernel.call.copyPayloads(merger, part.limit, this.#out),
    );
    return takeRows(this.#kernel, this.#out, rowCount, context);
  }
}

/** For entries whose payloads are finished rows. */
export function copyPayloads(
  part: LimitedPart,
  context: TaskContext<unknown, never, { copier: PayloadCopier }>,
): Promise<Rows> {
  context.state.copier ??= new PayloadCopier();
  return context.state.copier.copy(part, context);
}
