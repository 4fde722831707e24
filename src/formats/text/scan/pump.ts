import { copyInto } from "../../../common/bytes.js";
import type { Source } from "../../../io/input/source.js";
import type { TextInput, TextPlan } from "../text-plan.js";
import { recordsText } from "../totals-row.js";
import type { ChunkQueue } from "./chunk-queue.js";
import { ReadAhead } from "./read-ahead.js";

/**
 * Cuts the inputs that only the caller's thread can read into chunks for the queue. Up to `filesAhead` later files are
 * begun early.
 */
export async function pumpStreams(sources: Source[], plan: TextPlan, queue: ChunkQueue, filesAhead = 0): Promise<void> {
  const { inputs, chunkBytes } = plan;
  const packed = [...inputs.keys()].filter((place) => isPacked(inputs[place], sources[place]));
  const begun = new Map<number, ReadAhead>();
  const begin = (place: number): ReadAhead => {
    const { start, totals } = inputs[place];
    const text = begun.get(place) ?? new ReadAhead(recordsText(sources[place], start, totals));
    begun.set(place, text);
    return text;
  };
  let [sequence, packedCount] = [0, 0];
  try {
    for (const [input, { path }] of inputs.entries()) {
      if (path !== undefined) {
        sequence += queue.chunkCount(input);
        continue;
      }
      const firstSequence = sequence;
      let length = 0;
      if (!(await queue.awaitFreeSlot(sequence))) return;
      const text = begin(input);
      if (packed[packedCount] === input) packedCount++;
      for (const later of packed.slice(packedCount, packedCount + filesAhead)) begin(later);
      for await (let piece of text) {
        while (piece.length > 0) {
          // A full chunk waits for more text, so that the last one is known to be the last.
          if (length === chunkBytes) {
            queue.publish(sequence++, length);
            length = 0;
            if (!(await queue.awaitFreeSlot(sequence))) return;
          }
          const taken = piece.subarray(0, chunkBytes - length);
          copyInto(queue.slot(sequence), length, taken);
          length += taken.length;
          piece = piece.subarray(taken.length);
        }
      }
      begun.delete(input);
      queue.publish(sequence++, length, { input, chunkCount: sequence - firstSequence });
    }
  } finally {
    for (const text of begun.values()) text.close();
  }
}

/** Whether it is a file that must be inflated or decoded. */
export function isPacked(input: TextInput, source: Source): boolean {
  return input.path === undefined && source.path !== undefined;
}
