import type { TopicRecord } from "./format.js";
import { firstOf, joinRuns, NO_ID, type Run, totalSize } from "./run.js";
import type { TopicInfo } from "./types.js";

/** A topic at one moment. It never changes, so a read keeps the ones that it started with. */
export interface Topic {
  readonly name: string;
  readonly record: TopicRecord;
  /** The events after the blocks. On disk they are spread over the journal. */
  readonly tail: Run | undefined;
}

/** The ends of a topic that has events. */
export interface Extent {
  firstId: number;
  firstTime: number;
  lastId: number;
  lastTime: number;
}

/** A tail that has grown to this is written as a block. */
export const FULL_TAIL_BYTES = 28 * 2 ** 10;
const BUSY_TAIL_BYTES = FULL_TAIL_BYTES / 6;

const NO_BLOCKS: TopicRecord = {
  packedCount: 0,
  trimmedCount: 0,
  firstId: 0,
  firstTime: 0,
  lastId: NO_ID,
  lastTime: 0,
  lastBlockBytes: 0,
  lastBlockFrom: 0,
};

export function newTopic(name: string, record = NO_BLOCKS): Topic {
  return { name, record, tail: undefined };
}

export function hasBlocks({ record }: Topic): boolean {
  return record.packedCount > record.trimmedCount;
}

/** Copies runs onto the tail. Its buffer is only ever added to, so earlier states of the topic stay whole. */
export function withTail({ name, record, tail }: Topic, runs: readonly Run[]): Topic {
  const all = tail ? [tail, ...runs] : runs;
  const size = totalSize(all);
  const bytes = tail && size <= tail.bytes.length ? tail.bytes : Buffer.allocUnsafe(roomFor(size, tail));
  return { name, record, tail: joinRuns(all, bytes, 0) };
}

/** A busy topic gets all the room that it will need at once, and one of many quiet ones no more than it must. */
function roomFor(size: number, tail: Run | undefined): number {
  return size >= BUSY_TAIL_BYTES ? Math.max(size, FULL_TAIL_BYTES) : tail ? 2 * size : size;
}

/** The last event ever appended, even if it has been trimmed. */
export function endOf({ record, tail }: Topic): { lastId: number; lastTime: number } {
  return tail ?? record;
}

export function appendedCount({ record, tail }: Topic): number {
  return record.packedCount + (tail?.count ?? 0);
}

export function extentOf(topic: Topic): Extent | undefined {
  const { record, tail } = topic;
  const { lastId, lastTime } = endOf(topic);
  if (hasBlocks(topic)) return { firstId: record.firstId, firstTime: record.firstTime, lastId, lastTime };
  if (!tail) return undefined;
  const first = firstOf(tail);
  return { firstId: first.id, firstTime: first.time, lastId, lastTime };
}

export function describeTopic(topic: Topic): TopicInfo {
  const { firstId, lastId, firstTime, lastTime }: Partial<Extent> = extentOf(topic) ?? {};
  const count = appendedCount(topic) - topic.record.trimmedCount;
  return { topic: topic.name, count, firstId, lastId, firstTime, lastTime };
}
