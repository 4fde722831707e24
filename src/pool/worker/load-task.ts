import type { TaskContext, TaskReference } from "../executor.js";

export type TaskFunction = (part: unknown, context: TaskContext) => unknown;

const TSX_FLAG = /^(?:--import=)?(?:tsx(?:\/esm)?|(file:.*\/tsx\/dist\/loader\.mjs))$/;

let hasTsx = false;

export async function loadTask({ module, exportName }: TaskReference): Promise<TaskFunction> {
  if (!hasTsx) await inheritTsx(module);
  const exports = await import(module);
  // CommonJS compiled from an ES module keeps its exports one level down.
  const task = (exports.default?.__esModule ? exports.default : exports)[exportName];
  if (typeof task !== "function") throw new TypeError(`its export "${exportName}" is not a function`);
  return task;
}

/** On older Nodes tsx hooks only the main thread. It is slow to start, so only a task that needs it brings it here. */
async function inheritTsx(module: string): Promise<void> {
  const flags = [...process.execArgv, ...(process.env.NODE_OPTIONS ?? "").split(" ")];
  const tsx = flags.map((flag) => TSX_FLAG.exec(flag)).find(Boolean);
  if (!tsx || !module.startsWith("file:")) return;
  const { existsSync } = await import("node:fs");
  // tsx also reads a missing task.js as task.ts.
  if (/\.[cm]?js$/.test(module) && existsSync(new URL(module))) return;
  const { createRequire } = await import("node:module");
  const load = createRequire(tsx[1] ?? `${process.cwd()}/`);
  load("tsx/cjs/api").register();
  // The CommonJS build of this part of tsx cannot find its own hooks.
  load(load.resolve("tsx/esm/api").replace(/\.cjs$/, ".mjs")).register();
  hasTsx = true;
}
