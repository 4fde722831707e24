import { spawnSync } from "node:child_process";
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { redactUrl } from "../../src/common/redact-url.js";
import { fieldsAsGiven, fieldsOf, stringifyExact } from "../../src/connectors/exact-json.js";
import { ingest, openJsonLinesSource, openStoreSink, RawRecord } from "../../src/connectors/index.js";

const linesSource = (text) => openJsonLinesSource(Readable.from([Buffer.from(text)]));

test("ingest takes connectors of the caller's own, batches by a field, and leaves them open", async () => {
  const writes = [];
  const sink = { write: (rows, { key }) => writes.push([key, rows.length]), close: vi.fn() };
  const deadLetter = vi.fn();
  const source = await linesSource('{"k":9007199254740993}\n{"k":9007199254740992}\n{}\n{"k":9007199254740993}');
  const result = await ingest(source, sink, { key: "k", deadLetter });
  expect(writes).toEqual([
    ["9007199254740993", 2],
    ["9007199254740992", 1],
  ]);
  expect(result).toMatchObject({ acked: 4, deadLettered: 1, resumePoint: undefined });
  expect(sink.close).not.toHaveBeenCalled();
});

test("a dry run of a queue acks nothing, and ends when the queue goes quiet", async () => {
  const message = { data: new RawRecord(Buffer.from("1"), { id: "1", origin: "test" }), ack: vi.fn(), nack: vi.fn() };
  const queue = new Readable({ objectMode: true, read() {} });
  queue.push([message]);
  const sink = { write: vi.fn(), check: vi.fn() };
  await ingest(queue, sink, { dryRun: true });
  expect([sink.check, sink.write, message.ack].map((spy) => spy.mock.calls.length)).toEqual([1, 0, 0]);
});

test("a sink that fails on one bad record does not move the point to resume from past its batch", async () => {
  const source = await linesSource(Buffer.from("1\n\xff\n3\n", "latin1"));
  const sink = { write: (rows) => rows.map((row) => row.text()) };
  await expect(ingest(source, sink, { retry: { attempts: 1 } })).rejects.toMatchObject({
    code: "WRITE_FAILED",
    message: expect.stringContaining("stopped at input, line 1"),
  });
});

test("the point to resume from is the first line that is not settled", async () => {
  const source = await openJsonLinesSource(Readable.from(["1\n2\n\n", "4\n5\n"].map((text) => Buffer.from(text))));
  const lines = [];
  for await (const page of source) lines.push(...page);
  const points = [1, 2, 2, 0, 3].map((index) => {
    lines[index].ack();
    return source.resumePoint();
  });
  expect(points).toEqual([...[1, 1, 1, 5].map((line) => `input, line ${line}`), undefined]);
});

test("a dry run of a silent source keeps the process alive until it ends", () => {
  const app = `
    import { ingest } from "millrace";
    const silent = { async *[Symbol.asyncIterator]() { await new Promise(() => {}); } };
    console.log((await ingest(silent, { check() {} }, { dryRun: true })).received);`;
  expect(spawnSync(process.execPath, ["--input-type=module", "-e", app], { encoding: "utf8" }).stdout).toBe("0\n");
});

test("a slow append that times out is not repeated", async () => {
  const store = { append: vi.fn(() => sleep(100)) };
  const options = { timeoutMs: 10, retry: { attempts: 100, minDelayMs: 5 } };
  const { acked, faults } = await ingest(await linesSource("1"), await openStoreSink({ store }), options);
  expect([acked, faults > 0, store.append.mock.calls.length]).toEqual([1, true, 1]);
});

test("any number can keep its spelling", () => {
  const numbers = fc.stringMatching(/^-?(0|[1-9][01]{0,22})(\.0{0,8}[01]{1,9})?([eE][+-]?[01]{1,3})?$/);
  const property = fc.property(numbers, numbers, (first, second) => {
    const json = `{"a":${first},"s":":${first}","b":[true,${second}]}`;
    expect(stringifyExact(fieldsAsGiven(new RawRecord(Buffer.from(json), {})))).toBe(json);
  });
  fc.assert(property, { seed: 6, numRuns: 3000 });
});

test("a long number keeps its digits wherever it stands, and text like one stays text", () => {
  const numbers = fc.stringMatching(/^-?[1-9](\d{15,30}|\d{0,5}\.\d{15,30}|[eE][+-]?[1-9]\d\d)$/);
  const texts = fc.array(fc.oneof(numbers, fc.constantFrom('"', "\\", ":", "[", "$1"))).map((parts) => parts.join(""));
  const property = fc.property(numbers, texts, (number, text) => {
    const string = JSON.stringify(`s${text}`);
    const json = `{${string}:${string},"n":${number},"__proto__":[${number},{"a":-1.5}]}`;
    expect(stringifyExact(fieldsOf(new RawRecord(Buffer.from(json), {})))).toBe(json);
  });
  fc.assert(property, { seed: 6 });
});

test.each([
  ["redis://:secret@host:6379/0", "redis://:***@host:6379/0"],
  ["postgres://app:se@cr/e#t@host/db", "postgres://app:***@host/db"],
  ["postgres://app@host:5432/db?sslpassword=a@b&table=t", "postgres://app@host:5432/db?sslpassword=***&table=t"],
  ["host=db user=app password=secret", "host=db user=app password=***"],
  ["Password = secret;Host=db", "Password = ***"],
  ["nats://token@host", "nats://***@host"],
  ["app:secret@host", "app:***@host"],
  ["nats://host:4222/A/b", "nats://host:4222/A/b"],
])("%s is shown as %s", (url, shown) => {
  expect(redactUrl(url)).toBe(shown);
});
