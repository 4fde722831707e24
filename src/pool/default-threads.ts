import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";

/** How many threads can run at once: the cores, or the container's CPU quota if that is less. */
export function defaultThreads(cores = availableParallelism(), root = "/"): number {
  const read = (...path: string[]): string => readIfPresent(join(root, ...path));
  let threads = cores;
  for (const line of read("proc/self/cgroup").split("\n")) {
    const [, controllers, group] = /^\d+:([^:]*):(\/.*)$/.exec(line) ?? [];
    const isV2 = controllers === "";
    if (!isV2 && !controllers?.split(",").includes("cpu")) continue;
    // Every ancestor's limit binds too, and a container may see its own group as the top one.
    const names = group.split("/");
    for (let depth = 1; depth <= names.length; depth++) {
      const folder = join("sys/fs/cgroup", isV2 ? "" : "cpu", ...names.slice(0, depth));
      const [quota, period] = isV2
        ? read(folder, "cpu.max").split(" ")
        : [read(folder, "cpu.cfs_quota_us"), read(folder, "cpu.cfs_period_us")];
      // No limit is written "max" or -1.
      const allowed = Number(quota) / Number(period);
      if (allowed > 0) threads = Math.min(threads, Math.ceil(allowed));
    }
  }
  return threads;
}

function readIfPresent(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}
