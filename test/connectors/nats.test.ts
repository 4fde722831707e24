import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createBatcher, InvalidRowsError } from "millrace";
import { openNatsSource } from "millrace/nats";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { never } from "../batch/support.js";
import { makeCertificate, OPENSSL } from "../support/certificate.js";
import { NATS_SERVER, startNats } from "../support/nats-server.js";
import { scratchFolder } from "../support/scratch.js";
import { HOST } from "../support/server.js";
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

  test("large messages after small ones are each delivered once", async () => {
    const { open, info, stream } = await createStream(2700, { max_deliver: 3, max_ack_pending: 10_000 });
    const large = Buffer.alloc(500_000, "1");
    for (const _ of range(600)) await server.publish(stream, [large]);
    const notices = [];
    const source = await open({ onNotice: ({ kind }) => notices.push(kind) });
    const { batcher } = consume(source, { write() {}, maxBytes: 2 ** 23 });
    await eventually(() => notices.length > 0 || batcher.metrics().acked >= 3300).toBe(true);
    expect([notices, (await info()).delivered.consumer_seq]).toEqual([[], 3300]);
  });

  test("a message over a consumer's limit on bytes goes alone", async () => {
    const { open, info, stream } = await createStream(50, { max_bytes: 1000 });
    await server.publish(stream, ["1".repeat(5000), "2"]);
    consume(await open(), { write() {} });
    await eventually(info).toMatchObject({ ack_floor: { stream_seq: 52 }, delivered: { consumer_seq: 52 } });
  });

  const usersDenying = (subject) => `authorization { users = [
    { user: admin, password: a }, { user: app, password: b, permissions: { publish: { deny: "${subject}" } } } ] }`;

  async function startWithUsers(subject) {
    const own = await closing(startNats({}, { config: usersDenying(subject), client: { user: "admin", pass: "a" } }));
    await own.createStream("S", ["1", "2"]);
    return { ...own, url: own.url.replace("//", "//app:b@") };
  }

  test.each(["$JS.ACK.>", "$JS.API.CONSUMER.MSG.NEXT.>"])(
    "a user who may not publish to %s gets an error, and nothing is written",
    async (subject) => {
      const { url } = await startWithUsers(subject);
      const write = vi.fn();
      const { consuming } = consume(await closing(openNatsSource({ url, stream: "S", consumer: "c" })), { write });
      await expect(consuming).rejects.toMatchObject({ code: "FORBIDDEN" });
      expect(write).not.toHaveBeenCalled();
      const loader = await runIngest(`${url}/S/other`, `store:${scratchFolder()}`);
      expect(loader).toEqual({ status: 1, stderr: expect.stringContaining(subject.slice(0, -1)) });
    },
    20_000,
  );

  test("an ack that is refused later fails", async () => {
    const own = await startWithUsers("other");
    const notices = [];
    const onNotice = ({ kind }) => notices.push(kind);
    const source = await closing(openNatsSource({ url: own.url, stream: "S", consumer: "c", onNotice }));
    const { value: page } = await source[Symbol.asyncIterator]().next();
    writeFileSync(join(own.folder, "server.conf"), usersDenying("$JS.ACK.>"));
    await own.restart();
    await eventually(() => notices).toContain("resumed");
    await expect(page[0].ack()).rejects.toMatchObject({ code: "FORBIDDEN" });
  });

  test("a new consumer keeps to the server's limit on unacked messages", async () => {
    const own = await closing(startNats({}, { config: "jetstream { limits { max_ack_pending: 20000 } }" }));
    await own.createStream("S", ["1"]);
    await closing(openNatsSource({ url: own.url, stream: "S", consumer: "c", peek: true }));
    await closing(openNatsSource({ url: own.url, stream: "S", consumer: "c" }));
    expect((await own.manager.consumers.info("S", "c")).config.max_ack_pending).toBe(20_000);
  });

  async function startWithTls(name) {
    const { cert, key } = makeCertificate(scratchFolder(), name);
    const config = `tls { cert_file: "${cert}", key_file: "${key}" }`;
    const own = await closing(startNats({}, { config, client: { tls: { rejectUnauthorized: false } } }));
    await own.createStream("S", ["1"]);
    return { cert, host: new URL(own.url).host };
  }

  test.skipIf(!OPENSSL).each(["tls", "nats"])("%s:// takes a certificate for its IP address", async (scheme) => {
    const { cert, host } = await startWithTls(`IP:${HOST}`);
    vi.stubEnv("NODE_EXTRA_CA_CERTS", cert);
    onTestFinished(() => void vi.unstubAllEnvs());
    const loader = await runIngest(`${scheme}://${host}/S/c`, `store:${scratchFolder()}`, "--dry-run", "--max-items=1");
    expect(loader).toEqual({ status: 0, stderr: expect.stringContaining("checked 1 row") });
  });

  test.skipIf(!OPENSSL)("a certificate for localhost is not one for an IP address", async () => {
    const { cert, host } = await startWithTls("DNS:localhost");
    const opening = openNatsSource({
      url: `tls://${host}`,
      stream: "S",
      consumer: "c",
      client: { tls: { caFile: cert } },
    });
    await expect(closing(opening)).rejects.toThrow("does not match certificate");
  });

  test("a wrong set-up is refused at once", async () => {
    const { open } = await createStream(0, { ack_policy: "all" });
    await expect(open()).rejects.toThrow("explicit acks");
    await expect((await createStream(0, { headers_only: true })).open()).rejects.toThrow("headers_only");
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
