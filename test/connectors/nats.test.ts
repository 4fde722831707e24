import { setTimeout as sleep } from "node:timers/promises";
import { createBatcher, InvalidRowsError } from "millrace";
import { openNatsSource } from "millrace/nats";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { never } from "../batch/support.js";
import { NATS_SERVER, startNats } from "../support/nats-server.js";
import { scratchFolder } from "../support/scratch.js";
import { closing, eventually, range, runIngest, startIngest } from "./support.js";

describe.skipIf(!NATS_SERVER)("the NATS source", () => {
  let server = null;
  let url = "";
  let streams = 0;
  beforeAll(async () => {
    server = await startNats({ user: "app", pass: "p@ss/word" });
    url = server.url.replace("//", "//app:p%40ss%2Fword@");
  });
  afterAll(() => server?.close());

  async function createStream(count, config) {
    const stream = `S${streams++}`;
    await server.createStream(stream, range(count).map(String));
    if (config)
      await server.manager.consumers.add(stream, { durable_name: "loader", ack_policy: "explicit", ...config });
    const open = (options) => closing(openNatsSource({ url, stream, consumer: "loader", ...options }));
    const info = () => server.manager.consumers.info(stream, "loader");
    return { stream, open, info, address: `${url}/${stream}/loader` };
  }

  function consume(source, options) {
    const batcher = createBatcher({ maxWaitMs: 10, ...options });
    onTestFinished(() => batcher.close({ timeoutMs: 0 }));
    return { batcher, consuming: batcher.consumeBatches(source) };
  }

  test("a message stays leased through a write that outlasts its ack wait", async () => {
    const { open, info } = await createStream(3, { ack_wait: 600e6 });
    const seen = [];
    consume(await open(), { write: (rows) => seen.push(...rows.map((row) => row.text())) && sleep(1500) });
    await eventually(info).toMatchObject({ ack_floor: { stream_seq: 3 } });
    expect([seen, (await info()).delivered.consumer_seq]).toEqual([["0", "1", "2"], 3]);
  });

  test("an invalid row comes back after the delay, with the same id", async () => {
    const { open } = await createStream(1);
    const seen = [];
    const write = ([row]) => {
      if (seen.push({ id: row.id, at: Date.now() }) === 1) throw new InvalidRowsError("not yet");
    };
    consume(await open(), { write, nackDelayMs: 400 });
    await eventually(() => seen).toHaveLength(2);
    expect(seen[1].id).toBe(seen[0].id);
    expect(seen[1].at - seen[0].at).toBeGreaterThanOrEqual(390);
  });

  test("a stalled sink stops the pulling, and closing hands everything back at once", async () => {
    const { open, info } = await createStream(20_000);
    const source = await open();
    const { batcher } = consume(source, { write: never, maxPending: 100 });
    await eventually(() => batcher.metrics().pending).toBe(100);
    await sleep(300);
    expect((await info()).num_ack_pending).toBeLessThan(13_000);
    await batcher.close({ timeoutMs: 0 });
    await source.close();
    const seen = new Set();
    consume(await open(), { write: (rows) => rows.map((row) => seen.add(row.text())) });
    // Well inside the ack wait of 30 seconds.
    await expect.poll(() => seen.size, { timeout: 15_000 }).toBe(20_000);
  });

  test("a consumer's own limit on a pull is kept", async () => {
    const { open, info } = await createStream(50, { max_batch: 7, max_expires: 1e9 });
    consume(await open(), { write() {} });
    await eventually(info).toMatchObject({ ack_floor: { stream_seq: 50 } });
  });

  test("a wrong set-up is refused at once", async () => {
    const { open } = await createStream(0, { ack_policy: "all" });
    await expect(open()).rejects.toThrow("explicit acks");
    await expect(open({ stream: "ABSENT" })).rejects.toMatchObject({ code: "NOT_FOUND" });
    await expect(open({ url: url.replace("nats:", "wss:") })).rejects.toThrow("URL is nats://");
    const wrong = open({ url: server.url.replace("//", "//app:hunter2@") });
    await expect(wrong).rejects.toThrow(/app:\*\*\*@127.0.0.1:\d+: Authorization/);
  });

  test("a name with no password is a token", async () => {
    const guarded = await closing(startNats({ token: "sesame" }));
    await guarded.createStream("S", ["1"]);
    const source = await openNatsSource({ url: guarded.url.replace("//", "//sesame@"), stream: "S", consumer: "c" });
    const { value: page } = await source[Symbol.asyncIterator]().next();
    await source.close();
    expect(page.map(({ data }) => [data.origin, data.text()])).toEqual([["S, message 1", "1"]]);
  });

  test("a listener that throws becomes a warning", async () => {
    const { open, stream, info } = await createStream(0, { max_ack_pending: 5000 });
    const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
    onTestFinished(() => warn.mockRestore());
    const onNotice = () => {
      throw new Error("the log is closed");
    };
    const { consuming } = consume(await open({ onNotice }), { write() {} });
    await eventually(info).toMatchObject({ num_waiting: 1 });
    await server.manager.consumers.delete(stream, "loader");
    await expect(consuming).rejects.toMatchObject({ code: "NOT_FOUND" });
    expect(warn).toHaveBeenCalledWith(new Error("the log is closed"));
  }, 15_000);

  test("deleting the consumer ends the reading", async () => {
    const { open, stream, info } = await createStream(0);
    const { consuming } = consume(await open(), { write() {} });
    await eventually(info).toMatchObject({ num_waiting: 1 });
    await server.manager.consumers.delete(stream, "loader");
    await expect(consuming).rejects.toMatchObject({ code: "NOT_FOUND" });
  });

  test("a dry run leaves the consumer untouched", async () => {
    const { address, info } = await createStream(30, {});
    const { status, stderr } = await runIngest(address, `store:${scratchFolder()}`, "--dry-run", "--max-items=10");
    expect([status, (await info()).delivered.consumer_seq]).toEqual([0, 0]);
    expect(stderr).toContain("checked 10 rows");
  });

  test("SIGTERM drains a part-filled batch, and metrics are served until then", async () => {
    const { address, info } = await createStream(3);
    const loader = startIngest(address, `store:${scratchFolder()}`, "--max-wait=1h", "--metrics-port=0");
    await eventually(() => loader.stderr).toContain("serving metrics at http://127.0.0.1:");
    const scrape = async () => (await fetch(/http:\S+/.exec(loader.stderr)[0])).text();
    await eventually(scrape).toContain('millrace_batcher_pending{batcher="ingest"} 3');
    expect(await loader.stop()).toEqual({ status: 0, stderr: expect.stringContaining("wrote 3 rows") });
    await eventually(info).toMatchObject({ ack_floor: { stream_seq: 3 } });
  });
});
