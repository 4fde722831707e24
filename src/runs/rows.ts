import type { TaskContext } from "../pool/executor.js";
import type { Address } from "../records/kernel/exports.js";
import type { Kernel } from "../records/kernel/kernel.js";

/** The text of some result rows. */
export interface Rows {
  bytes: Uint8Array;
  rowCount: number;
}

/** Takes the rows out of one of the kernel's lists, to be moved to the caller. */
export function takeRows(
  kernel: Kernel,
  list: Address,
  rowCount: number,
  context: Pick<TaskContext, "transfer">,
): Rows {
  const text = kernel.take(list);
  const bytes = Buffer.allocUnsafeSlow(text.length);
  bytes.set(text);
  context.transfer(bytes.buffer);
  return { bytes, rowCount };
}
