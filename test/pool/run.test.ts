import { getEventListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { runInNewContext } from "node:vm";
import { createPool, splitArray, splitRange } from "millrace";
import { expect, test } from "vitest";
import { collect, endless, failureOf, newFlags, raise, TASKS, task, testPool, upTo } from "./support.js";

const add = { initial: 0, merge: (total, n) => total + n };

test.each([1, 2, 7])("sums a split range on %i threads", async (threads) => {
  expect(await testPool({ threads }).run(task("sum"), { parts: splitRange(1e6), ...add })).toBe(499999500000);
});

test("takes a task as a URL or a path, and parts from any source", async () => {
  const pool = testPool();
  async function* upToAsync(count) {
    yield* upTo(count);
  }
  for (const parts of [[0, 1], new Set([0, 1]), upToAsync(2), upTo, upToAsync]) {
    expect(await pool.run(TASKS, { parts })).toEqual([0, 2]);
  }
  expect(await pool.run(pathToFileURL(TASKS), { parts: [4] })).toEqual([8]);
  expect(await pool.run(pathToFileURL(TASKS).href, { parts: [], ...add })).toBe(0);
});

test("merges in part order, while a free thread claims the parts behind a slow one", async () => {
  const parts = [{ until: 0, value: 0 }, 1, 2, 3, { raise: 0, value: 4 }];
  expect(await testPool().run(task("act"), { parts, shared: newFlags() })).toEqual(upTo(5));
});

test("merges as parts finish on request", async () => {
  const shared = newFlags();
  const merge = (order, _result, index) => {
    raise(shared, 0);
    return [...order, index];
  };
  const options = { parts: [{ until: 0 }, 1], shared, ordered: false, initial: [], merge };
  expect(await testPool().run(task("act"), options)).toEqual([1, 0]);
});

test("awaits each merge before the next, and draws few parts meanwhile", async () => {
  const parts = endless();
  const seen = [];
  const stop = new Error("enough");
  const merge = async (total, result) => {
    await sleep(2);
    seen.push(total);
    if (seen.length === 100) throw stop;
    return total + Math.sign(result + 1);
  };
  expect(await failureOf(testPool().run(TASKS, { parts, initial: 0, merge }))).toBe(stop);
  expect(seen).toEqual(upTo(100));
  expect(parts.drawn).toBeLessThanOrEqual(105);
  expect(parts.closed).toBe(true);
});

test("runs a bounded way ahead of a part that is stuck", async () => {
  const pool = testPool();
  const parts = endless((n) => (n === 0 ? { fail: "hang" } : n));
  const failure = failureOf(pool.run(task("act"), { parts }));
  await expect.poll(() => parts.drawn, { timeout: 20_000 }).toBe(65);
  await sleep(50);
  expect(parts.drawn).toBe(65);
  await pool.destroy();
  expect((await failure).code).toBe("CLOSED");
});

test("passes events on, before their part's result", async () => {
  const log = [];
  await testPool({ threads: 1 }).run(task("act"), {
    parts: [{ emit: 2 }, { emit: 1 }],
    onEvent: (event, index) => log.push(`${index}:${event}`),
    merge: (_total, _result, index) => log.push(`${index} done`),
  });
  expect(log).toEqual(["0:0", "0:1", "0 done", "1:0", "1 done"]);
});

test("holds back a task whose events go unread, and sends its first part before yielding", async () => {
  const shared = newFlags();
  let events = 0;
  const running = testPool().run(task("act"), { parts: [{ raise: 2, emit: 5000 }], shared, onEvent: () => events++ });
  expect(Atomics.wait(shared, 2, 0, 20_000)).not.toBe("timed-out");
  Atomics.wait(shared, 3, 0, 200);
  expect(shared[0]).toBeLessThanOrEqual(1024);
  await running;
  expect(events).toBe(5000);
});

test("keeps state and shared data for one job on one worker", async () => {
  const pool = testPool({ threads: 1 });
  for (let job = 0; job < 2; job++) {
    const results = await pool.run(task("count"), { parts: upTo(3), shared: {} });
    expect(results).toMatchObject([1, 2, 3].map((count) => ({ count, sameShared: true })));
  }
});

test("moves buffers both ways", async () => {
  const parts = [Uint8Array.of(1), Uint8Array.of(2)];
  const results = await testPool({ threads: 1 }).run(task("bounce"), { parts, transfer: (part) => [part.buffer] });
  expect(results).toEqual([Uint8Array.of(1), Uint8Array.of(2)]);
  expect(parts.map((part) => part.length)).toEqual([0, 0]);
});

test("shares typed arrays, WebAssembly memory and modules", async () => {
  const pool = testPool();
  const values = new Int32Array(new SharedArrayBuffer(20));
  await pool.run(task("fill"), { parts: splitArray(values, { size: 2 }) });
  expect([...values]).toEqual([1, 1, 2, 2, 3]);
  const shared = new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true });
  const module = new WebAssembly.Module(Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0));
  expect(await pool.run(task("instantiate"), { parts: [module], shared })).toEqual([true]);
  expect(new Uint8Array(shared.buffer)[0]).toBe(7);
});

