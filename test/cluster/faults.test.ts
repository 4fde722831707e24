import { describe, expect, test } from "vitest";
import { aggText, failureOf } from "../aggregate/support.js";
import { millrace } from "../support/cli.js";
import { REDIS_SERVER, spawnWorker } from "../support/redis-server.js";
import { scratchFile } from "../support/scratch.js";
import { freePort, HOST } from "../support/server.js";
import { eventually, gatedJob, leftovers, ownCluster, TASKS, task } from "./support.js";

const SHORT_LEASE = ["--lease", "600ms"];
const PARTS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12];

/** Runs a group-by of many parts, with `fault` once some of them are done. */
async function expectExactDespite({ executor }, fault) {
  const path = scratchFile(`k,v\n${Array.from({ length: 15_000 }, (_, n) => `"k\n${n % 1000}",${n}\n`).join("")}`);
  const options = { by: "k", select: "count(), sum(v), last(v)" };
  let faulting = null;
  const onProgress = ({ stage, bytes, totalBytes }) => {
    if (stage === "reading" && bytes > 0 && bytes < totalBytes) faulting ??= fault();
  };
  const result = await aggText(path, { ...options, executor, chunkSize: 1, onProgress });
  expect(faulting).not.toBeNull();
  await faulting;
  expect(result).toBe(await aggText(path, options));
}

describe.skipIf(!REDIS_SERVER)("a cluster in trouble", () => {
  test("a killed worker's parts are redone", async () => {
    const cluster = await ownCluster({ workerCount: 2, workerArgs: SHORT_LEASE });
    await expectExactDespite(cluster, () => cluster.workers[0].stop("SIGKILL"));
    await eventually(() => leftovers(cluster)).toEqual([]);
  });

  test("a worker with a long lease does not hold up the recovery of another's part", async () => {
    const cluster = await ownCluster({ workerCount: 0, workerArgs: ["--lease", "1s"] });
    const visitor = await spawnWorker(cluster.redis.url, ["--lease", "1h", "--threads", "1"]);
    await eventually(() => cluster.redis.client.exists("bull:millrace:stalled-check")).toBe(1);
    await visitor.stop("SIGTERM");
    await cluster.addWorker();
    const job = gatedJob(cluster, [1]);
    await eventually(job.startedBy).toHaveLength(1);
    await cluster.addWorker();
    await cluster.workers[0].stop("SIGKILL");
    await eventually(job.startedBy).toHaveLength(2);
    job.release();
    expect(await job.result).toEqual([1]);
  });

  test("a part that kills every worker fails its job", async () => {
    const cluster = await ownCluster({ workerCount: 5, workerArgs: SHORT_LEASE });
    const error = await failureOf(cluster.pool.run(task("crash"), { parts: [1] }));
    expect(error).toMatchObject({ code: "WORKER_EXITED", message: "part 0 was lost with its worker 4 times" });
  });

  test("a part that runs twice counts once", async () => {
    const cluster = await ownCluster({ workerCount: 2, workerArgs: [...SHORT_LEASE, "--threads", "2"] });
    // The job stays open until both runs have answered.
    const isAnsweredTwice = async () =>
      /cmdstat_rpush:calls=([2-9])/.test(await cluster.redis.client.info("commandstats"));
    async function* parts() {
      yield 5;
      await eventually(isAnsweredTwice).toBe(true);
    }
    const job = gatedJob(cluster, parts());
    await eventually(job.startedBy).toHaveLength(1);
    const frozen = cluster.workers.find(({ pid }) => pid === job.startedBy()[0]);
    frozen.signal("SIGSTOP");
    await eventually(job.startedBy).toHaveLength(2);
    await cluster.redis.client.config("RESETSTAT");
    job.release();
    frozen.signal("SIGCONT");
    expect(await job.result).toEqual([5]);
  });

  test.each([true, false])("a job outlasts a restart of Redis (persistence: %s)", async (persistent) => {
    const cluster = await ownCluster({ workerCount: 2, workerArgs: SHORT_LEASE, redis: { persistent } });
    await expectExactDespite(cluster, () => cluster.redis.restart("SIGKILL"));
  });

  test("SIGTERM lets a worker finish its part, and take no other", async () => {
    const cluster = await ownCluster({ workerCount: 1 });
    const [first] = cluster.workers;
    const job = gatedJob(cluster, PARTS);
    await eventually(job.startedBy).toHaveLength(1);
    const stopping = first.stop("SIGTERM");
    await eventually(first.log).toContain("finishing");
    job.release();
    expect(await stopping).toBe(0);
    await eventually(() => cluster.notices).toEqual(["no-worker"]);
    await cluster.addWorker();
    expect(await job.result).toEqual(PARTS);
    expect(job.startedBy()).toEqual([first.pid, ...PARTS.slice(1).map(() => cluster.workers[1].pid)]);
  });

  test("with no worker, or once Redis is gone, the caller says so", async () => {
    const cluster = await ownCluster({ workerCount: 0, waitMs: 1000 });
    const run = () => failureOf(cluster.pool.run(TASKS, { parts: PARTS }));
    expect(await run()).toMatchObject({ code: "TIMED_OUT", message: expect.stringContaining("no worker is running") });
    expect(await leftovers(cluster)).toEqual([]);
    await cluster.redis.stop();
    expect(await run()).toMatchObject({
      code: "CONNECTION_FAILED",
      message: expect.stringContaining("does not answer"),
    });
  });

  test("a URL's database and family are honoured", async () => {
    const { redis } = await ownCluster({ workerCount: 0 });
    const worker = await spawnWorker(`${redis.url}/3?family=4`, ["--threads", "1"]);
    await worker.stop("SIGTERM");
    expect((await redis.client.info("keyspace")).match(/db\d+/g)).toContain("db3");
    expect(millrace(["worker", "--cluster", `${redis.url}/99`], { timeout: 20_000 })).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("DB index is out of range"),
    });
  });

  test("with no Redis, both commands fail at once, and show no password", async () => {
    const address = `${HOST}:${await freePort()}`;
    for (const args of [["worker"], ["agg", scratchFile("k\na\n")]]) {
      const { status, stderr } = millrace([...args, "--cluster", `redis://:hunter2@${address}`]);
      expect(status).toBe(1);
      expect(stderr).toBe(`millrace: cannot use Redis at redis://:***@${address}: connect ECONNREFUSED ${address}\n`);
    }
  });
});
