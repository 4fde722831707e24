import { createBatcher } from "millrace";
import { expect, test, vi } from "vitest";
import { finished, ledger, never, range, sleep, thenSilence, useFakeClock } from "./support.js";

useFakeClock();

function recording(options, writeMs = 0) {
  const writes = [];
  const write = async (rows) => {
    writes.push(rows);
    if (writeMs) await sleep(writeMs);
  };
  return { writes, batcher: createBatcher({ write, ...options }), ...ledger() };
}

test.each([1, 2, 3, 7, 100])("batches go out on count, from pages of %i", async (size) => {
  const { writes, batcher, messages, acked } = recording({ maxItems: 3 });
  const all = messages(range(7));
  await batcher.consumeBatches([[], ...range(7).map((page) => all.slice(page * size, (page + 1) * size))]);
  expect(writes).toEqual([[0, 1, 2], [3, 4, 5], [6]]);
  expect(acked).toEqual(range(7));
  expect(batcher.metrics().batches).toMatchObject({ count: 2, end: 1 });
});

test("a batch stays within maxBytes, and a larger row goes alone", async () => {
  const { writes, batcher, messages } = recording({ maxBytes: 6 });
  await batcher.consume(messages(["ab", "€", "cd", "far too long", "abc", Buffer.from("def"), { a: 1n }]));
  expect(writes).toEqual([["ab", "€"], ["cd"], ["far too long"], ["abc", Buffer.from("def")], [{ a: 1n }]]);
});

test("age counts from a batch's first row, and no batch is empty", async () => {
  const { writes, batcher } = recording({ maxWaitMs: 100 });
  batcher.add(1);
  await vi.advanceTimersByTimeAsync(99);
  batcher.add(2);
  expect(writes).toEqual([]);
  await vi.advanceTimersByTimeAsync(1);
  expect(writes).toEqual([[1, 2]]);
  await vi.advanceTimersByTimeAsync(10_000);
  await batcher.close();
  expect(writes).toHaveLength(1);
  expect(vi.getTimerCount()).toBe(0);
});

test("an aged batch goes on filling while the workers are busy", async () => {
  const { writes, batcher } = recording({ maxWaitMs: 5 }, 1000);
  for (const row of range(5)) {
    batcher.add(row);
    await vi.advanceTimersByTimeAsync(10);
  }
  await vi.advanceTimersByTimeAsync(1000);
  expect(writes).toEqual([[0], [1, 2, 3, 4]]);
});

test("keys get batches of their own, one at a time and in order", async () => {
  const stored = [[], [], []];
  const busy = new Set();
  let mostBusy = 0;
  const batcher = createBatcher({
    key: (row) => row % 3,
    maxItems: 4,
    workers: 8,
    write: async (rows, { key }) => {
      expect(busy.has(key)).toBe(false);
      mostBusy = Math.max(mostBusy, busy.add(key).size);
      await sleep(100 - rows[0]);
      stored[key].push(...rows);
      busy.delete(key);
    },
  });
  await finished(batcher.consume(ledger().messages(range(60))));
  expect(stored).toEqual(range(3).map((key) => range(20).map((step) => step * 3 + key)));
  expect([mostBusy, batcher.metrics().faults]).toEqual([3, 0]);
});

test("batches that cannot fill for lack of room do not wait for their timer", async () => {
  const { batcher, messages, acked } = recording({ key: (row) => row % 10, maxPending: 20, maxWaitMs: 60_000 });
  await batcher.consume(messages(range(100)));
  expect(acked).toHaveLength(100);
  expect(batcher.metrics().batches.pressure).toBeGreaterThan(0);
});

test("a stalled sink pauses the source at maxPending", async () => {
  const batcher = createBatcher({ write: never, maxItems: 2, maxPending: 4 });
  const { message } = ledger();
  let read = 0;
  batcher.consume(
    (function* () {
      while (read < 100) yield message(read++);
    })(),
  );
  await vi.advanceTimersByTimeAsync(10_000);
  expect([read, batcher.metrics().pending, batcher.metrics().workers]).toEqual([4, 4, 1]);
});

test("bytes bound what is pending too", async () => {
  const batcher = createBatcher({ write: never, maxBytes: 100, workers: 1 });
  batcher.consume(ledger().messages(range(100).map(() => "x".repeat(50))));
  await vi.advanceTimersByTimeAsync(10);
  expect(batcher.metrics().pending).toBe(4);
});

test("unawaited adds are no hidden queue, and ready waits for room", async () => {
  const { writes, batcher } = recording({ maxPending: 4 }, 50);
  const adds = Promise.allSettled(range(100).map((row) => batcher.add(row)));
  expect(batcher.metrics().pending).toBe(4);
  await finished(batcher.ready());
  expect(writes).toEqual([[0, 1, 2, 3]]);
  expect((await adds).map((add) => add.reason?.code)).toEqual(
    range(100).map((n) => (n < 4 ? undefined : "QUEUE_FULL")),
  );
});

test("a source may reuse its page", async () => {
  const { batcher, message, acked } = recording({ maxItems: 2 }, 10);
  const page = [];
  function* pages() {
    for (const row of [0, 2, 4]) yield Object.assign(page, [message(row), message(row + 1)]);
  }
  await finished(batcher.consumeBatches(pages()));
  expect(acked).toEqual(range(6));
});

test("slow acks hold room but no worker", async () => {
  const { writes, batcher } = recording({ maxItems: 1, workers: 1, maxPending: 3 });
  batcher.consume(range(5).map((data) => ({ data, ack: () => sleep(1000), nack() {} })));
  await vi.advanceTimersByTimeAsync(999);
  expect(writes).toEqual([[0], [1], [2]]);
});

test("workers grow under load and shrink after it", async () => {
  const { batcher, messages } = recording({ maxItems: 10, workers: { min: 2, max: 6 } }, 100);
  batcher.consume(thenSilence(messages(range(600))));
  await vi.advanceTimersByTimeAsync(50);
  expect(batcher.metrics().busyWorkers).toBe(2);
  await vi.advanceTimersByTimeAsync(400);
  expect(batcher.metrics()).toMatchObject({ workers: 6, busyWorkers: 6 });
  await vi.advanceTimersByTimeAsync(4000);
  expect(batcher.metrics()).toMatchObject({ workers: 2, acked: 600 });
});

test.each([
  [{ write: undefined }, "write"],
  [{ maxItems: 0 }, "maxItems"],
  [{ maxWaitMs: -1 }, "maxWaitMs"],
  [{ timeoutMs: 2 ** 31 }, "timeoutMs"],
  [{ workers: { min: 3, max: 2 } }, "workers.max"],
  [{ retry: 3 }, "retry"],
  [{ key: "id" }, "key"],
])("%o is refused", (options, name) => {
  const refusal = expect.objectContaining({ code: "INVALID_OPTION", message: expect.stringContaining(name) });
  expect(() => createBatcher({ write() {}, ...options })).toThrow(refusal);
});

test("a source of the wrong kind is refused", async () => {
  const { batcher, messages } = recording();
  for (const reading of [batcher.consume([1, 2]), batcher.consumeBatches(messages([1])), batcher.consume(7)]) {
    await expect(reading).rejects.toMatchObject({ code: "INVALID_OPTION" });
  }
});
