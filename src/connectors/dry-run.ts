import type { Message } from "../batch/types.js";
import { waitAtMost } from "../common/timers.js";
import type { RawRecord } from "./raw-record.js";
import type { Source } from "./types.js";

const QUIET_MS = 2000;

/** The first `count` messages of a queue, or all that come before it goes quiet. Acking them does nothing. */
export async function* sampleOf(source: Source, count: number): AsyncGenerator<Message<RawRecord>[], void> {
  const pages = source[Symbol.asyncIterator]();
  for (let left = count; left > 0; ) {
    const step = await waitAtMost(pages.next(), QUIET_MS);
    if (!step || step.done) return;
    const page = step.value.slice(0, left);
    left -= page.length;
    yield page.map(({ data }) => ({ data, ack() {}, nack() {} }));
  }
}
