// Reads topics few enough for each to hold pages of whole blocks. Only their ids go through the merge.
import { mergeBatchesAsync } from "../merge/index.js";
import { EventQueue, PLAIN_IDS, type Tagging } from "./event-queue.js";
import { copyRun, type Run, sizeOf } from "./run.js";
import { type ScanPlan, type Span, TopicScan } from "./topic-scan.js";
import type { StoredEvent } from "./types.js";

/** The spans are in the order of their topics. */
export async function* readMerged(
  spans: Span[],
  plan: ScanPlan,
  batchSize: number,
): AsyncGenerator<StoredEvent[], void> {
  const { reverse, limit } = plan;
  const tags = tagsFor(spans);
  // Without tags, ties go to the earlier source; a reverse read must be the exact mirror of a forward one.
  const ranked = reverse && !tags ? spans.toReversed() : spans;
  const queues = ranked.map(({ topic }, index) => new EventQueue(topic.name, reverse, tags?.of(index) ?? PLAIN_IDS));
  const pages = ranked.map((span, index) => idsOf(new TopicScan(span, plan), queues[index], limit));
  const options = { descending: reverse, assumeSorted: true, prefetch: 1, batchSize };
  if (tags) for await (const merged of mergeBatchesAsync(pages, options)) yield toEvents(merged, tags.mask, queues);
  else {
    for await (const { sources } of mergeBatchesAsync(pages, { ...options, withSource: true }))
      yield toEvents(sources, -1, queues);
  }
}

/** Puts each page's events in the queue, and yields their ids. */
async function* idsOf(scan: TopicScan, queue: EventQueue, limit: number): AsyncGenerator<number[], void> {
  // Callers may write to what they are given, and a small part of a block should not hold on to all of it.
  const own = (run: Run): Run =>
    run.bytes === scan.topic.tail?.bytes || 2 * sizeOf(run) < run.bytes.length ? copyRun(run) : run;
  for (let wanted = limit; wanted > 0 && scan.hasMore; ) {
    const ids = queue.add((await scan.nextPage(wanted)).filter((run) => run.count > 0).map(own));
    if (!ids) throw scan.malformed();
    wanted -= ids.length;
    yield ids;
  }
}

/**
 * Bare numbers merge three times faster than numbers whose sources must be tracked. So where the ids leave room, each
 * goes through the merge with the number of its topic in its low bits.
 */
function tagsFor(spans: Span[]): { mask: number; of(index: number): Tagging } | undefined {
  const scale = 2 ** Math.ceil(Math.log2(spans.length + 1));
  const origin = spans.reduce((least, { low }) => Math.min(least, low), Infinity);
  const range = spans.reduce((most, { high }) => Math.max(most, high - origin + 1), 0);
  if (range * scale > Number.MAX_SAFE_INTEGER) return undefined;
  return { mask: scale - 1, of: (index) => ({ origin, scale, tag: index }) };
}

/** Each of `marks` has the number of an event's queue in the bits of `mask`. */
function toEvents(marks: number[], mask: number, queues: EventQueue[]): StoredEvent[] {
  const events = new Array<StoredEvent>(marks.length);
  for (let index = 0; index < marks.length; index++) events[index] = queues[marks[index] & mask].next();
  return events;
}
