import { createBatcher, InvalidRowsError } from "millrace";
import { expect, test, vi } from "vitest";
import { finished, ledger, never, pickySink, range, sleep, useFakeClock } from "./support.js";

useFakeClock();

const down = () => Promise.reject(new Error("down"));

test("splitting finds one bad row, which is dead-lettered once", async () => {
  const { acked, messages } = ledger();
  const sink = pickySink();
  const dead = [];
  const deadLetter = (letters) => {
    expect(acked).not.toContain("X");
    dead.push(...letters.map(({ data, error }) => [data, error.code, error.message]));
  };
  await createBatcher({ write: sink.write, deadLetter }).consume(messages([1, 2, "X", 4]));
  expect(sink.stored).toEqual([1, 2, 4]);
  expect(acked).toEqual([1, 2, 4, "X"]);
  expect(dead).toEqual([["X", "BAD_RECORD", "no X, please"]]);
});

test("one bad row in 1,024 costs 21 writes", async () => {
  const sink = pickySink();
  await createBatcher({ write: sink.write, maxItems: 1024 }).consume(ledger().messages(range(1024).with(700, "X")));
  expect([sink.calls, sink.stored.length]).toEqual([21, 1023]);
});

test.each([
  [
    false,
    [
      [1, 2, 3],
      [1, 3],
    ],
  ],
  [true, [[1, 2, 3]]],
])("a sink names the invalid rows; othersWritten is %s", async (othersWritten, expected) => {
  const { acked, nacked, messages } = ledger();
  const writes = [];
  const reasons = [];
  const write = (rows) => {
    if (writes.push(rows) === 1)
      throw new InvalidRowsError("bad", { rows: [{ index: 1, reason: "even" }], othersWritten });
  };
  await createBatcher({ write, onInvalid: ({ error }) => reasons.push(error.message) }).consume(messages([1, 2, 3]));
  expect(writes).toEqual(expected);
  expect([acked, nacked, reasons]).toEqual([[1, 3], [{ data: 2, code: "BAD_RECORD", delayMs: 30_000 }], ["even"]]);
});

test("indexes that name no row ack nothing", async () => {
  const { acked, messages } = ledger();
  const write = () => Promise.reject(new InvalidRowsError("bad", { rows: [{ index: 9 }], othersWritten: true }));
  const batcher = createBatcher({ write });
  await batcher.consume(messages([1, 2]));
  expect([acked, batcher.metrics().invalid]).toEqual([[], 2]);
});

test("a row whose dead letter fails is nacked", async () => {
  const { acked, nacked, messages } = ledger();
  const deadLetter = vi.fn(down);
  const batcher = createBatcher({ write: pickySink().write, deadLetter, retry: { attempts: 3 }, nackDelayMs: 5 });
  await finished(batcher.consume(messages([1, "X"])));
  expect(deadLetter).toHaveBeenCalledTimes(3);
  expect([acked, nacked]).toEqual([[1], [{ data: "X", code: "WRITE_FAILED", delayMs: 5 }]]);
});

test("a row whose key throws is invalid, and the others go on", async () => {
  const { acked, nacked, messages } = ledger();
  await createBatcher({ write() {}, key: (row) => row.id }).consume(messages([{ id: 1 }, null, { id: 1 }]));
  expect([acked.length, nacked]).toEqual([2, [{ data: null, code: "BAD_RECORD", delayMs: 30_000 }]]);
});

test("a sink that is down for a second gets backoff: no dead letters, splitting or more workers", async () => {
  const { acked, messages } = ledger();
  const start = Date.now();
  const failures = [];
  const deadLetter = vi.fn();
  const batcher = createBatcher({
    maxItems: 10,
    deadLetter,
    write: (rows, { batchId, attempt }) => {
      if (Date.now() - start >= 1000) return undefined;
      failures.push({
        at: Date.now() - start,
        size: rows.length,
        workers: batcher.metrics().workers,
        batchId,
        attempt,
      });
      return down();
    },
  });
  await finished(batcher.consume(messages(range(100))));
  expect(acked.toSorted((a, b) => a - b)).toEqual(range(100));
  expect(deadLetter).not.toHaveBeenCalled();
  expect(failures.length).toBeGreaterThanOrEqual(4);
  failures.forEach((failure, index) => {
    expect(failure).toMatchObject({ size: 10, workers: 1, batchId: failures[0].batchId, attempt: index + 1 });
    if (index > 0) expect(failure.at - failures[index - 1].at).toBeGreaterThanOrEqual(25 * 2 ** index);
  });
});

