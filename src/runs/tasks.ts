import type { TaskContext } from "../pool/executor.js";
import type { Address } from "../records/kernel/exports.js";
import { Kernel } from "../records/kernel/kernel.js";
import { RunCollector } from "./kernel-runs.js";
import type { MergePart } from "./merge-parts.js";
import type { LimitedPart } from "./merge-stage.js";
import { PartMerger } from "./part-merger.js";
import { type Rows, takeRows } from "./rows.js";
import type { Run, RunSpace } from "./run.js";

export async function mergeIntoRun(part: MergePart, { shared }: TaskContext<RunSpace>): Promise<Run[]> {
  const kernel = new Kernel();
  const collector = new RunCollector(kernel, shared);
  const bytes = part.ranges.reduce((sum, { start, end }) => sum + end - start, 0);
  await new PartMerger(kernel).merge(part, (merger) => kernel.call.writeMergedRun(merger, bytes));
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
