import { createBatcher, InvalidRowsError } from "millrace";
import { openPubSubSource } from "millrace/pubsub";
import { expect, onTestFinished, test } from "vitest";
import { never, sleep } from "../batch/support.js";
import { startFakeBigQuery } from "../support/fake-bigquery.js";
import { startFakePubSub } from "../support/fake-pubsub.js";
import { scratchFolder } from "../support/scratch.js";
import { closing, eventually, range, startIngest } from "./support.js";

async function consume(batching, options) {
  const source = await closing(openPubSubSource({ project: "test-project", subscription: "clicks", ...options }));
  const batcher = createBatcher(batching);
  onTestFinished(() => batcher.close({ timeoutMs: 0 }));
  return { source, batcher, consuming: batcher.consumeBatches(source) };
}

test("batches larger than the client's own flow control fill by count", async () => {
  const fake = await startFakePubSub(range(4000).map(String));
  const { batcher } = await consume({ write() {}, maxItems: 2000, maxWaitMs: 600_000 });
  await eventually(() => fake.acked.length).toBe(4000);
  expect(batcher.metrics().batches.count).toBe(2);
});

test("acks made while closing are not lost", async () => {
  const fake = await startFakePubSub(["a", "b", "c"]);
  const { source, batcher } = await consume({ write() {}, maxWaitMs: 600_000 });
  await eventually(() => batcher.metrics().pending).toBe(3);
  await batcher.close();
  await source.close();
  expect([fake.acked, fake.nacked]).toEqual([["a", "b", "c"], []]);
});

test("a stalled sink leases no more than maxLeased, and closing nacks them", async () => {
  const fake = await startFakePubSub(range(100).map(String));
  const { source, batcher } = await consume({ write: never, maxPending: 4 }, { maxLeased: 10 });
  await eventually(() => batcher.metrics().pending).toBe(4);
  await batcher.close({ timeoutMs: 0 });
  await source.close();
  expect([fake.mostLeased, fake.acked.length, fake.nacked.length]).toEqual([10, 0, 10]);
});

test("an invalid row comes back after the delay, over a stream that broke meanwhile", async () => {
  const fake = await startFakePubSub(["a"]);
  const seen = [];
  const write = ([row]) => {
    if (seen.push({ id: row.id, at: Date.now() }) > 1) return;
    fake.breakStream();
    throw new InvalidRowsError("not yet");
  };
  await consume({ write, maxItems: 1, nackDelayMs: 500 });
  await eventually(() => fake.acked).toEqual(["a"]);
  expect(seen[1].id).toBe(seen[0].id);
  expect(seen[1].at - seen[0].at).toBeGreaterThanOrEqual(490);
});

test("a missing subscription ends the reading", async () => {
  await startFakePubSub([]);
  const { consuming } = await consume({ write() {} }, { subscription: "absent" });
  await expect(consuming).rejects.toMatchObject({ code: "NOT_FOUND" });
});

test("ingest joins Pub/Sub to BigQuery", async () => {
  const bigQuery = await startFakeBigQuery([{ name: "n", type: "INTEGER" }]);
  const pubSub = await startFakePubSub(['{"n":1}', "not JSON", '{"n":2}']);
  const loader = startIngest("pubsub://test-project/clicks", "bigquery://test-project/logs/clicks", "--max-wait=10ms");
  await eventually(() => pubSub.acked).toHaveLength(2);
  expect(await loader.stop()).toEqual({ status: 0, stderr: expect.stringContaining("clicks, message 1: not JSON") });
  expect([bigQuery.rows, pubSub.nacked]).toEqual([[{ n: 1 }, { n: 2 }], ["not JSON"]]);
});

test("a burst of acks goes in requests that the service takes, and closing loses none", async () => {
  const fake = await startFakePubSub(range(8000).map(String));
  const { source, batcher } = await consume({ write() {}, maxItems: 10_000, maxWaitMs: 600_000 });
  await eventually(() => batcher.metrics().pending).toBe(8000);
  await batcher.close();
  await source.close();
  expect([fake.acked.length, fake.oversized]).toEqual([8000, 0]);
  expect(fake.mostAckIds).toBeLessThanOrEqual(1000);
});

test.each([false, true])("refused acks are counted and reported (exactly once: %s)", async (exactlyOnce) => {
  const fake = await startFakePubSub(["a", "b"], { exactlyOnce });
  fake.refuseAcks = "PERMISSION_DENIED";
  const errors = [];
  const { batcher } = await consume({ write() {}, maxItems: 2, onError: ({ message }) => errors.push(message) });
  await expect
    .poll(() => errors, { timeout: 15_000 })
    .toEqual([expect.stringMatching(/cannot ack: .*the ack is refused/)]);
  expect(batcher.metrics().ackFailures).toBe(1);
});

test("ingest reports refused acks", async () => {
  const fake = await startFakePubSub(["1"]);
  fake.refuseAcks = "PERMISSION_DENIED";
  const loader = startIngest("pubsub://test-project/clicks", `store:${scratchFolder()}`, "--max-items=1");
  await expect.poll(() => loader.stderr, { timeout: 15_000 }).toContain("the ack is refused");
  expect((await loader.stop()).stderr).toContain("wrote 1 row, failed to ack 1 group of rows");
});

const keyed = (count, keys) => range(count).map((n) => ({ body: `${n}`, orderingKey: `key ${n % keys}` }));

test.each([false, true])("rows of an ordering key are written in order (exactly once: %s)", async (exactlyOnce) => {
  await startFakePubSub(keyed(3000, 7), { exactlyOnce });
  const written = [];
  const contextKeys = new Set();
  let writes = 0;
  let mostBusy = 0;
  const write = async (rows, { key }) => {
    contextKeys.add(key);
    mostBusy = Math.max(mostBusy, batcher.metrics().busyWorkers);
    await sleep(writes++ % 3 === 0 ? 20 : 1);
    written.push(...rows.map((row) => Number(row.text())));
  };
  const { batcher } = await consume({ write, workers: 4, maxItems: 50, maxWaitMs: 5 });
  await eventually(() => written.length).toBe(3000);
  for (const key of range(7)) {
    expect(written.filter((n) => n % 7 === key)).toEqual(range(3000).filter((n) => n % 7 === key));
  }
  expect([mostBusy > 1, [...contextKeys]]).toEqual([true, [undefined]]);
});

test("rows do not overtake one of their ordering key that was handed back", async () => {
  await startFakePubSub(keyed(6, 1));
  const written = [];
  let writes = 0;
  const write = (rows) => {
    if (++writes === 2) throw new Error("down");
    written.push(...rows.map((row) => Number(row.text())));
  };
  await consume({ write, maxItems: 2, retry: { attempts: 1 } });
  await eventually(() => written.length).toBeGreaterThanOrEqual(6);
  expect(written).toEqual(range(6));
});

test("rows that come again behind an invalid one of their ordering key are written once", async () => {
  const fake = await startFakePubSub(keyed(4, 1));
  const written = [];
  const write = (rows) => {
    if (rows.some((row) => row.text() === "1")) throw new InvalidRowsError("bad");
    written.push(...rows.map((row) => Number(row.text())));
  };
  await consume({ write, maxWaitMs: 5, nackDelayMs: 50 });
  await eventually(() => fake.nacked.length).toBeGreaterThan(3);
  expect([written, new Set(fake.nacked)]).toEqual([[0, 2, 3], new Set(["1"])]);
});
