import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { collect, endless, failureOf, newFlags, spyOn, TASKS, task, testPool, upTo } from "./support.js";

async function* asAsync(items) {
  yield* items;
}

test.each([upTo(1e5), asAsync(upTo(1e5))].map((items) => ({ items })))(
  "groups trivial items into few messages (%#)",
  async ({ items }) => {
    const executor = spyOn(testPool());
    const results = await collect(testPool({ executor }).map(TASKS, items));
    expect(results.join()).toBe(String(upTo(1e5).map((n) => n * 2)));
    expect(executor.parts.length).toBeLessThan(1000);
  },
);

test("gives each item's result once and in order, whatever the items cost", async () => {
  const pools = [1, 2, 7].map((threads) => testPool({ threads }));
  const slowItems = fc.uniqueArray(fc.nat(400), { maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(fc.nat(2), fc.nat(400), slowItems, fc.boolean(), async (which, count, slow, isAsync) => {
      const items = upTo(count).map((value) => ({ value, raise: value, sleepMs: slow.includes(value) ? 22 : 0 }));
      const shared = newFlags();
      const results = pools[which].map(task("act"), isAsync ? asAsync(items) : items, { shared });
      expect(await collect(results)).toEqual(upTo(count));
      expect([...shared.subarray(0, count)]).toEqual(items.map(() => 1));
    }),
    { seed: 4, numRuns: 30 },
  );
});

test("shares out a group whose items turn slow, and times each item by itself", async () => {
  const executor = spyOn(testPool());
  const items = upTo(3030).map((value) => (value < 3000 ? value : { value, sleepMs: 25 }));
  expect(await collect(testPool({ executor }).map(task("act"), items, { timeoutMs: 400 }))).toEqual(upTo(3030));
  expect(executor.parts.filter(({ start }) => start > 3000).length).toBeGreaterThanOrEqual(29);
});

test("keeps groups of large items small", async () => {
  const executor = spyOn(testPool());
  const text = "x".repeat(300_000);
  const items = upTo(2040).map((value) => (value < 2000 ? value : { value, nested: [text] }));
  await collect(testPool({ executor }).map(task("act"), items));
  const largeCounts = executor.parts.map((part) => part.items.filter((item) => item.nested).length);
  expect(Math.max(...largeCounts)).toBeLessThanOrEqual(4);
});

test("does not hold an item back for the next", async () => {
  let answer = 0;
  async function* conversation() {
    for (let n = 1; n <= 30; n++) {
      yield n;
      while (answer < n) await sleep(1);
    }
  }
  for await (const n of testPool().map(task("echo"), conversation())) answer = n;
  expect(answer).toBe(30);
});

test("reads an endless source a bounded way ahead of a slow consumer, and closes it on a break", async () => {
  const items = endless();
  let furthest = 0;
  for await (const n of testPool().map(task("echo"), items)) {
    if (n % 10_000 === 0) await sleep(20);
    furthest = Math.max(furthest, items.drawn - n);
    if (n === 200_000) break;
  }
  expect(furthest).toBeLessThanOrEqual(9 * 2048);
  expect(items.closed).toBe(true);
});

test("yields every result before the first item that throws", async () => {
  const items = upTo(5000).map((n) => (n === 3000 || n === 4000 ? { fail: "millrace" } : n));
  const results = [];
  const error = await failureOf(collect(testPool().map(task("act"), items), results));
  expect(results).toEqual(upTo(3000));
  expect(error).toMatchObject({ code: "TASK_FAILED", message: "item 3000 failed: not a number" });
  expect([error.position, error.cause.code]).toEqual([{ index: 3000 }, "BAD_RECORD"]);
});

test("yields every result before a source's failure", async () => {
  const pool = testPool();
  const broken = () => endless((n) => (n < 700 ? n : JSON.parse("{")));
  for (const items of [broken(), asAsync(broken())]) {
    const results = [];
    expect((await failureOf(collect(pool.map(task("echo"), items), results))).code).toBe("SOURCE_FAILED");
    expect(results).toEqual(upTo(700));
  }
});

test("names the item of an exit or a timeout, and a task that will not load", async () => {
  const pool = testPool();
  const exit = await failureOf(collect(pool.map(task("act"), [0, { fail: "exit" }])));
  expect(exit).toMatchObject({ code: "WORKER_EXITED", message: expect.stringMatching(/^item 1 ended/) });
  const timeout = await failureOf(collect(pool.map(task("act"), [{ fail: "spin" }], { timeoutMs: 50 })));
  expect(timeout).toMatchObject({ code: "TIMED_OUT", position: { index: 0 } });
  expect((await failureOf(collect(pool.map(task("missing"), [1])))).code).toBe("TASK_NOT_LOADED");
});

test("retries each item by itself", async () => {
  const shared = newFlags();
  const items = upTo(300).map((value) => ({ value, raise: value, fail: value % 7 ? undefined : "text", times: 1 }));
  expect(await collect(testPool().map(task("act"), items, { shared, retry: { attempts: 2 } }))).toEqual(upTo(300));
  expect([...shared.subarray(0, 300)]).toEqual(upTo(300).map((n) => (n % 7 ? 1 : 2)));
});

test("gives items events, state and transfers", async () => {
  const pool = testPool({ threads: 1 });
  const indexes = [];
  const items = upTo(100).map(() => ({ emit: 1 }));
  await collect(pool.map(task("act"), items, { onEvent: (_event, index) => indexes.push(index) }));
  expect(indexes.sort((a, b) => a - b)).toEqual(upTo(100));
  const counts = (await collect(pool.map(task("count"), upTo(100)))).map(({ count }) => count);
  expect(Math.max(...counts)).toBe(100);
  const buffers = upTo(30).map((n) => Uint8Array.of(n));
  const results = await collect(pool.map(task("bounce"), buffers, { transfer: (bytes) => [bytes.buffer] }));
  expect(results.map(([n]) => n)).toEqual(upTo(30));
  expect(buffers.filter((bytes) => bytes.length > 0)).toEqual([]);
});

test("answers overlapping reads in order", async () => {
  const results = testPool().map(task("echo"), upTo(50));
  const steps = await Promise.all(upTo(52).map(() => results.next()));
  expect(steps.map(({ value }) => value)).toEqual([...upTo(50), undefined, undefined]);
});

test("stops at once on a signal, a return behind a pending read, or a close", async () => {
  const pool = testPool();
  const controller = new AbortController();
  const aborted = pool.map(task("echo"), endless(), { signal: controller.signal });
  for (let n = 0; n < 100; n++) await aborted.next();
  controller.abort();
  expect((await failureOf(aborted.next())).code).toBe("ABORTED");

  const stuck = pool.map(task("act"), [{ fail: "hang" }]);
  const pending = stuck.next();
  await stuck.return();
  expect((await pending).done).toBe(true);

  const items = endless();
  const abandoned = pool.map(task("echo"), items);
  await abandoned.next();
  await pool.close();
  expect((await failureOf(collect(abandoned))).code).toBe("CLOSED");
  expect(items.closed).toBe(true);
});
