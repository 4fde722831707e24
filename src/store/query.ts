// Checks what callers pass to reads and trims, and brings it to one form.
import { checkOptions } from "../common/check-options.js";
import { invalidOption } from "../common/errors.js";
import { parseDuration } from "../common/units.js";
import { parseFlag, parseWhole } from "../rocksdb/options.js";
import type { Selection } from "./source.js";
import { topicProblem } from "./stage.js";
import { ALL_TOPICS, type ReadOptions, type Time, type Topics, type TrimOptions } from "./types.js";
import type { TrimBounds } from "./update.js";

export interface Query {
  /** The least and greatest id. */
  low: number;
  high: number;
  /** The least time, and the time after the greatest. */
  since: number;
  until: number;
  /** The event to resume after. Without a topic, after every event of that id. */
  after: { id: number; topic: string | undefined } | undefined;
  reverse: boolean;
  limit: number;
  follow: boolean;
  readAheadBytes: number;
}

const READ_OPTIONS = [
  "gt",
  "gte",
  "lt",
  "lte",
  "since",
  "until",
  "after",
  "reverse",
  "limit",
  "follow",
  "readAheadBytes",
];
const TRIM_OPTIONS = ["lt", "lte", "until", "olderThan"];

export function parseTopics(topics: Topics): Selection {
  if (topics === ALL_TOPICS) return undefined;
  if (typeof topics !== "string" && !topics?.[Symbol.iterator])
    throw invalidOption("give a topic, a list of topics, or ALL_TOPICS");
  const names = typeof topics === "string" ? [topics] : [...new Set(topics)];
  for (const name of names) {
    const problem = topicProblem(name);
    if (problem) throw invalidOption(problem);
  }
  return names;
}

export function parseQuery(options: ReadOptions): Query {
  checkOptions(options, READ_OPTIONS);
  const query: Query = {
    low: Math.max(0, Math.floor(parseId(options.gt, "gt", -1)) + 1, Math.ceil(parseId(options.gte, "gte", 0))),
    high: parseHigh(options),
    since: parseTime(options.since, "since", -Infinity),
    until: parseTime(options.until, "until", Infinity),
    after: parseAfter(options.after),
    reverse: parseFlag(options.reverse, "reverse", false),
    limit: parseWhole(options.limit, "limit", Infinity),
    follow: parseFlag(options.follow, "follow", false),
    readAheadBytes: parseWhole(options.readAheadBytes, "readAheadBytes", 20 * 2 ** 20, 1),
  };
  if (query.follow && (query.reverse || query.high < Infinity || query.until < Infinity)) {
    throw invalidOption("follow has no end, so it cannot go with reverse, lt, lte or until");
  }
  return query;
}

export function parseTrim(options: TrimOptions = {}): TrimBounds {
  checkOptions(options, TRIM_OPTIONS);
  const { lt, lte, until, olderThan } = options;
  if ((lt ?? lte ?? until ?? olderThan) === undefined) throw invalidOption("trim needs lt, lte, until or olderThan");
  const age =
    typeof olderThan === "string"
      ? parseDuration(olderThan, "olderThan")
      : parseWhole(olderThan, "olderThan", -Infinity);
  return {
    high: parseHigh(options),
    until: Math.min(parseTime(until, "until", Infinity), Math.ceil(Date.now() - age)),
  };
}

function parseHigh({ lt, lte }: { lt?: number; lte?: number }): number {
  return Math.min(Math.ceil(parseId(lt, "lt", Infinity)) - 1, Math.floor(parseId(lte, "lte", Infinity)));
}

function parseId(id: number | undefined, option: string, byDefault: number): number {
  if (id === undefined) return byDefault;
  if (typeof id === "number" && !Number.isNaN(id)) return id;
  throw invalidOption(`${option} takes a number, not "${String(id)}"`);
}

function parseTime(time: Time | undefined, option: string, byDefault: number): number {
  if (time === undefined) return byDefault;
  const ms = time instanceof Date ? time.getTime() : time;
  if (typeof ms === "number" && !Number.isNaN(ms)) return Math.ceil(ms);
  throw invalidOption(`${option} takes a Date or milliseconds, not "${String(time)}"`);
}

function parseAfter(after: ReadOptions["after"]): Query["after"] {
  if (after === undefined) return undefined;
  if (Number.isSafeInteger(after)) return { id: after as number, topic: undefined };
  if (typeof after === "object" && Number.isSafeInteger(after?.id) && typeof after.topic === "string") {
    return { id: after.id, topic: after.topic };
  }
  throw invalidOption("after takes an id, or an event with its topic and id");
}
