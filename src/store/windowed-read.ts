// Reads more topics than the read-ahead has a block for. It takes a window of ids at a time, so each topic gets the
// room that its events there need, and a block is fetched once for each window that it has events in.
import { MAX_FETCHES } from "./block-fetcher.js";
import { EventWindow } from "./event-window.js";
import { firstOf, type Run, restOf, sliceRun } from "./run.js";
import { type ScanPlan, type Span, TopicScan } from "./topic-scan.js";
import type { StoredEvent } from "./types.js";

/** A window is opened as wide as would have filled this much of the last. */
const AIMED_FULLNESS = 0.95;
const MOST_WIDENING = 1024;
/** Narrow, so that the first events come soon. */
const FIRST_WIDTH = 512;
/** The rest of the read-ahead is for the blocks that are being fetched, and the lists of those to come. */
const WINDOW_SHARE = 0.8;
/** Each window looks at every topic, so it must hold enough events to pay for that. */
const LEAST_BYTES_PER_TOPIC = 64;
const MOST_WINDOW_BYTES = 2 ** 30;

/** The spans are in the order of their topics. */
export async function* readInWindows(
  spans: Span[],
  plan: ScanPlan,
  readAheadBytes: number,
  batchSize: number,
): AsyncGenerator<StoredEvent[], void> {
  const { reverse, limit } = plan;
  const scans = (reverse ? spans.toReversed() : spans).map((span) => new TopicScan(span, plan));
  const sign = reverse ? -1 : 1;
  const last = spans.reduce((most, { low, high }) => Math.max(most, reverse ? -low : high), -Infinity);
  const topics = scans.map(({ topic }) => topic.name);
  const roomBytes = Math.max(Math.ceil(readAheadBytes * WINDOW_SHARE), scans.length * LEAST_BYTES_PER_TOPIC);
  const window = new EventWindow(scans.length, Math.min(roomBytes, MOST_WINDOW_BYTES), reverse);
  const nextPlace = (scan: TopicScan): number => (scan.hasMore ? scan.nextId * sign : Infinity);
  const isDue = (rank: number): boolean => scans[rank].hasMore && nextPlace(scans[rank]) <= window.edgeOf(rank);

  function offer(rank: number, run: Run): void {
    if (run.count === 0) return;
    const edge = window.edgeOf(rank);
    const within = reverse ? sliceRun(run, -edge, Infinity) : sliceRun(run, 0, edge);
    if (within.count < run.count) window.refuse(rank, reverse ? -within.baseId : firstOf(restOf(run, within)).id);
    const lacksEnd = within.count === run.count && within.lastId !== run.lastId;
    if (lacksEnd || !window.add(rank, within)) throw scans[rank].malformed();
  }

  for (let width = FIRST_WIDTH, wanted = limit; wanted > 0; wanted -= window.count) {
    const start = scans.reduce((least, scan) => Math.min(least, nextPlace(scan)), Infinity);
    if (start === Infinity) return;
    window.open(start, Math.min(start + (width - 1), last), wanted);
    let nextRank = 0;
    const gather = async (): Promise<void> => {
      for (let rank = nextRank++; rank < scans.length; rank = nextRank++)
        while (isDue(rank)) for (const run of await scans[rank].nextPage(wanted)) offer(rank, run);
    };
    await Promise.all(Array.from({ length: MAX_FETCHES }, gather));
    for (const [rank, place] of window.refused.entries()) if (place < Infinity) scans[rank].rewind(Math.abs(place));
    width = Math.ceil((window.edge - start + 1) * Math.min(AIMED_FULLNESS / window.fullness, MOST_WIDENING));
    yield* window.batches(topics, batchSize);
  }
}
