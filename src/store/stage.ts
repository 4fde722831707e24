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
interface Lane extends TopicRuns {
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
  readonly #lanes = new Map<string, Lane>();
  readonly #arena = new Arena();
  #waiting: Lane[] = [];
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
    const lanes = new Array<Lane>(length);
    const times = new Array<number>(length);
    const sizes = new Array<number>(length);
    const touched: Lane[] = [];
    const call = ++this.#call;
    const now = Date.now();
    let lastId = this.#lastId;
    let bytes = 0;

    for (let index = 0; index < length; index++) {
      const event = events[index];
      const lane = this.#lanes.get(event?.topic) ?? this.#openLane(event?.topic, index);
      if (lane.draftCall !== call) {
        lane.draftCall = call;
        lane.draftId = lane.open.lastId;
        lane.draftTime = lane.open.lastTime;
        lane.draftBytes = 0;
        touched.push(lane);
      }
      const id = event.id === undefined ? lastId + 1 : checkId(event.id, lane, index);
      const size = dataSize(event.data, index);
      if (id > lastId) lastId = id;
      if (event.time !== undefined) lane.draftTime = checkTime(event.time, lane, index);
      else if (now > lane.draftTime) lane.draftTime = now;
      lane.draftId = id;
      lane.draftBytes += size + MAX_EVENT_OVERHEAD;
      bytes += size + MAX_EVENT_OVERHEAD;
      ids[index] = id;
      lanes[index] = lane;
      times[index] = lane.draftTime;
      sizes[index] = size;
    }
    this.#checkTotals(lastId, bytes);

    this.#lastId = lastId;
    this.#reserve(touched, bytes);
    encode(events, lanes, ids, times, sizes);
    for (const lane of touched) closeRun(lane);
    return ids;
  }

  /** Hands over all that is waiting. Its bytes are valid until the next `add`. */
  take(): TopicRuns[] {
    const parts = this.#waiting.map(({ name, runs }) => ({ name, runs }));
    for (const lane of this.#waiting) {
      const { baseCount, baseId, baseTime } = lane.open;
      lane.runs = [];
      lane.open = emptyRun(baseCount, baseId, baseTime);
    }
    this.#waiting = [];
    this.#waitingBytes = 0;
    this.#arena.reset();
    return parts;
  }

  #openLane(name: string, index: number): Lane {
    const problem = topicProblem(name);
    if (problem) throw refusal("BAD_RECORD", index, problem);
    const topic = this.#topics.get(name) ?? newTopic(name);
    const { lastId, lastTime } = endOf(topic);
    const open = emptyRun(appendedCount(topic), lastId, lastTime);
    const lane = { name, runs: [], open, draftCall: 0, draftId: lastId, draftTime: lastTime, draftBytes: 0 };
    this.#lanes.set(name, lane);
    return lane;
  }

  #checkTotals(lastId: number, bytes: number): void {
    if (lastId > Number.MAX_SAFE_INTEGER) throw new MillraceError("LIMIT_EXCEEDED", "the store has run out of ids");
    if (bytes > MAX_WAITING_BYTES) throw new MillraceError("LIMIT_EXCEEDED", "one append takes at most 1 GiB");
    if (this.#waitingBytes + bytes > MAX_WAITING_BYTES) {
      throw new MillraceError("QUEUE_FULL", "1 GiB of appends is waiting to be written: await some of them");
    }
  }

  #reserve(lanes: readonly Lane[], bytes: number): void {
    const space = this.#arena.take(bytes);
    let at = 0;
    for (const lane of lanes) {
      if (lane.runs.length === 0) this.#waiting.push(lane);
      lane.open = runAfter(lane.open, space, at);
      at += lane.draftBytes;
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

function encode(events: readonly NewEvent[], lanes: Lane[], ids: number[], times: number[], sizes: number[]): void {
  for (let index = 0; index < lanes.length; index++) {
    const lane = lanes[index];
    const size = sizes[index];
    if (sizeOf(lane.open) + size > BLOCK_BYTES && lane.open.count > 0) closeRun(lane);
    pushEvent(lane.open, ids[index], times[index], events[index].data, size);
  }
}

function closeRun(lane: Lane): void {
  lane.runs.push(lane.open);
  lane.open = runAfter(lane.open);
}

function dataSize(data: NewEvent["data"], index: number): number {
  let size: number;
  if (typeof data === "string") size = Buffer.byteLength(data);
  else if (data instanceof Uint8Array || isUint8Array(data)) size = data.length;
  else throw refusal("BAD_RECORD", index, "data must be a Uint8Array or a string");
  if (size > MAX_EVENT_BYTES) throw refusal("LIMIT_EXCEEDED", index, `data takes at most ${MAX_EVENT_BYTES} bytes`);
  return size;
}

function checkId(id: number, lane: Lane, index: number): number {
  if (!Number.isSafeInteger(id) || id < 0) throw refusal("BAD_RECORD", index, "an id must be a safe integer from 0 up");
  if (id > lane.draftId) return id;
  throw refusal("NOT_SORTED", index, `id ${id} is not above ${lane.draftId}, the last in topic "${lane.name}"`);
}

function checkTime(given: Date | number, lane: Lane, index: number): number {
  const time = given instanceof Date ? given.getTime() : given;
  if (!Number.isInteger(time) || time < 0 || time > MAX_TIME) {
    throw refusal("BAD_RECORD", index, "a time must be a Date or whole milliseconds, from 1970 on");
  }
  if (time >= lane.draftTime) return time;
  throw refusal("NOT_SORTED", index, `time ${time} is before ${lane.draftTime}, the last in topic "${lane.name}"`);
}

function refusal(code: ErrorCode, index: number, problem: string): MillraceError {
  return new MillraceError(code, `event ${index}: ${problem}`, { position: { index } });
}
