// What the machine says about a race, beside the clock.
import { closeSync, openSync, readFileSync, readSync } from "node:fs";

/** Linux counts processor time in hundredths of a second. */
const TICK_MS = 10;
/** The place of `cutime` in /proc/self/stat, among the fields that follow the command's name. */
const CHILDREN_USER_FIELD = 13;

/** The user time so far of this process, and of its children that have ended. */
export function userMs(): number {
  const stat = readFileSync("/proc/self/stat", "utf8");
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return process.cpuUsage().user / 1000 + Number(fields[CHILDREN_USER_FIELD]) * TICK_MS;
}

/** Reads the files through on one thread, and returns the bytes per second. */
export function readRate(paths: string[]): number {
  const buffer = Buffer.alloc(256 * 1024);
  const start = performance.now();
  let bytes = 0;
  for (const path of paths) {
    const file = openSync(path, "r");
    for (let count = readSync(file, buffer); count > 0; count = readSync(file, buffer)) bytes += count;
    closeSync(file);
  }
  return (bytes * 1000) / (performance.now() - start);
}
