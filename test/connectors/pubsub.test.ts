import { createBatcher, InvalidRowsError } from "millrace";
import { openPubSubSource } from "millrace/pubsub";
import { expect, test } from "vitest";
import { never } from "../batch/support.js";
import { startFakeBigQuery } from "../support/fake-bigquery.js";
import { startFakePubSub } from "../support/fake-pubsub.js";
import { closing, eventually, range, startIngest } from "./support.js";

async function consume(batching, options) {
  const source = await closing(openPubSubSource({ project: "test-project", subscription: "clicks", ...options }));
  const batcher = createBatcher(batching);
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
