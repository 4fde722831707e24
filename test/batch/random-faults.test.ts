import fc from "fast-check";
import { createBatcher, InvalidRowsError } from "millrace";
import { expect, test, vi } from "vitest";
import { finished, never, range, sleep, useFakeClock } from "./support.js";

useFakeClock();

const upTo = (max) => fc.integer({ min: 1, max });
const steps = fc.array(fc.record({ ms: fc.nat(40), fault: fc.constantFrom("", "", "", "", "throw", "hang") }), {
  minLength: 1,
});
const scenarios = fc.record({
  sources: fc.array(fc.array(fc.record({ size: fc.nat(25), afterMs: fc.nat(30) })), { minLength: 1, maxLength: 2 }),
  limits: fc.record({ maxItems: upTo(12), maxPending: upTo(40), maxWaitMs: fc.nat(50), closeTimeoutMs: fc.nat(300) }),
  maxBytes: fc.option(upTo(20), { nil: undefined }),
  maxWorkers: upTo(5),
  keys: fc.nat(4),
  badEvery: fc.integer({ min: 3, max: 60 }),
  refusal: fc.constantFrom("whole batch", "named rows", "others written"),
  writes: steps,
  deadLetters: fc.option(steps, { nil: undefined }),
  closeAtMs: fc.nat(1500),
});

async function play(script, turn) {
  const { ms, fault } = script[turn % script.length];
  await sleep(ms);
  if (fault === "hang") await never();
  if (fault === "throw") throw new Error("passing");
}

async function run({ sources, limits, maxBytes, maxWorkers, keys, badEvery, refusal, writes, deadLetters, closeAtMs }) {
  // The batcher takes an error thrown in a callback for a passing fault, so broken promises are noted instead.
  const broken = [];
  const must = (promise, holds) => holds || broken.push(promise);
  const isBad = (row) => row % badEvery === 0;
  const stored = [];
  const dead = [];
  const settled = new Map();
  let made = 0;
  let turn = 0;

  const batcher = createBatcher({
    ...limits,
    maxBytes,
    sizeOf: (row) => row % 5,
    workers: { min: 1, max: maxWorkers },
    key: keys ? (row) => row % keys : undefined,
    timeoutMs: 60,
    retry: { attempts: 3, minDelayMs: 5 },
    async write(rows, { key, signal }) {
      const { pending, busyWorkers } = batcher.metrics();
      must("sizes", rows.length > 0 && rows.length <= limits.maxItems && pending <= limits.maxPending);
      must("bytes", rows.length === 1 || rows.reduce((sum, row) => sum + (row % 5), 0) <= (maxBytes ?? Infinity));
      must("workers", busyWorkers <= maxWorkers);
      must("one key", !keys || rows.every((row) => row % keys === key));
      await play(writes, turn++);
      signal.throwIfAborted();
      const bad = rows.flatMap((row, index) => (isBad(row) ? [{ index }] : []));
      const othersWritten = refusal === "others written";
      if (bad.length === 0 || othersWritten) stored.push(...rows.filter((row) => !isBad(row)));
      if (bad.length > 0)
        throw new InvalidRowsError("bad", refusal === "whole batch" ? {} : { rows: bad, othersWritten });
    },
    deadLetter:
      deadLetters &&
      (async (letters, { signal }) => {
        await play(deadLetters, turn++);
        signal.throwIfAborted();
        dead.push(...letters.map(({ data }) => data));
      }),
  });

  const settle = (row, how) => {
    must("settled once", !settled.has(row));
    must("acked only when kept", how === "nack" || (isBad(row) ? dead : stored).includes(row));
    settled.set(row, how);
    return row % 7 === 0 ? sleep(row % 20) : undefined;
  };
  async function* pagesOf(source) {
    for (const { size, afterMs } of source) {
      await sleep(afterMs);
      yield range(size)
        .map(() => ++made)
        .map((data) => ({ data, ack: () => settle(data, "ack"), nack: () => settle(data, "nack") }));
    }
  }

  const readings = sources.map((source) => batcher.consumeBatches(pagesOf(source)));
  await finished(Promise.all([...readings, sleep(closeAtMs).then(() => batcher.close())]));
  await vi.runAllTimersAsync();

  const acked = [...settled.keys()].filter((row) => settled.get(row) === "ack");
  const ascending = (rows) => rows.toSorted((a, b) => a - b);
  expect(broken).toEqual([]);
  expect(settled.size).toBe(made);
  expect(ascending([...stored, ...dead])).toEqual(ascending(acked));
  expect(dead.every(isBad)).toBe(true);
  const counts = { received: made, acked: acked.length, nacked: made - acked.length, deadLettered: dead.length };
  expect(batcher.metrics()).toMatchObject({ ...counts, pending: 0, busyWorkers: 0 });
  for (const key of sources.length === 1 ? range(keys) : []) {
    const ofKey = stored.filter((row) => row % keys === key);
    expect(ofKey).toEqual(ascending(ofKey));
  }
}

test("under random faults each message is settled once, and acked only when it is kept", async () => {
  // Without jitter, the seed decides everything.
  vi.spyOn(Math, "random").mockReturnValue(0.5);
  await fc.assert(fc.asyncProperty(scenarios, run), { seed: 6, numRuns: 300 });
});
