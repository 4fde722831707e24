import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createPool, taskAt } from "millrace";
import { connectCluster } from "millrace/bullmq";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { spawnWorker, startRedis } from "../support/redis-server.js";
import { scratchFolder } from "../support/scratch.js";

export const TASKS = fileURLToPath(new URL("tasks.mjs", import.meta.url));
export const task = (name) => taskAt(TASKS, name);
export const eventually = (read) => expect.poll(read, { timeout: 20_000, interval: 10 });

const WORKER_ARGS = ["--threads", "1", "--folder", tmpdir(), "--task", TASKS];

async function open({ workerCount, workerArgs = [], redis: settings, ...options }) {
  const redis = await startRedis(settings);
  const workers = [];
  async function addWorker() {
    workers.push(await spawnWorker(redis.url, [...WORKER_ARGS, ...workerArgs]));
  }
  await Promise.all(Array.from({ length: workerCount }, addWorker));
  const notices = [];
  const executor = await connectCluster(redis.url, { onNotice: ({ kind }) => notices.push(kind), ...options });
  async function close() {
    await executor.close();
    await Promise.all(workers.map((worker) => worker.stop()));
    await redis.close();
  }
  return { redis, workers, addWorker, notices, executor, pool: createPool({ executor }), close };
}

/** Two workers for all the tests of a file. */
export function sharedCluster(options = {}) {
  const cluster = {};
  beforeAll(async () => void Object.assign(cluster, await open({ workerCount: 2, ...options })));
  afterAll(() => cluster.close?.());
  return cluster;
}

/** A cluster that the current test may break. */
export async function ownCluster(options) {
  const cluster = await open(options);
  onTestFinished(cluster.close);
  return cluster;
}

/** The keys in Redis, other than the queue's own few. */
export async function leftovers({ redis }) {
  return (await redis.client.keys("*")).filter(
    (key) => !/^bull:millrace:(id|meta|events|marker|stalled-check)$/.test(key),
  );
}

/** A job whose parts run until `release` is called; it gives their values. */
export function gatedJob({ pool }, parts, options = {}) {
  const folder = scratchFolder();
  const shared = { log: join(folder, "log"), gate: join(folder, "gate") };
  const result = pool.run(task("gated"), { parts, shared, ...options });
  result.catch(() => {});
  return {
    result,
    startedBy: () =>
      existsSync(shared.log) ? readFileSync(shared.log, "utf8").split("\n").slice(0, -1).map(Number) : [],
    release: () => writeFileSync(shared.gate, ""),
  };
}
