import { execFileSync } from "node:child_process";
import { createBatcher, exportMetrics, serveMetrics } from "millrace";
import { Registry } from "prom-client";
import { expect, onTestFinished, test } from "vitest";
import { ledger, pickySink } from "./support.js";

const named = (name) => createBatcher({ name, write: pickySink().write, deadLetter() {}, maxItems: 2 });

test("a snapshot counts messages, batches and timings", async () => {
  const batcher = named("clicks");
  expect(batcher.metrics().writeLatency).toEqual({ count: 0, meanMs: 0, p50Ms: 0, p99Ms: 0, maxMs: 0 });
  await batcher.consume(ledger().messages([1, 2, "X"]));
  expect(batcher.metrics()).toMatchObject({
    ...{ name: "clicks", received: 3, acked: 3, nacked: 0, invalid: 1, deadLettered: 1, pending: 0 },
    batches: { count: 1, end: 1, age: 0 },
    writeLatency: { count: 2 },
    ackLatency: { count: 2 },
  });
});

test("batchers share a registry under their names", async () => {
  const registry = new Registry();
  const [first, second] = [named("first"), named('se"cond')];
  const exported = await exportMetrics(first, registry);
  await exportMetrics(second, registry);
  await expect(exportMetrics(named("first"), registry)).rejects.toMatchObject({ code: "INVALID_OPTION" });
  await first.consume(ledger().messages([1, 2, 3]));
  await registry.metrics();
  expect((await registry.metrics()).split("\n")).toEqual(
    expect.arrayContaining([
      'millrace_batcher_acked_total{batcher="first"} 3',
      'millrace_batcher_acked_total{batcher="se\\"cond"} 0',
      'millrace_batcher_batches_total{batcher="first",reason="count"} 1',
      'millrace_batcher_write_seconds_count{batcher="first"} 2',
      "# TYPE millrace_batcher_pending gauge",
    ]),
  );
  await exported.close();
  expect(await registry.metrics()).not.toContain('"first"');
});

test("metrics are served on loopback", async () => {
  const server = await serveMetrics([named("clicks")], { port: 0 });
  onTestFinished(() => server.close());
  const { hostname, port } = new URL(server.url);
  expect(hostname).toBe("127.0.0.1");
  expect(await (await fetch(server.url)).text()).toContain('millrace_batcher_workers{batcher="clicks"} 1');
  expect((await fetch(new URL("/", server.url))).status).toBe(404);
  await expect(serveMetrics([], { port: Number(port) })).rejects.toThrow("address already in use");
});

test("memory stays flat while the sink stalls", () => {
  const script = `
    import { createBatcher } from "millrace";
    import { setTimeout as sleep } from "node:timers/promises";
    const retry = { attempts: Infinity, minDelayMs: 0, maxDelayMs: 0 };
    const batcher = createBatcher({ write: () => new Promise(() => {}), timeoutMs: 1, retry, maxPending: 1000, maxItems: 10, workers: 50 });
    batcher.consume((function* () { for (;;) yield { data: new Array(100).fill(0), ack() {}, nack() {} }; })());
    const heapAt = async (faults) => {
      while (batcher.metrics().faults < faults) await sleep(10);
      gc();
      return process.memoryUsage().heapUsed;
    };
    const before = await heapAt(2000);
    console.log((await heapAt(12_000)) - before);
    await batcher.close({ timeoutMs: 0 });`;
  const growth = execFileSync(process.execPath, ["--expose-gc", "--input-type=module", "-e", script]);
  expect(Number.parseInt(growth, 10)).toBeLessThan(1_000_000);
});
