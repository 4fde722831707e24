import { getEventListeners } from "node:events";
import { createBatcher } from "millrace";
import { expect, test, vi } from "vitest";
import { finished, ledger, never, range, sleep, thenSilence, useFakeClock } from "./support.js";

useFakeClock();

test("closing on a part-filled batch writes it once, and waits for its acks", async () => {
  const write = vi.fn(() => sleep(10));
  const acked = [];
  const batcher = createBatcher({ write, maxItems: 10 });
  const messages = range(3).map((data) => ({ data, ack: () => sleep(10).then(() => acked.push(data)), nack() {} }));
  const consuming = batcher.consume(thenSilence(messages));
  await vi.advanceTimersByTimeAsync(1);
  await finished(batcher[Symbol.asyncDispose]());
  expect(acked).toEqual([0, 1, 2]);
  expect(write.mock.calls.map(([rows]) => rows)).toEqual([[0, 1, 2]]);
  await consuming;
  await expect(batcher.add(4)).rejects.toMatchObject({ code: "CLOSED" });
  await expect(batcher.consume([])).rejects.toMatchObject({ code: "CLOSED" });
  expect(vi.getTimerCount()).toBe(0);
});

test("past the deadline the rest is nacked, and a late success acks nothing", async () => {
  const { acked, nacked, messages } = ledger();
  const write = vi.fn(() => sleep(5000));
  const batcher = createBatcher({ write, maxItems: 2, maxPending: 4 });
  batcher.consumeBatches([messages(range(9))]);
  await vi.advanceTimersByTimeAsync(1);
  const start = Date.now();
  await finished(batcher.close({ timeoutMs: 100 }));
  expect(Date.now() - start).toBe(100);
  await vi.advanceTimersByTimeAsync(10_000);
  expect(nacked).toEqual(range(9).map((data) => ({ data, code: "CLOSED", delayMs: 0 })));
  expect([acked, write.mock.calls.length]).toEqual([[], 1]);
});

test("a page in hand is written whole, and the source is closed after the acks", async () => {
  const { acked, messages } = ledger();
  let ackedAtCleanUp = 0;
  async function* pages() {
    try {
      for (;;) yield messages(range(9));
    } finally {
      ackedAtCleanUp = acked.length;
    }
  }
  const batcher = createBatcher({ write: () => sleep(10), maxPending: 2 });
  const consuming = batcher.consumeBatches(pages());
  await vi.advanceTimersByTimeAsync(1);
  await finished(Promise.all([batcher.close(), consuming]));
  expect([acked, ackedAtCleanUp]).toEqual([range(9), 9]);
});

test("a message that arrives after closing is nacked", async () => {
  const { nacked, message } = ledger();
  const batcher = createBatcher({ write() {} });
  batcher.consume(
    (async function* () {
      await sleep(100);
      yield message(1);
    })(),
  );
  await vi.advanceTimersByTimeAsync(1);
  await batcher.close();
  await vi.advanceTimersByTimeAsync(100);
  expect(nacked).toEqual([{ data: 1, code: "CLOSED", delayMs: 0 }]);
});

test("the batcher's signal nacks at once", async () => {
  const { nacked, messages } = ledger();
  const controller = new AbortController();
  const batcher = createBatcher({ write: never, maxItems: 1, signal: controller.signal });
  const consuming = batcher.consume(thenSilence(messages([1, 2])));
  await vi.advanceTimersByTimeAsync(1);
  controller.abort();
  await expect(consuming).rejects.toMatchObject({ code: "ABORTED" });
  await batcher.close();
  expect(nacked.map(({ code }) => code)).toEqual(["ABORTED", "ABORTED"]);
  expect(getEventListeners(controller.signal, "abort")).toEqual([]);
});

test("a reading's signal stops that reading alone", async () => {
  const { acked, messages } = ledger();
  const controller = new AbortController();
  const batcher = createBatcher({ write() {} });
  const consuming = batcher.consume(thenSilence(messages([1])), { signal: controller.signal });
  await vi.advanceTimersByTimeAsync(1);
  controller.abort();
  await expect(consuming).rejects.toMatchObject({ code: "ABORTED" });
  await batcher.consume(messages([2]));
  expect(acked).toEqual([1, 2]);
});

test("a reading that waits for room stops at its signal", async () => {
  const controller = new AbortController();
  const batcher = createBatcher({ write: never, maxPending: 1 });
  batcher.add(1);
  const consuming = batcher.consume(ledger().messages([2]), { signal: controller.signal });
  await vi.advanceTimersByTimeAsync(1);
  controller.abort();
  await expect(consuming).rejects.toMatchObject({ code: "ABORTED" });
});

test("an endless source and a sink that never waits leave room for timers", async () => {
  vi.useRealTimers();
  const batcher = createBatcher({ write() {}, maxItems: 10 });
  setTimeout(() => batcher.close(), 1);
  await batcher.consume(
    (function* () {
      for (;;) yield { data: 1, ack() {}, nack() {} };
    })(),
  );
  expect(batcher.metrics()).toMatchObject({ pending: 0, nacked: 0, acked: batcher.metrics().received });
});
