import { copyInto } from "../../common/bytes.js";
import type { Source } from "../input/source.js";
import type { ReadPlan } from "../plan.js";
import { recordsText } from "../totals-row.js";
import type { Feed } from "./feed.js";

/** Cuts the inputs that only the caller's thread can read into chunks for the feed. */
export async function pumpStreams(sources: Source[], plan: ReadPlan, feed: Feed): Promise<void> {
  let ticket = 0;
  for (const [input, { path, start, totals }] of plan.inputs.entries()) {
    if (path !== undefined) {
      ticket += feed.chunkCount(input);
      continue;
    }
    const firstTicket = ticket;
    let length = 0;
    if (!(await feed.awaitFreeSlot(ticket))) return;
    for await (let piece of recordsText(sources[input], start, totals)) {
      while (piece.length > 0) {
        // A full chunk waits for more text, so that the last one is known to be the last.
        if (length === plan.chunkBytes) {
          feed.publish(ticket++, length);
          length = 0;
          if (!(await feed.awaitFreeSlot(ticket))) return;
        }
        const taken = piece.subarray(0, plan.chunkBytes - length);
        copyInto(feed.slot(ticket), length, taken);
        length += taken.length;
        piece = piece.subarray(taken.length);
      }
    }
    feed.publish(ticket++, length, { input, chunkCount: ticket - firstTicket });
  }
}
