import { existsSync, rmSync } from "node:fs";

const doomed = new Set<string>();

/** Loading node:crypto would cost a small job a tenth of its time; files are still made only if they do not exist. */
export function uniqueName(): string {
  return [0, 1].map(() => Math.random().toString(36).slice(2)).join("");
}

/** Returns a function that removes the path. If the process exits first, the path is removed then. */
export function temporary(path: string): () => void {
  if (doomed.size === 0) process.on("exit", removeAll);
  doomed.add(path);
  return () => {
    doomed.delete(path);
    if (doomed.size === 0) process.off("exit", removeAll);
    remove(path);
  };
}

function removeAll(): void {
  for (const path of doomed) remove(path);
}

function remove(path: string): void {
  // A thread that is being stopped may still add a file.
  if (existsSync(path)) rmSync(path, { recursive: true, force: true, maxRetries: 3 });
}
