import { appendFileSync, cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { inspect } from "node:util";
import { aggregate, splitFile } from "millrace";
import { connectCluster, startWorker } from "millrace/bullmq";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { failureOf } from "../aggregate/support.js";
import { REDIS_SERVER, spawnWorker } from "../support/redis-server.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";
import { sharedCluster, TASKS, task } from "./support.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

describe.skipIf(!REDIS_SERVER)("a worker's rules", () => {
  const cluster = sharedCluster({ workerCount: 0, redis: { password: "hunter2" } });
  async function spawn(args, options) {
    const worker = await spawnWorker(cluster.redis.url, ["--threads", "1", ...args], options);
    onTestFinished(() => worker.stop());
    return worker;
  }

  test("it keeps to its working folder, with links resolved", async () => {
    const base = scratchFolder();
    const [inside, outside] = ["data", "data-other"].map((name) => join(base, name));
    for (const folder of [inside, outside]) {
      mkdirSync(folder);
      writeFileSync(join(folder, "a.csv"), "k\na\n");
    }
    symlinkSync(outside, join(inside, "out"));
    symlinkSync(join(outside, "absent"), join(inside, "broken"));
    symlinkSync(inside, join(outside, "in"));
    const worker = await spawn(["--task", TASKS], { cwd: inside });
    const count = (path, tmp) => aggregate(path, { executor: cluster.executor, header: true, tmp });

    expect(await count(join(outside, "in/a.csv"))).toEqual([{ "count()": 1 }]);
    for (const run of [
      () => count(join(outside, "a.csv"), inside),
      () => count(join(inside, "out/a.csv"), inside),
      () => count(join(inside, "a.csv"), join(inside, "out/new")),
      () => count(join(inside, "a.csv"), join(inside, "broken")),
      () => cluster.pool.run(task("countRecords"), { parts: splitFile(join(inside, "out/a.csv"), { header: true }) }),
      () => cluster.pool.map(task("countRecords"), splitFile(join(outside, "a.csv"), { header: true })(1)).next(),
    ]) {
      expect(await failureOf(run())).toMatchObject({ code: "FORBIDDEN", message: expect.stringContaining("--folder") });
    }
    expect(worker.log()).toContain("redis://:***@");
    expect(worker.log()).not.toContain("hunter2");
  });

  test("it runs only the tasks that it was started with, as they were then", async () => {
    const module = scratchFile("export default (n) => n + 1;", "next.mjs");
    await using _ = await startWorker(cluster.redis.url, { tasks: [module], threads: 1 });
    expect(await cluster.pool.run(module, { parts: [1] })).toEqual([2]);
    const refusal = { code: "FORBIDDEN", message: expect.stringContaining(`--task ${TASKS}`) };
    expect(await failureOf(cluster.pool.run(TASKS, { parts: [1] }))).toMatchObject(refusal);
    expect(await failureOf(cluster.pool.map(TASKS, [1]).next())).toMatchObject(refusal);
    appendFileSync(module, "// edited");
    expect((await failureOf(cluster.pool.run(module, { parts: [1] }))).code).toBe("VERSION_MISMATCH");
  });

  test("a failure reaches the caller though it cannot be sent, or the worker's listener throws", async () => {
    const fields = "{ memory: new SharedArrayBuffer(1) }";
    const module = scratchFile(`export default () => { throw Object.assign(new Error("no"), ${fields}); };`, "no.mjs");
    const onNotice = vi.fn().mockImplementationOnce(() => JSON.parse(""));
    const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    await using _ = await startWorker(cluster.redis.url, { tasks: [module], threads: 1, onNotice });
    const error = await failureOf(cluster.pool.run(module, { parts: [1], signal: AbortSignal.timeout(10_000) }));
    expect(error).toMatchObject({ code: "TASK_FAILED", message: "part 0 failed: no", position: { part: 0 } });
    expect(onNotice).toHaveBeenCalledOnce();
    expect(warn).toHaveBeenCalledWith(expect.any(SyntaxError));
  });

  test("it refuses a caller of another version", async () => {
    const copy = scratchFolder();
    const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
    cpSync(join(ROOT, "dist"), join(copy, "dist"), { recursive: true });
    symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
    writeFileSync(join(copy, "package.json"), JSON.stringify({ ...manifest, version: "0.0.1" }));
    await spawn(["--task", TASKS], { cli: join(copy, "dist/cli.cjs") });
    const error = await failureOf(cluster.pool.run(TASKS, { parts: [1] }));
    expect(error.code).toBe("VERSION_MISMATCH");
    expect(error.message).toContain(`it runs millrace 0.0.1, and the caller ${manifest.version}`);
  });

  test("no error holds a password", async () => {
    const { url } = cluster.redis;
    for (const [wrong, code] of [
      [url.replace("hunter2", "hunter3"), "CONNECTION_FAILED"],
      [`${url}/99`, "CONNECTION_FAILED"],
      [`redis://${new URL(url).host}#hunter2@${new URL(url).host}`, "INVALID_OPTION"],
      [`${url}/name`, "INVALID_OPTION"],
      [url.replace("redis:", "http:"), "INVALID_OPTION"],
    ]) {
      const error = await failureOf(connectCluster(wrong));
      expect(error.code).toBe(code);
      expect(inspect(error, { depth: 9 })).not.toContain("hunter");
    }
  });
});
