// What a worker checks before it runs anything.
import { hostname } from "node:os";
import { MillraceError } from "../../common/errors.js";
import type { Stage } from "../../engine/pipeline/stage.js";
import type { Job } from "../../pool/executor.js";
import { locateWorker } from "../../pool/locate.js";
import { checkBelow, checkVersions, type FileVersions, inputsIn, pathsIn } from "./files.js";
import type { Setup } from "./protocol.js";
import { findTask, type TaskModule } from "./task-names.js";

export interface Rules {
  tasks: TaskModule[];
  /** With links resolved. */
  folders: string[];
  /** The most that one thread of a group-by may use. */
  budgetBytes: number;
}

export interface AdmittedJob {
  /** As a thread takes it; its parts come one by one. */
  job: Job;
  /** Refuses a part that names a file which is out of bounds. Returns a check of its inputs' versions. */
  admit(part: unknown, versions: FileVersions): Promise<() => Promise<void>>;
}

export function admitJob(setup: Setup, { tasks, folders, budgetBytes }: Rules): AdmittedJob {
  const isOwn = setup.task.module === undefined;
  const sharedInputs = inputsIn(setup.shared);
  const sharedPaths = isOwn ? pathsIn(setup.shared) : sharedInputs;
  const job: Job = {
    ...placeTask(setup, tasks, budgetBytes),
    parts: [],
    ordered: false,
    timeoutMs: setup.timeoutMs,
    onResult() {},
    onEvent: setup.wantsEvents ? () => {} : undefined,
  };
  return {
    job,
    async admit(part, versions) {
      const inputs = inputsIn(part);
      await checkBelow(folders, [...(isOwn ? pathsIn(part) : inputs), ...sharedPaths]);
      return () => checkVersions([...inputs, ...sharedInputs], versions);
    },
  };
}

function placeTask(setup: Setup, tasks: TaskModule[], budgetBytes: number): Pick<Job, "task" | "preload" | "shared"> {
  const task = findTask(setup.task, tasks);
  const shared = setup.shared as Partial<Stage> | undefined;
  if (setup.task.module === undefined) {
    // The other sources use the caller's memory and its file descriptors.
    if (task.exportName === "runPipeline" && !["range", "groups", "runs"].includes(shared?.source?.kind ?? ""))
      throw new MillraceError("FORBIDDEN", "this stage of a job does not run on a cluster");
    return { task, shared: { ...shared, budgetBytes: Math.min(shared?.budgetBytes ?? Infinity, budgetBytes) } };
  }
  if (!setup.isMap) return { task, shared };
  const mapGroup = { module: locateWorker(undefined).href, exportName: "mapGroup" };
  return { task: mapGroup, preload: task, shared: { ...shared, task } };
}

/** Says which worker it is that finds fault with a part. */
export function refusal(cause: unknown, part: number): unknown {
  if (!(cause instanceof MillraceError)) return cause;
  const message = `the worker on ${hostname()} refuses part ${part}: ${cause.message}`;
  return new MillraceError(cause.code, message, { cause, position: { ...cause.position, part } });
}
