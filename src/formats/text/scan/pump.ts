import { copyInto } from "../../../common/bytes.js";
import type { Source } from "../../../io/input/source.js";
import type { TextPlan } from "../text-plan.js";
import { recordsText } from "../totals-row.js";
import type { ChunkQueue } from "./chunk-queue.js";

/** Cuts the inputs that only the caller's thread can read into chunks for the queue. */
export async function pumpStreams(sources: Source[], plan: TextPlan, queue: ChunkQueue): Promise<void> {
  let sequence = 0;
  for (const [input, { path, start, totals }] of plan.inputs.entries()) {
    if (path !== undefined) {
      sequence += queue.chunkCount(input);
      continue;
    }
    const firstSequence = sequence;
    let length = 0;
    if (!(await queue.awaitFreeSlot(sequence))) return;
    for await (let piece of recordsText(sources[input], start, totals)) {
      while (piece.length > 0) {
        // A full chunk waits for more text, so that the last one is known to be the last.
        if (length === plan.chunkBytes) {
          queue.publish(sequence++, length);
          length = 0;
          if (!(await queue.awaitFreeSlot(sequence))) return;
        }
        const taken = piece.subarray(0, plan.chunkBytes - length);
        copyInto(queue.slot(sequence), length, taken);
        length += taken.length;
        piece = piece.subarray(taken.length);
      }
    }
    queue.publish(sequence++, length, { input, chunkCount: sequence - firstSequence });
  }
}
