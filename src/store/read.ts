import { compareUtf8, mergeBatchesAsync } from "../merge/index.js";
import { inAdvance } from "../rocksdb/pages.js";
import type { Producer } from "../rocksdb/reader.js";
import { BlockFetcher } from "./block-fetcher.js";
import { EventQueue, PLAIN_IDS, type Tagging } from "./event-queue.js";
import type { Query } from "./query.js";
import type { Moment, Selection, Source, Watch } from "./source.js";
import { BLOCK_BYTES } from "./stage.js";
import { endOf, extentOf, type Topic } from "./topic.js";
import { type ScanPlan, type Span, TopicScan } from "./topic-scan.js";
import type { StoredEvent } from "./types.js";

/** All topics' pages together, where that leaves each a block. Pages this small are dead before they are promoted. */
const YOUNG_PAGES_BYTES = 2 * 2 ** 20;
const MAX_PAGE_BYTES = 256 * 2 ** 10;
const BATCH_EVENTS = 1024;

/**
 * Takes a read's moment at once. A follower then reads each later moment from where the one before ended, topic by
 * topic, so that nothing is missed or repeated.
 */
export function startRead(
  source: Source,
  selection: Selection,
  query: Query,
): { produce: Producer<StoredEvent>; release(): void } {
  let held: Promise<Moment> | undefined = inAdvance(source.moment(selection));
  const release = (): void => {
    held?.then(
      (moment) => moment.release(),
      () => {},
    );
    held = undefined;
  };
  async function* batches(watch: Watch | undefined, stop: AbortSignal): AsyncGenerator<StoredEvent[], void> {
    const positions = new Map<string, number>();
    while (held) {
      const moment = await held;
      if (stop.aborted) return;
      yield* readMoment(moment, query, positions, stop);
      release();
      if (!watch) return;
      for (const topic of moment.topics) positions.set(topic.name, endOf(topic).lastId);
      await watch.changed();
      if (!stop.aborted) held = source.moment(watch.takeTopics());
    }
  }
  return { produce: (stop) => batches(query.follow ? source.watch(selection, stop) : undefined, stop), release };
}

/** The events of one moment, merged by id. `positions` has the last id of each topic that was read before. */
async function* readMoment(
  moment: Moment,
  query: Query,
  positions: ReadonlyMap<string, number>,
  stop: AbortSignal,
): AsyncGenerator<StoredEvent[], void> {
  const { since, until, reverse, limit, readAheadBytes } = query;
  const spans = moment.topics
    .map((topic) => spanOf(topic, query, positions.get(topic.name)))
    .filter((span) => span !== undefined);
  const wanted = narrowToLimit(spans, query).sort((a, b) => compareUtf8(a.topic.name, b.topic.name));
  const tags = tagsFor(wanted);
  // Without tags, ties go to the earlier source; a reverse read must be the exact mirror of a forward one.
  if (reverse && !tags) wanted.reverse();

  const preferredBytes = Math.min(Math.max(YOUNG_PAGES_BYTES / wanted.length, BLOCK_BYTES), MAX_PAGE_BYTES);
  // A topic has two pages: one being merged, and one being fetched.
  const pageBytes = Math.min(readAheadBytes / wanted.length / 2, preferredBytes);
  const fetcher = new BlockFetcher(moment.view, wanted.length);
  const plan: ScanPlan = { fetcher, since, until, reverse, limit, pageBytes };
  const queues = wanted.map(({ topic }, index) => new EventQueue(topic.name, reverse, tags?.of(index) ?? PLAIN_IDS));
  const pages = wanted.map((span, index) => new TopicScan(span, plan).ids(queues[index]));
  const options = { descending: reverse, assumeSorted: true, prefetch: 1, batchSize: Math.min(limit, BATCH_EVENTS) };
  const closeFetcher = (): void => fetcher.close();
  stop.addEventListener("abort", closeFetcher);
  try {
    if (tags) for await (const merged of mergeBatchesAsync(pages, options)) yield toEvents(merged, tags.mask, queues);
    else {
      for await (const { sources } of mergeBatchesAsync(pages, { ...options, withSource: true }))
        yield toEvents(sources, -1, queues);
    }
  } finally {
    stop.removeEventListener("abort", closeFetcher);
    fetcher.close();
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
