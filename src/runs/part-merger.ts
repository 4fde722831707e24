import type { Address } from "../records/kernel/exports.js";
import type { Kernel } from "../records/kernel/kernel.js";
import { readRanges } from "./kernel-runs.js";
import type { MergePart } from "./merge-parts.js";

export const CURSOR_BYTES = 32 * 2 ** 10;

/** The kernel's merger, for one part after another. */
export class PartMerger {
  readonly #kernel: Kernel;
  readonly #merger: Address;

  constructor(kernel: Kernel) {
    this.#kernel = kernel;
    this.#merger = kernel.call.newMerger(CURSOR_BYTES);
  }

  merge<Result>(
    { low, high, ranges }: MergePart,
    consume: (merger: Address) => Result | Promise<Result>,
  ): Promise<Result> {
    const kernel = this.#kernel;
    kernel.call.setMergeBound(this.#merger, false, ...kernel.put(low));
    kernel.call.setMergeBound(this.#merger, true, ...kernel.put(high));
    return readRanges(kernel, ranges, () => {
      kernel.call.openMerger(this.#merger, ranges.length);
      return consume(this.#merger);
    });
  }
}
