import { isUint8Array } from "node:util/types";
import { type ErrorCode, MillraceError } from "../common/errors.js";
import { Arena } from "./bytes.js";
import type { TopicRuns } from "./format.js";
import { emptyRun, MAX_EVENT_OVERHEAD, pushEvent, type Run, runAfter, sizeOf } from "./run.js";
import { appendedCount, endOf, newTopic, type Topic } from "./topic.js";
import type { NewEvent } from "./types.js";

/** A block holds up to this much, or one larger event. */
export const BLOCK_BYTES = 32 * 2 ** 10;
export const MAX_EVENT_BYTES = 64 * 2 ** 20;
const MAX_WAITING_BYTES = 2 ** 30;
const MAX_TOPIC_BYTES = 1024;
/** The last time that a Date can hold. */
const MAX_TIME = 8.64e15;

const LONE_SURROGATE = /\p{Surrogate}/u;

/** Where one topic's appends have got to. It runs ahead of the catalog, which has only what is stored. */
interface StagedTopic extends TopicRuns {
  /** The run being filled. Between calls it is empty, and marks the topic's end. */
  open: Run;
  /** What the call being checked would make of the topic. */
  draftCall: number;
  draftId: number;
  draftTime: number;
  draftBytes: number;
}

/** Checks appends, gives them ids and times, and holds them encoded until the next commit. */
export class Stage {
  readonly #topics: ReadonlyMap<string, Topic>;
  readonly #stagedTopics = new Map<string, StagedTopic>();
  readonly #arena = new Arena();
  #waiting: StagedTopic[] = [];
  #waitingBytes = 0;
  #lastId = 0;
  #call = 0;

  constructor(topics: ReadonlyMap<string, Topic>) {
    this.#topics = topics;
    for (const topic of topics.values()) this.#lastId = Math.max(this.#lastId, endOf(topic).lastId);
  }

  /** Takes all of the events, copying their data, or throws and takes none. */
  add(events: readonly NewEvent[]): number[] {
    const { length } = events;
    const ids = new Array<number>(length);
    const stagedTopics = new Array<StagedTopic>(length);
    const times = new Array<number>(length);
    const sizes = new Array<number>(length);
    const touched: StagedTopic[] = [];
    const call = ++this.#call;
    const now = Date.now();
    let lastId = this.#lastId;
    let bytes = 0;

    for (let index = 0; index < length; index++) {
      const event = events[index];
      const staged = this.#stagedTopics.get(event?.topic) ?? this.#stageTopic(event?.topic, index);
      if (staged.draftCall !== call) {
        staged.draftCall = call;
        staged.draftId = staged.open.lastId;
        staged.draftTime = staged.open.lastTime;
        staged.draftBytes = 0;
        touched.push(staged);
      }
      const id = event.id === undefined ? lastId + 1 : checkId(event.id, staged, index);
      const size = dataSize(event.data, index);
      if (id > lastId) lastId = id;
      if (event.time !== undefined) staged.draftTime = checkTime(event.time, staged, index);
      else if (now > staged.draftTime) staged.draftTime = now;
      staged.draftId = id;
      staged.draftBytes += size + MAX_EVENT_OVERHEAD;
      bytes += size + MAX_EVENT_OVERHEAD;
      ids[index] = id;
      stagedTopics[index] = staged;
      times[index] = staged.draftTime;
      sizes[index] = size;
    }
    this.#checkTotals(lastId, bytes);

    this.#lastId = lastId;
    this.#reserve(touched, bytes);
    encode(events, stagedTopics, ids, times, sizes);
    for (const staged of touched) closeRun(staged);
    return ids;
  }

  /** Hands over all that is waiting. Its bytes are valid until the next `add`. */
  take(): TopicRuns[] {
    const parts = this.#waiting.map(({ name, runs }) => ({ name, runs }));
    for (const staged of this.#waiting) {
      const { baseCount, baseId, baseTime } = staged.open;
      staged.runs = [];
      staged.open = emptyRun(baseCount, baseId, baseTime);
    }
    this.#waiting = [];
    this.#waitingBytes = 0;
    this.#arena.reset();
    return parts;
  }

