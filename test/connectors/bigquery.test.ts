import { createBatcher } from "millrace";
import { openBigQuerySink } from "millrace/bigquery";
import { expect, onTestFinished, test, vi } from "vitest";
import { ledger } from "../batch/support.js";
import { startFakeBigQuery } from "../support/fake-bigquery.js";
import { startFakePubSub } from "../support/fake-pubsub.js";
import { scratchFile } from "../support/scratch.js";
import { eventually, range, runIngest, startIngest } from "./support.js";

const ADDRESS = "bigquery://test-project/logs/clicks";
const FIELDS = [
  { name: "n", type: "INTEGER" },
  { name: "s", type: "STRING" },
];
const open = (options) => openBigQuerySink({ project: "test-project", dataset: "logs", table: "clicks", ...options });

async function load(rows, options, batching) {
  const reasons = [];
  const batcher = createBatcher({
    write: (await open(options)).write,
    maxItems: rows.length,
    retry: { minDelayMs: 1, maxDelayMs: 1 },
    deadLetter: (letters) => reasons.push(...letters.map(({ error }) => error.message)),
    ...batching,
  });
  await Promise.all(rows.map((row) => batcher.add(row)));
  return reasons;
}

test("requests keep to 500 rows and 10 MB, and a larger row is invalid", async () => {
  const fake = await startFakeBigQuery(FIELDS);
  await load(range(1100).map((n) => ({ n })));
  const reasons = await load([4, 4, 11, 4].map((megabytes) => ({ s: "é".repeat(megabytes * 500_000) })));
  expect(fake.requests.map((rows) => rows.length)).toEqual([500, 500, 100, 2, 1]);
  expect(reasons).toEqual([expect.stringContaining("10 MB")]);
});

test("invalid rows are named, and the rows that they stopped go again", async () => {
  const fake = await startFakeBigQuery(FIELDS);
  const reasons = await load([{ n: 1 }, { n: "x" }, { n: 2, other: 1 }, { N: 3, s: "{{projectId}}" }]);
  expect(fake.rows).toEqual([{ n: 1 }, { N: 3, s: "{{projectId}}" }]);
  expect(reasons).toEqual(["n: Cannot convert value to integer", 'clicks has no column for the field "other"']);
  expect(fake.requests).toHaveLength(2);
});

test("passing faults are retried with the same insert ids", async () => {
  const fake = await startFakeBigQuery(FIELDS);
  fake.faults = [[503, "backendError"], [403, "rateLimitExceeded"], [429, "quota"], "backendError", "lose the reply"];
  const row = { n: 1 };
  expect(await load([row, row])).toEqual([]);
  expect(fake.requests).toEqual(range(6).map(() => fake.requests[0]));
  expect(fake.rows).toEqual([row, row]);
});

test("a key gives the insert id, however long", async () => {
  const fake = await startFakeBigQuery(FIELDS);
  const rows = [{ s: "a" }, { s: "b".repeat(200) }];
  await load(rows, { key: "s" });
  expect(await load([...rows, { n: 1 }], { key: "s" })).toEqual(['the field "s" is missing']);
  expect(fake.rows).toEqual(rows);
});

test("a table is created and extended, and rows wait until streaming sees the change", async () => {
  const fake = await startFakeBigQuery();
  await expect(open()).rejects.toMatchObject({ code: "NOT_FOUND" });
  fake.lag = 2;
  expect(
    await load(
      [
        { n: 1, user: { id: "a" }, none: null },
        { n: 2.5, tags: ["x"] },
      ],
      { create: true },
    ),
  ).toEqual([]);
  const reasons = await load([{ user: { admin: true } }, { n: 3, "no good": 1 }], { addColumns: true });
  expect(reasons).toEqual([expect.stringContaining('"no good"')]);
  expect(fake.fields).toMatchObject([
    { name: "n", type: "BIGNUMERIC" },
    { name: "user", type: "RECORD", fields: [{ name: "id" }, { name: "admin", type: "BOOLEAN", mode: "NULLABLE" }] },
    { name: "tags", type: "STRING", mode: "REPEATED" },
  ]);
  expect(fake.rows).toEqual([{ n: "1", user: { id: "a" } }, { n: "2.5", tags: ["x"] }, { user: { admin: true } }]);
});

test("two loaders that add columns at once keep both", async () => {
  const fake = await startFakeBigQuery();
  const options = { create: true, schema: FIELDS, addColumns: true };
  await Promise.all([load([{ a: "1" }], options), load([{ b: "2" }], options)]);
  expect(fake.fields.map(({ name }) => name).sort()).toEqual(["a", "b", "n", "s"]);
  expect(fake.rows).toHaveLength(2);
});

