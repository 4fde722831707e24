import { setTimeout as sleep } from "node:timers/promises";
import { MillraceError, taskAt } from "millrace";
import { expect, test } from "vitest";
import { scratchFile } from "../support/scratch.js";
import { collect, endless, failureOf, newFlags, raise, TASKS, task, testPool } from "./support.js";

test.each([
  ["throw", "TASK_FAILED", "part 1 failed: too far"],
  ["text", "TASK_FAILED", "part 1 failed: plain text"],
  ["late", "TASK_FAILED", "part 1 failed: too far"],
  ["exit", "WORKER_EXITED", "part 1 ended its thread with exit code 0"],
  ["memory", "OUT_OF_MEMORY", "part 1 ran out of memory"],
  ["spin", "TIMED_OUT", "part 1 ran past its timeout"],
  ["hang", "TIMED_OUT", "part 1 ran past its timeout"],
])("a part's %s fails its job, and the pool goes on", async (fail, code, message) => {
  const pool = testPool({ threads: 2, resourceLimits: { maxOldGenerationSizeMb: 32 } });
  const timeoutMs = code === "TIMED_OUT" ? 300 : undefined;
  const error = await failureOf(pool.run(task("act"), { parts: [1, { fail }, 3], timeoutMs }));
  expect(error).toBeInstanceOf(MillraceError);
  expect(error).toMatchObject({ code, message, position: { part: 1 } });
  expect(await pool.run(TASKS, { parts: [1, 2, 3] })).toEqual([2, 4, 6]);
});

test("keeps the worker's error: class, stack, fields and cause", async () => {
  const pool = testPool();
  const { cause } = await failureOf(pool.run(task("act"), { parts: [{ fail: "throw" }] }));
  expect(cause).toBeInstanceOf(RangeError);
  expect(cause).toMatchObject({ status: 7, cause: { message: "root" }, stack: expect.stringContaining("tasks.mjs") });
  const { cause: ours } = await failureOf(pool.run(task("act"), { parts: [{ fail: "millrace" }] }));
  expect(ours).toBeInstanceOf(MillraceError);
  expect(ours).toMatchObject({ code: "BAD_RECORD", message: "not a number", position: { file: "a.csv", line: 3 } });
});

test("stops the job's other parts before rejecting, and spares other jobs", async () => {
  const pool = testPool({ threads: 3 });
  const shared = newFlags();
  const other = pool.run(task("act"), { parts: [{ until: 2, value: "fine" }], shared });
  const parts = endless((n) => (n === 0 ? { raise: 0, fail: "spin" } : { until: 0, fail: "throw" }));
  await failureOf(pool.run(task("act"), { parts, shared }));
  const spins = shared[1];
  await sleep(30);
  expect([shared[1], parts.closed]).toEqual([spins, true]);
  raise(shared, 2);
  expect(await other).toEqual(["fine"]);
});

test.each(["throw", "exit", "hang"])("retries a part after a %s, as often as asked", async (fail) => {
  const pool = testPool();
  const attempt = (retries, shared) =>
    pool.run(task("act"), {
      parts: [{ raise: 0, fail, times: 2, value: 5 }],
      shared,
      retry: { attempts: retries + 1 },
      timeoutMs: 200,
    });
  expect(await attempt(2, newFlags())).toEqual([5]);
  const shared = newFlags();
  expect((await failureOf(attempt(1, shared))).position).toEqual({ part: 0 });
  expect(shared[0]).toBe(2);
});

test("keeps a part's buffers for its retry", async () => {
  const parts = [{ raise: 0, fail: "throw", times: 1, value: Uint8Array.of(9) }];
  const options = { parts, shared: newFlags(), retry: { attempts: 2 }, transfer: (part) => [part.value.buffer] };
  expect(await testPool().run(task("act"), options)).toEqual([Uint8Array.of(9)]);
});

test("counts neither loading nor the caller's own delay against a timeout", async () => {
  const slow = scratchFile("await new Promise((done) => setTimeout(done, 500)); export default (n) => n;", "slow.mjs");
  expect(await testPool().run(slow, { parts: [1], timeoutMs: 250 })).toEqual([1]);
  expect(await collect(testPool().map(slow, [1], { timeoutMs: 250 }))).toEqual([1]);
  const block = () => setImmediate(() => Atomics.wait(newFlags(), 0, 0, 500));
  const shared = newFlags();
  const onEvent = () => {
    setImmediate(raise, shared, 1);
    block();
  };
  const waits = scratchFile("export default (n, c) => (c.emit(), Atomics.wait(c.shared, 1, 0), n);", "waits.mjs");
  expect(await testPool().run(waits, { parts: [1], shared, onEvent, timeoutMs: 250 })).toEqual([1]);
});

test("a signal cancels a running part, a source that never answers, and a job not yet begun", async () => {
  const pool = testPool();
  const silent = { [Symbol.asyncIterator]: () => ({ next: () => new Promise(() => {}) }) };
  for (const parts of [[{ fail: "spin" }], silent]) {
    const signal = AbortSignal.timeout(100);
    const error = await failureOf(pool.run(task("act"), { parts, signal }));
    expect([error.code, error.cause]).toEqual(["ABORTED", signal.reason]);
  }
  const parts = endless();
  expect((await failureOf(pool.run(TASKS, { parts, signal: AbortSignal.abort() }))).code).toBe("ABORTED");
  expect(parts.drawn).toBe(0);
});

test("reports a source or an event handler that throws", async () => {
  const pool = testPool();
  const cause = new Error("broken");
  const fail = () => {
    throw cause;
  };
  async function* failsLater() {
    yield 1;
    fail();
  }
  for (const parts of [endless(fail), failsLater()]) {
    expect(await failureOf(pool.run(TASKS, { parts }))).toMatchObject({ code: "SOURCE_FAILED", cause });
  }
  expect(await failureOf(pool.run(task("act"), { parts: [{ emit: 1 }], onEvent: fail }))).toBe(cause);
});

test("reports what cannot be cloned or loaded", async () => {
  const pool = testPool();
  const messageOf = async (...args) => {
    const { code, message } = await failureOf(pool.run(...args));
    return `${code} ${message}`;
  };
  expect(await messageOf(TASKS, { parts: [1, () => {}] })).toMatch(/^TASK_FAILED part 1 cannot be sent/);
  expect(await messageOf(task("uncloneable"), { parts: [1] })).toMatch(/^TASK_FAILED part 0 .*could not be cloned/s);
  expect(await messageOf(`${TASKS}.gone.mjs`, { parts: [1] })).toMatch(/^TASK_NOT_LOADED .*gone\.mjs/);
  expect(await messageOf(taskAt(TASKS, "notAFunction"), { parts: [1] })).toMatch(/^TASK_NOT_LOADED .*not a function/);
});