  #stageTopic(name: string, index: number): StagedTopic {
    const problem = topicProblem(name);
    if (problem) throw refusal("BAD_RECORD", index, problem);
    const topic = this.#topics.get(name) ?? newTopic(name);
    const { lastId, lastTime } = endOf(topic);
    const open = emptyRun(appendedCount(topic), lastId, lastTime);
    const staged = { name, runs: [], open, draftCall: 0, draftId: lastId, draftTime: lastTime, draftBytes: 0 };
    this.#stagedTopics.set(name, staged);
    return staged;
  }

  #checkTotals(lastId: number, bytes: number): void {
    if (lastId > Number.MAX_SAFE_INTEGER) throw new MillraceError("LIMIT_EXCEEDED", "the store has run out of ids");
    if (bytes > MAX_WAITING_BYTES) throw new MillraceError("LIMIT_EXCEEDED", "one append takes at most 1 GiB");
    if (this.#waitingBytes + bytes > MAX_WAITING_BYTES) {
      throw new MillraceError("QUEUE_FULL", "1 GiB of appends is waiting to be written: await some of them");
    }
  }

  #reserve(stagedTopics: readonly StagedTopic[], bytes: number): void {
    const space = this.#arena.take(bytes);
    let at = 0;
    for (const staged of stagedTopics) {
      if (staged.runs.length === 0) this.#waiting.push(staged);
      staged.open = runAfter(staged.open, space, at);
      at += staged.draftBytes;
    }
    this.#waitingBytes += bytes;
  }
}

/** Why a value is not the name of a topic, if it is not. */
export function topicProblem(name: string): string | undefined {
  if (typeof name !== "string" || name === "") return "a topic must be a string that is not empty";
  if (Buffer.byteLength(name) > MAX_TOPIC_BYTES) return `a topic takes at most ${MAX_TOPIC_BYTES} bytes`;
  // In UTF-8 it would become U+FFFD, and the name of another topic.
  return LONE_SURROGATE.test(name) ? "a topic must not hold half of a surrogate pair" : undefined;
}

function encode(
  events: readonly NewEvent[],
  stagedTopics: StagedTopic[],
  ids: number[],
  times: number[],
  sizes: number[],
): void {
  for (let index = 0; index < stagedTopics.length; index++) {
    const staged = stagedTopics[index];
    const size = sizes[index];
    if (sizeOf(staged.open) + size > BLOCK_BYTES && staged.open.count > 0) closeRun(staged);
    pushEvent(staged.open, ids[index], times[index], events[index].data, size);
  }
}

function closeRun(staged: StagedTopic): void {
  staged.runs.push(staged.open);
  staged.open = runAfter(staged.open);
}

function dataSize(data: NewEvent["data"], index: number): number {
  let size: number;
  if (typeof data === "string") size = Buffer.byteLength(data);
  else if (data instanceof Uint8Array || isUint8Array(data)) size = data.length;
  else throw refusal("BAD_RECORD", index, "data must be a Uint8Array or a string");
  if (size > MAX_EVENT_BYTES) throw refusal("LIMIT_EXCEEDED", index, `data takes at most ${MAX_EVENT_BYTES} bytes`);
  return size;
}

function checkId(id: number, staged: StagedTopic, index: number): number {
  if (!Number.isSafeInteger(id) || id < 0) throw refusal("BAD_RECORD", index, "an id must be a safe integer from 0 up");
  if (id > staged.draftId) return id;
  throw refusal("NOT_SORTED", index, `id ${id} is not above ${staged.draftId}, the last in topic "${staged.name}"`);
}

function checkTime(given: Date | number, staged: StagedTopic, index: number): number {
  const time = given instanceof Date ? given.getTime() : given;
  if (!Number.isInteger(time) || time < 0 || time > MAX_TIME) {
    throw refusal("BAD_RECORD", index, "a time must be a Date or whole milliseconds, from 1970 on");
  }
  if (time >= staged.draftTime) return time;
  throw refusal("NOT_SORTED", index, `time ${time} is before ${staged.draftTime}, the last in topic "${staged.name}"`);
}

function refusal(code: ErrorCode, index: number, problem: string): MillraceError {
  return new MillraceError(code, `event ${index}: ${problem}`, { position: { index } });
}
