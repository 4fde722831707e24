// What threads say to each other. Types only: the worker shares no code with the caller, so it builds to one file.
import type { MessagePort } from "node:worker_threads";
import type { TaskReference } from "./executor.js";

/** A thread's link to its pool, found in `workerData.millrace`. */
export interface Link {
  port: MessagePort;
  /** One counter, of the events sent but not yet read. */
  unreadEvents: Int32Array;
}

/** Goes with the first part of a job that a thread runs. */
export interface JobSetup {
  task: TaskReference;
  preload: TaskReference | undefined;
  shared: unknown;
  isTimed: boolean;
  wantsEvents: boolean;
}

export interface RunRequest {
  kind: "run";
  jobId: number;
  setup: JobSetup | undefined;
  index: number;
  part: unknown;
}

export type Request = RunRequest | { kind: "load"; module: string } | { kind: "forget"; jobId: number };

export type Reply =
  | { kind: "started" }
  | { kind: "event"; value: unknown }
  | { kind: "result"; value: unknown }
  | { kind: "failure"; failure: Failure };

export interface Failure {
  code: "TASK_FAILED" | "TASK_NOT_LOADED";
  thrown: Thrown;
}

/** Cloning an error drops its name and own fields, so it travels taken apart. */
export type Thrown =
  | { value: unknown }
  | { name: string; message: string; stack: string | undefined; fields: object; cause: Thrown | undefined };

/** The `shared` of a map's job. */
export interface MapSetup {
  task: TaskReference;
  shared: unknown;
  /** After this long, a thread starts no further item of its group. */
  sliceMs: number;
}

/** Neighbouring items of a map, the first of which has the index `start`. */
export interface Group<Item = unknown> {
  start: number;
  items: Item[];
}

/** The results of a group's first items: all of them, unless time ran out or the next one failed. */
export interface GroupResult<Result = unknown> {
  results: Result[];
  elapsedMs: number;
  failure: Failure | undefined;
}

export interface ItemEvent<Event = unknown> {
  event: Event;
  index: number;
}
