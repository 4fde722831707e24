// What callers and workers keep in Redis. A part is a BullMQ job on one queue. Beside it:
//   millrace:job:ID       the job's Setup. Its caller keeps it from expiring; once it is gone, the job is over.
//   millrace:replies:ID   a list of the Replies that a caller has yet to read.
import { createRequire } from "node:module";
import { Deserializer, Serializer } from "node:v8";
import type { Thrown } from "../../pool/protocol.js";
import type { FileVersions } from "./files.js";
import type { TaskName } from "./task-names.js";

export const QUEUE = "millrace";
/** How long the keys of a caller that was killed outlast it. */
export const KEY_LIFE_MS = 60_000;
/** Base64 makes a part a third longer, and Redis takes no string over 512 MiB. */
const MAX_MESSAGE_BYTES = 256 * 2 ** 20;

export const jobKey = (job: string): string => `millrace:job:${job}`;
export const repliesKey = (caller: string): string => `millrace:replies:${caller}`;

export interface Setup {
  task: TaskName;
  /** Whether the task runs on each item of a map's groups. */
  isMap: boolean;
  shared: unknown;
  timeoutMs: number | undefined;
  wantsEvents: boolean;
}

/** A BullMQ job's data. Every version must be able to read its first four fields, to refuse it. */
export interface PartData {
  version: string;
  caller: string;
  job: string;
  index: number;
  files: FileVersions;
  /** Encoded, in base64. */
  part: string;
}

export type Answer = { kind: "event" | "result"; value: unknown } | { kind: "failure"; thrown: Thrown };
export type Reply = Answer & { job: string; index: number };

export function ownVersion(): string {
  return createRequire(import.meta.url)("millrace/package.json").version;
}

/** Clones as a message to a thread does. `v8.serialize` would copy shared memory in silence, where this refuses it. */
export function encode(value: unknown): Buffer {
  const serializer = new Serializer();
  serializer.writeHeader();
  serializer.writeValue(value);
  const bytes = serializer.releaseBuffer();
  if (bytes.length > MAX_MESSAGE_BYTES) throw new RangeError(`it is over the limit of ${MAX_MESSAGE_BYTES >> 20} MiB`);
  return bytes;
}

export function decode<Value>(bytes: Buffer): Value {
  const deserializer = new Deserializer(bytes);
  deserializer.readHeader();
  return deserializer.readValue();
}
