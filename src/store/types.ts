import type { Bytes } from "../rocksdb/options.js";

/** Stands for every topic, including those that appear while following. */
export const ALL_TOPICS: unique symbol = Symbol.for("millrace.allTopics");

export type Topics = string | Iterable<string> | typeof ALL_TOPICS;

/** A `Date`, or milliseconds since 1970. */
export type Time = Date | number;

export interface StoreOptions {
  /** Opens an existing store beside any writer. Default: false. */
  readOnly?: boolean;
  /** Whether a missing store is created. Default: true, unless `readOnly`. */
  create?: boolean;
  /** Whether an append is on disk when it resolves. Without it, an append survives a crash but not a power cut. Default: true. */
  sync?: boolean;
  /** Opens in spite of a damaged write-ahead log, giving up the appends from the damage on. Default: false. */
  salvage?: boolean;
  signal?: AbortSignal;
}

export interface NewEvent {
  topic: string;
  data: Bytes;
  /** Above the topic's last id. Default: one more than the greatest id in the store. */
  id?: number;
  /** Not before the topic's last time. Default: now. */
  time?: Time;
}

export interface StoredEvent {
  topic: string;
  id: number;
  /** Milliseconds since 1970. */
  time: number;
  /** Stays valid, and keeps the block around it in memory. */
  data: Buffer;
}

export interface ReadOptions {
  gt?: number;
  gte?: number;
  lt?: number;
  lte?: number;
  /** Only events at or after this time. */
  since?: Time;
  /** Only events before this time. */
  until?: Time;
  /** Resumes past this id, in the direction of the read. Given an event, other topics' events of the same id are kept. */
  after?: number | Pick<StoredEvent, "topic" | "id">;
  reverse?: boolean;
  limit?: number;
  /** Waits for new events instead of ending. */
  follow?: boolean;
  /** About the most bytes of blocks to hold, over all topics. Default: 20 MiB. */
  readAheadBytes?: number;
  signal?: AbortSignal;
}

/** The first and last events are those still kept, so a topic that was trimmed to nothing has neither. */
export interface TopicInfo {
  topic: string;
  count: number;
  firstId: number | undefined;
  lastId: number | undefined;
  firstTime: number | undefined;
  lastTime: number | undefined;
}

/** Which events to remove. Given several bounds, an event must meet them all. */
export interface TrimOptions {
  lt?: number;
  lte?: number;
  /** Events before this time. */
  until?: Time;
  /** Events older than this: milliseconds, or a duration such as "30d". */
  olderThan?: number | string;
  signal?: AbortSignal;
}
