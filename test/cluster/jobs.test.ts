import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { splitFile, splitRange } from "millrace";
import { describe, expect, test } from "vitest";
import { EXAMPLES, failureOf } from "../aggregate/support.js";
import { REDIS_SERVER } from "../support/redis-server.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";
import { eventually, gatedJob, leftovers, sharedCluster, TASKS, task } from "./support.js";

describe.skipIf(!REDIS_SERVER)("a user's job on a cluster", () => {
  const cluster = sharedCluster({
    workerArgs: ["--folder", EXAMPLES, "--task", join(EXAMPLES, "cluster-count-task.mjs")],
  });

  test("folds results, hears events, and leaves nothing in Redis", async () => {
    let heard = 0;
    const onEvent = (count) => (heard += count);
    const options = { parts: splitRange(1e6), initial: 0, merge: (sum, n) => sum + n, onEvent };
    expect(cluster.pool.concurrency).toBe(2);
    expect(await cluster.pool.run(task("sum"), options)).toBe(499_999_500_000);
    expect(heard).toBe(1e6);
    await eventually(() => leftovers(cluster)).toEqual([]);
  });

  test("carries what a thread's message does, in order", async () => {
    const parts = [2n ** 70n, new Map([[1, new Date(5)]]), Float64Array.of(0.5), undefined];
    const results = await cluster.pool.run(task("echo"), { parts, shared: new Set([1]) });
    expect(results).toEqual(parts.map((value, index) => ({ value, index, shared: new Set([1]) })));
  });

  test("maps items in order", async () => {
    const items = Array.from({ length: 5000 }, (_, n) => n);
    const results = [];
    for await (const result of cluster.pool.map(TASKS, items)) results.push(result);
    expect(results).toEqual(items.map((n) => n * 2));
  });

  test("reads the parts of splitFile", async () => {
    const parts = splitFile(scratchFile(`k,v\n${'"a\nb",1\n'.repeat(1000)}`), { size: 500 });
    expect(await cluster.pool.run(task("countRecords"), { parts, initial: 0, merge: (a, b) => a + b })).toBe(1000);
  });

  test("runs the example", () => {
    const args = [join(EXAMPLES, "cluster-count.mjs"), cluster.redis.url, join(EXAMPLES, "events.jsonl")];
    expect(execFileSync(process.execPath, args, { encoding: "utf8" })).toBe(
      "The group-by counts 8 records.\nThe task counts 8 records.\n",
    );
  });

  test("a caller that exits in mid-job leaves nothing", async () => {
    const program = `
      const executor = await (await import("millrace/bullmq")).connectCluster(process.argv[1]);
      const pool = (await import("millrace")).createPool({ executor });
      await pool.run(process.argv[2], { parts: Array(1000).fill(1), merge: () => process.exit(0) });`;
    execFileSync(process.execPath, ["--input-type=module", "-e", program, cluster.redis.url, TASKS]);
    await eventually(() => leftovers(cluster)).toEqual([]);
  });

  test("retries a part as often as it was told, then gives its error", async () => {
    const run = (failures, log) =>
      cluster.pool.run(task("failAtFirst"), { parts: [failures], shared: log, retry: { attempts: 3 } });
    expect(await run(2, join(scratchFolder(), "log"))).toEqual(["done"]);
    const log = join(scratchFolder(), "log");
    const error = await failureOf(run(9, log));
    expect(error).toMatchObject({ code: "TASK_FAILED", message: "part 0 failed: too far", position: { part: 0 } });
    expect(error.cause).toBeInstanceOf(RangeError);
    expect(error.cause.status).toBe(7);
    expect(readFileSync(log, "utf8")).toBe("xxx");
  });

  test.each([
    ["exit", {}, "WORKER_EXITED"],
    ["missing", {}, "TASK_NOT_LOADED"],
    ["uncloneable", {}, "TASK_FAILED"],
    ["echo", { shared: new Int32Array(new SharedArrayBuffer(4)) }, "TASK_FAILED"],
    ["echo", { parts: [() => {}] }, "TASK_FAILED"],
  ])("fails with a code: %s %#", async (name, options, code) => {
    expect((await failureOf(cluster.pool.run(task(name), { parts: [1], ...options }))).code).toBe(code);
  });

  test("times a part out", async () => {
    expect((await failureOf(gatedJob(cluster, [1], { timeoutMs: 50 }).result)).code).toBe("TIMED_OUT");
  });

  test("an abort stops the running parts and removes the waiting ones", async () => {
    const stopper = new AbortController();
    const job = gatedJob(cluster, [1, 2, 3, 4, 5, 6], { signal: stopper.signal });
    await eventually(job.startedBy).toHaveLength(2);
    stopper.abort();
    expect((await failureOf(job.result)).code).toBe("ABORTED");
    await eventually(() => leftovers(cluster)).toEqual([]);
    expect(await cluster.pool.run(TASKS, { parts: [1, 2] })).toEqual([2, 4]);
    expect(job.startedBy()).toHaveLength(2);
  });
});
