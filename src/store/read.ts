import { compareUtf8 } from "../merge/index.js";
import { inAdvance } from "../rocksdb/pages.js";
import type { Producer } from "../rocksdb/reader.js";
import { BlockFetcher } from "./block-fetcher.js";
import { readMerged } from "./merged-read.js";
import type { Query } from "./query.js";
import type { Selection, Snapshot, Source, Watch } from "./source.js";
import { BLOCK_BYTES } from "./stage.js";
import { endOf, extentOf, type Topic } from "./topic.js";
import type { ScanPlan, Span } from "./topic-scan.js";
import type { StoredEvent } from "./types.js";
import { readInWindows } from "./windowed-read.js";

/** All topics' pages together. Pages this small are dead before they are promoted. */
const YOUNG_PAGES_BYTES = 2 * 2 ** 20;
const MAX_PAGE_BYTES = 256 * 2 ** 10;
/** Each native iterator pins a table block from every level, so the topics beyond this many keep none open. */
const MAX_CURSORS = 32;
const BATCH_EVENTS = 1024;

/**
 * Takes a read's snapshot at once. A follower then reads each later snapshot from where the one before ended, topic by
 * topic, so that nothing is missed or repeated.
 */
export function startRead(
  source: Source,
  selection: Selection,
  query: Query,
): { produce: Producer<StoredEvent>; release(): void } {
  let held: Promise<Snapshot> | undefined = inAdvance(source.snapshot(selection));
  const release = (): void => {
    held?.then(
      (snapshot) => snapshot.release(),
      () => {},
    );
    held = undefined;
  };
  async function* batches(watch: Watch | undefined, stop: AbortSignal): AsyncGenerator<StoredEvent[], void> {
    const positions = new Map<string, number>();
    while (held) {
      const snapshot = await held;
      if (stop.aborted) return;
      yield* readSnapshot(snapshot, query, positions, stop);
      release();
      if (!watch) return;
      for (const topic of snapshot.topics) positions.set(topic.name, endOf(topic).lastId);
      await watch.changed();
      if (!stop.aborted) held = source.snapshot(watch.takeTopics());
    }
  }
  return { produce: (stop) => batches(query.follow ? source.watch(selection, stop) : undefined, stop), release };
}

/** The events of one snapshot, merged by id. `positions` has the last id of each topic that was read before. */
async function* readSnapshot(
  snapshot: Snapshot,
  query: Query,
  positions: ReadonlyMap<string, number>,
  stop: AbortSignal,
): AsyncGenerator<StoredEvent[], void> {
  const { since, until, reverse, limit, readAheadBytes } = query;
  const spans = snapshot.topics
    .map((topic) => spanOf(topic, query, positions.get(topic.name)))
    .filter((span) => span !== undefined);
  const wanted = narrowToLimit(spans, query).sort((a, b) => compareUtf8(a.topic.name, b.topic.name));
  // In a merge, a topic has two pages: one being merged, and one being fetched.
  const shareBytes = readAheadBytes / wanted.length / 2;
  const isCrowded = shareBytes < BLOCK_BYTES;
  const preferredBytes = Math.min(YOUNG_PAGES_BYTES / wanted.length, MAX_PAGE_BYTES);
  const pageBytes = isCrowded || wanted.length > MAX_CURSORS ? undefined : Math.min(shareBytes, preferredBytes);
  const fetcher = new BlockFetcher(snapshot.view);
  const plan: ScanPlan = { fetcher, since, until, reverse, limit, pageBytes };
  const batchSize = Math.min(limit, BATCH_EVENTS);
  const closeFetcher = (): void => fetcher.close();
  stop.addEventListener("abort", closeFetcher);
  try {
    yield* isCrowded ? readInWindows(wanted, plan, readAheadBytes, batchSize) : readMerged(wanted, plan, batchSize);
  } finally {
    stop.removeEventListener("abort", closeFetcher);
    fetcher.close();
  }
}

function spanOf(topic: Topic, query: Query, position = -Infinity): Span | undefined {
  const extent = extentOf(topic);
  if (!extent || extent.lastTime < query.since || extent.firstTime >= query.until) return undefined;
  let low = Math.max(query.low, extent.firstId, position + 1);
  let high = Math.min(query.high, extent.lastId);
  if (query.after) {
    const order = query.after.topic === undefined ? 0 : compareUtf8(topic.name, query.after.topic);
    if (query.reverse) high = Math.min(high, query.after.id - (order < 0 ? 0 : 1));
    else low = Math.max(low, query.after.id + (order > 0 ? 0 : 1));
  }
  return low <= high ? { topic, extent, low, high } : undefined;
}

/**
 * A span that starts at its topic's own first (or last) event is known to give that event. With `limit` such events
 * known, nothing beyond them can be needed: the newest 50 of any number of topics lie in about 50 of them.
 */
function narrowToLimit(spans: Span[], { reverse, limit, since, until }: Query): Span[] {
  if (spans.length <= limit) return spans;
  const known: number[] = [];
  for (const { extent, low, high } of spans) {
    const [id, time] = reverse ? [extent.lastId, extent.lastTime] : [extent.firstId, extent.firstTime];
    if (id >= low && id <= high && time >= since && time < until) known.push(id);
  }
  if (known.length < limit) return spans;
  const edge = Float64Array.from(known).sort()[reverse ? known.length - limit : limit - 1];
  for (const span of spans) {
    if (reverse) span.low = Math.max(span.low, edge);
    else span.high = Math.min(span.high, edge);
  }
  return spans.filter(({ low, high }) => low <= high);
}
