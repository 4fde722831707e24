// A caller only names a task. The worker loads a module that it was started with, or nothing.
import { createHash } from "node:crypto";
import { readFile, realpath } from "node:fs/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { invalidOption, MillraceError } from "../../common/errors.js";
import { ioError } from "../../common/io-error.js";
import type { TaskReference } from "../../pool/executor.js";
import { toUrl } from "../../pool/locate.js";
import { ownTasksUrl } from "../../pool/own-task.js";

/** Each names its files only in the fields that `pathsIn` knows. */
const OWN_TASKS = ["runPipeline", "generateRows"];

export interface TaskModule {
  /** With links resolved. */
  path: string;
  digest: string;
}

export interface TaskName {
  /** Undefined for one of millrace's own. */
  module: TaskModule | undefined;
  exportName: string;
}

export async function identifyModule(location: URL | string): Promise<TaskModule> {
  const url = toUrl(location, "a task");
  if (url.protocol !== "file:") throw invalidOption(`a cluster's task must be a file, not a ${url.protocol} URL`);
  try {
    const path = await realpath(url);
    const digest = createHash("sha256")
      .update(await readFile(path))
      .digest("hex");
    return { path, digest };
  } catch (cause) {
    const { message, position } = ioError("load the task", fileURLToPath(url), cause);
    throw new MillraceError("TASK_NOT_LOADED", message, { cause, position });
  }
}

export async function nameTask({ module, exportName }: TaskReference): Promise<TaskName> {
  return { module: module === ownTasksUrl() ? undefined : await identifyModule(module), exportName };
}

export function findTask({ module, exportName }: TaskName, allowed: TaskModule[]): TaskReference {
  if (!module) {
    if (OWN_TASKS.includes(exportName)) return { module: ownTasksUrl(), exportName };
    throw new MillraceError("FORBIDDEN", `millrace's task ${exportName} does not run on a cluster`);
  }
  const known = allowed.find(({ path }) => path === module.path);
  if (!known) throw new MillraceError("FORBIDDEN", `it was not started with --task ${module.path}`);
  if (known.digest !== module.digest) {
    throw new MillraceError("VERSION_MISMATCH", `it was started with another version of ${known.path}: restart it`);
  }
  return { module: pathToFileURL(known.path).href, exportName };
}
