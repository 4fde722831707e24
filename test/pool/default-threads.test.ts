import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createPool } from "millrace";
import { expect, test } from "vitest";
import { defaultThreads } from "../../src/pool/default-threads.js";
import { scratchFolder } from "../support/scratch.js";

const v1 = (quota) => ({ "cpu/cpu.cfs_quota_us": `${quota}\n`, "cpu/cpu.cfs_period_us": "100000\n" });

test.each([
  ["0::/", { "cpu.max": "200000 100000\n" }, 2],
  ["0::/", { "cpu.max": "50000 100000\n" }, 1],
  ["0::/", { "cpu.max": "250000 100000\n" }, 3],
  ["0::/", { "cpu.max": "9900000 100000\n" }, 48],
  ["0::/", { "cpu.max": "max 100000\n" }, 48],
  ["0::/pod/app", { "pod/cpu.max": "400000 100000\n", "pod/app/cpu.max": "max 100000\n" }, 4],
  ["5:memory:/x\n4:cpu,cpuacct:/docker/abc", v1(300000), 3],
  ["4:cpu,cpuacct:/", v1(-1), 48],
  ["", {}, 48],
])("48 cores in group %j with %j give %i threads", (groups, limits, threads) => {
  const root = scratchFolder();
  const write = (path, text) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  };
  if (groups) write("proc/self/cgroup", `${groups}\n`);
  for (const [path, text] of Object.entries(limits)) write(`sys/fs/cgroup/${path}`, text);
  expect(defaultThreads(48, root)).toBe(threads);
});

test("a pool takes that size by default", () => {
  expect(createPool().concurrency).toBe(defaultThreads());
});
