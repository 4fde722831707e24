import type { TaskContext, TaskReference } from "../executor.js";

export type TaskFunction = (part: unknown, context: TaskContext) => unknown;

export async function loadTask({ module, exportName }: TaskReference): Promise<TaskFunction> {
  const exports = await import(module);
  // CommonJS compiled from an ES module keeps its exports one level down.
  const task = (exports.default?.__esModule ? exports.default : exports)[exportName];
  if (typeof task !== "function") throw new TypeError(`its export "${exportName}" is not a function`);
  return task;
}
