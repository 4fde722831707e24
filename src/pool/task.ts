import { invalidOption } from "../common/errors.js";
import type { TaskContext, TaskReference } from "./executor.js";
import { toUrl } from "./locate.js";

declare const signature: unique symbol;

/** A task reference that remembers the task's types. */
export interface Task<Part, Result, Event = unknown, Shared = unknown> extends TaskReference {
  readonly [signature]?: (part: Part, shared: Shared) => { result: Result; event: Event };
}

/** A typed task, or the URL or path of a module whose default export is one. */
export type TaskSource<Part, Result, Event, Shared> = Task<Part, Result, Event, Shared> | URL | string;

type TaskOf<Run> = Run extends (
  part: infer Part,
  context: TaskContext<infer Shared, infer Event, infer _State>,
) => infer Result
  ? Task<Part, Awaited<Result>, Event, Shared>
  : never;

/** Refers to a task without loading it: `taskAt<typeof import("./sum.js")>(url)`, for its default or a named export. */
export function taskAt<Module extends { default: unknown }>(module: URL | string): TaskOf<Module["default"]>;
export function taskAt<Module, Name extends keyof Module & string>(
  module: URL | string,
  exportName: Name,
): TaskOf<Module[Name]>;
export function taskAt(module: URL | string, exportName = "default"): TaskReference {
  if (typeof exportName !== "string") throw invalidOption("a task's export name must be a string");
  return { module: toUrl(module, "the task").href, exportName };
}

export function toReference(task: TaskReference | URL | string): TaskReference {
  const isReference = typeof task === "object" && task !== null && "module" in task;
  return isReference ? taskAt<Record<string, never>, string>(task.module, task.exportName) : taskAt(task);
}