test("workers do not grow while another batch is failing", async () => {
  const batcher = createBatcher({ maxItems: 1, workers: { min: 2, max: 9 }, write: ([row]) => row === 0 && down() });
  batcher.consume(ledger().messages(range(50)));
  await vi.advanceTimersByTimeAsync(500);
  expect(batcher.metrics()).toMatchObject({ acked: 49, workers: 2 });
});

test("a write that hangs is aborted, retried and then nacked", async () => {
  const { nacked, messages } = ledger();
  const signals = [];
  const heard = [];
  const batcher = createBatcher({
    write: (_, { signal }) => signals.push(signal) && never(),
    timeoutMs: 50,
    retry: { attempts: 2 },
    onError: (error, { willRetry }) => heard.push([error.code, willRetry]),
  });
  await finished(batcher.consume(messages([1])));
  expect(signals.map((signal) => signal.aborted)).toEqual([true, true]);
  expect(heard).toEqual([
    ["TIMED_OUT", true],
    ["TIMED_OUT", false],
  ]);
  expect(nacked).toEqual([{ data: 1, code: "TIMED_OUT", delayMs: 0 }]);
});

test("a retry gets every row, though the sink emptied its array", async () => {
  const stored = [];
  const write = (rows, { attempt }) => (attempt === 1 ? rows.splice(0) && down() : stored.push(...rows));
  await finished(createBatcher({ write }).consume(ledger().messages([1, 2])));
  expect(stored).toEqual([1, 2]);
});

test("add settles with its row", async () => {
  const batcher = createBatcher({ write: pickySink().write, maxItems: 2 });
  expect(await Promise.allSettled([batcher.add(1), batcher.add("X")])).toMatchObject([
    { status: "fulfilled" },
    { reason: { code: "BAD_RECORD" } },
  ]);
  const failing = createBatcher({ write: down, retry: { attempts: 1 } });
  await expect(finished(failing.add(1))).rejects.toMatchObject({ code: "WRITE_FAILED", cause: { message: "down" } });
});

test.each([
  ["throws", () => JSON.parse("{")],
  ["rejects", down],
  ["hangs", never],
])("an ack that %s is reported, is not followed by a nack, and spares the others", async (_, ack) => {
  const { acked, message } = ledger();
  const nack = vi.fn();
  const batcher = createBatcher({ write() {} });
  await finished(batcher.consume([{ data: 1, ack, nack }, message(2)]));
  expect(nack).not.toHaveBeenCalled();
  expect([acked, batcher.metrics().ackFailures]).toEqual([[2], 1]);
});

test("a source that fails has what it gave written first", async () => {
  const { acked, message } = ledger();
  async function* source() {
    yield message(1);
    await down();
  }
  await expect(createBatcher({ write() {} }).consume(source())).rejects.toMatchObject({ code: "SOURCE_FAILED" });
  expect(acked).toEqual([1]);
});

test("an async listener that rejects becomes a warning", async () => {
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  const failure = new Error("the log is closed");
  const batcher = createBatcher({ write: pickySink().write, onInvalid: () => Promise.reject(failure) });
  await batcher.consume(ledger().messages(["X"]));
  expect(warn).toHaveBeenCalledWith(failure);
  warn.mockRestore();
});

test("producers that each await ready() never find the batcher full", async () => {
  const written = [];
  const batcher = createBatcher({ write: (rows) => sleep(10).then(() => written.push(...rows)), maxPending: 4 });
  const produce = async (row) => {
    await batcher.ready();
    await batcher.add(row);
  };
  await finished(Promise.all(range(20).map(produce)));
  expect(written).toEqual(range(20));
});