test.each([1, 2])("lets a short job of many parts pass a long one on %i threads", async (threads) => {
  const pool = testPool({ threads });
  await pool.run(task("act"), { parts: upTo(threads) });
  const parts = endless(() => ({ sleepMs: 100 }));
  void failureOf(pool.run(task("act"), { parts }));
  expect(await pool.run(task("act"), { parts: upTo(60) })).toEqual(upTo(60));
  expect(parts.drawn).toBeLessThan(30);
});

test("does not starve a long job under a stream of short ones", async () => {
  const pool = testPool({ threads: 1 });
  let isDone = false;
  const long = pool.run(task("act"), { parts: upTo(5).map((value) => ({ sleepMs: 5, value })) }).finally(() => {
    isDone = true;
  });
  const nag = async () => {
    while (!isDone) await pool.run(task("act"), { parts: [{ sleepMs: 1 }] });
  };
  await Promise.all([nag(), nag(), nag()]);
  expect(await long).toEqual(upTo(5));
});

test("runs many jobs at once, and jobs started by a merge", async () => {
  const pool = testPool();
  const merge = async (total, n) => total + (await pool.run(TASKS, { parts: [n], ...add }));
  const totals = await Promise.all(upTo(200).map((n) => pool.run(TASKS, { parts: [n, 1], initial: 0, merge })));
  expect(totals).toEqual(upTo(200).map((n) => 4 * n + 4));
});

test("refuses a job past maxJobs, and leaves no listener on a signal", async () => {
  const pool = testPool({ threads: 1, maxJobs: 1 });
  const { signal } = new AbortController();
  const first = pool.run(TASKS, { parts: [1], signal });
  expect((await failureOf(pool.run(TASKS, { parts: [1], signal }))).code).toBe("QUEUE_FULL");
  expect(await first).toEqual([2]);
  expect(await collect(pool.map(TASKS, [2], { signal }))).toEqual([4]);
  expect(getEventListeners(signal, "abort")).toEqual([]);
});

test("close waits for running jobs and refuses new ones", async () => {
  const pool = testPool();
  const running = pool.run(TASKS, { parts: upTo(100), ...add });
  await pool[Symbol.asyncDispose]();
  expect(await running).toBe(9900);
  expect((await failureOf(pool.run(TASKS, { parts: [1] }))).code).toBe("CLOSED");
});

test("runs and maps through an executor that knows only the interface", async () => {
  const executor = {
    concurrency: 3,
    inProcess: false,
    async execute({ task, parts, shared, onResult }) {
      const run = (await import(task.module))[task.exportName];
      const context = { shared: structuredClone(shared), state: {}, index: 0, emit() {}, transfer() {} };
      for await (const part of parts) await onResult(await run(structuredClone(part), context), context.index++);
    },
  };
  const pool = testPool({ executor });
  expect([pool.concurrency, pool.inProcess]).toEqual([3, false]);
  expect(await pool.run(TASKS, { parts: upTo })).toEqual([0, 2, 4]);
  expect(await collect(pool.map(task("echo"), upTo(500)))).toEqual(upTo(500));
});

test("is an executor itself, which a pool on top leaves open", async () => {
  const inner = testPool();
  const outer = createPool({ executor: inner });
  expect(await outer.run(TASKS, { parts: [1] })).toEqual([2]);
  await outer.close();
  expect(await inner.run(TASKS, { parts: [2] })).toEqual([4]);
});

test("refuses bad options", async () => {
  const pool = testPool();
  const invalid = expect.objectContaining({ code: "INVALID_OPTION" });
  for (const options of [4, { threads: 0 }, { threads: 1.5 }, { executor: {} }, { executor: pool, threads: 2 }]) {
    expect(() => createPool(options)).toThrow(invalid);
  }
  const bad = [
    { parts: 3 },
    { retry: { attempts: 0 } },
    { timeoutMs: 0 },
    { merge: 1 },
    { initial: 0 },
    { signal: {} },
  ];
  for (const options of bad) expect(await failureOf(pool.run(TASKS, { parts: [], ...options }))).toEqual(invalid);
  expect(await failureOf(pool.run(() => 1, { parts: [] }))).toEqual(invalid);
  expect(() => pool.map(TASKS, 3)).toThrow(invalid);
});

test("merge may return a promise of another realm, as Node's own are under Jest", async () => {
  const merge = runInNewContext("async (total, n) => total + n");
  expect(await testPool().run(task("echo"), { parts: [1, 2, 3], initial: 0, merge })).toBe(6);
});