test("long numbers keep every digit", async () => {
  const fake = await startFakeBigQuery([...FIELDS, { name: "doc", type: "JSON" }]);
  const file = scratchFile('{"n":9007199254740993,"doc":{"a":0.12345678901234567890123},"big":1e400}\n');
  expect((await runIngest(file, `${ADDRESS}?add-columns`)).status).toBe(0);
  expect(fake.rows).toEqual([{ n: "9007199254740993", doc: '{"a":0.12345678901234567890123}', big: "1e400" }]);
  expect(fake.fields.at(-1)).toMatchObject({ name: "big", type: "STRING" });
});

test("a dry run creates and sends nothing", async () => {
  const fake = await startFakeBigQuery();
  const { status } = await runIngest(scratchFile('{"n":1}\n'), `${ADDRESS}?create`, "--dry-run");
  expect([status, fake.fields, fake.requests]).toEqual([0, undefined, []]);
});

test("null is sent, so that only a missing field takes its column's default", async () => {
  const kind = { name: "kind", type: "STRING", defaultValueExpression: '"plain"' };
  const fake = await startFakeBigQuery([...FIELDS, kind, { name: "tags", type: "STRING", mode: "REPEATED" }]);
  const file = scratchFile('{"n":1}\n{"n":2,"kind":null,"tags":null,"other":null}\n{"kind":null}\n');
  expect((await runIngest(file, ADDRESS)).status).toBe(0);
  expect(fake.rows).toEqual([{ n: 1, kind: "plain" }, { n: 2, kind: null, tags: [] }, { kind: null }]);
});

test("bytes, NaN and a number's spelling are sent as given", async () => {
  const fake = await startFakeBigQuery([...FIELDS, { name: "b", type: "BYTES" }, { name: "f", type: "FLOAT" }]);
  expect(await load([{ b: Buffer.from([0, 255]), f: NaN }])).toEqual([]);
  expect((await runIngest(scratchFile('{"n":1.0,"s":1.50}'), ADDRESS)).status).toBe(0);
  expect(fake.rows).toEqual([
    { b: "AP8=", f: "NaN" },
    { n: 1, s: "1.50" },
  ]);
});

test("writes go on after a look at the table that is never answered", async () => {
  const fake = await startFakeBigQuery(FIELDS);
  const { write } = await open({ ignoreUnknown: true });
  fake.unanswered.GET = 1;
  const batcher = createBatcher({ write, maxItems: 1, timeoutMs: 500, retry: { minDelayMs: 1 } });
  await Promise.all([1, 2].map((n) => batcher.add({ n, other: true })));
  expect(fake.rows).toHaveLength(2);
});

test("an insert that times out gives up its connection, and its retry has the same insert ids", async () => {
  const fake = await startFakeBigQuery(FIELDS);
  fake.unanswered.POST = 3;
  expect(await load([{ n: 1 }, { n: 1 }], {}, { timeoutMs: 300 })).toEqual([]);
  expect([fake.requests.length > 3, fake.rows]).toEqual([true, [{ n: 1 }, { n: 1 }]]);
  await expect.poll(() => fake.hanging, { timeout: 5000 }).toBe(0);
});

test("a table that is dropped ends the load, and is not made again", async () => {
  const fake = await startFakeBigQuery(FIELDS);
  await startFakePubSub(['{"n":1}', '{"n":2}']);
  fake.unanswered.POST = 1;
  const loader = startIngest("pubsub://test-project/clicks", `${ADDRESS}?create`, "--max-items=2", "--timeout=2s");
  await eventually(() => fake.hanging).toBe(1);
  fake.drop();
  await eventually(() => loader.child.exitCode !== null || fake.fields !== undefined).toBe(true);
  expect(fake.fields).toBeUndefined();
  expect(await loader.exited).toEqual({ status: 1, stderr: expect.stringContaining("clicks was dropped") });
});

test("a table that someone else makes again is noticed by a later write, or on closing", async () => {
  const fake = await startFakeBigQuery(FIELDS);
  const [writing, closing] = [await open(), await open()];
  fake.drop(FIELDS);
  await closing.write([{ n: 1 }]);
  await expect(closing.close()).rejects.toThrow("was dropped");
  const clock = vi.spyOn(performance, "now").mockReturnValue(performance.now() + 6000);
  onTestFinished(() => clock.mockRestore());
  await expect(writing.write([{ n: 2 }])).rejects.toMatchObject({ code: "NOT_FOUND" });
});

test("rows for a dropped table are nacked with a delay, so that they keep their deliveries", async () => {
  const fake = await startFakeBigQuery(FIELDS);
  const { write } = await open();
  const { nacked, messages } = ledger();
  fake.drop();
  await createBatcher({ write, nackDelayMs: 700, retry: { minDelayMs: 1 } }).consume(messages([{ n: 1 }]));
  expect(nacked).toEqual([{ data: { n: 1 }, code: "NOT_FOUND", delayMs: 700 }]);
});
