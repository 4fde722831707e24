import { once } from "node:events";
import type { AddressInfo } from "node:net";
import type { Registry } from "prom-client";
import { invalidOption } from "../common/errors.js";
import { explainMissing } from "../common/import-optional.js";
import { ioError } from "../common/io-error.js";
import type { Batcher } from "./batcher.js";
import type { BatcherMetrics, TimedStep } from "./metrics.js";

type Measured = Pick<Batcher<never>, "name" | "metrics" | "onTiming">;
type Client = typeof import("prom-client");

/** A `Registry` of prom-client, named by its shape so that these types compile without that package. */
export interface MetricsRegistry {
  registerMetric(metric: never): void;
}

export interface MetricsExport extends AsyncDisposable {
  close(): Promise<void>;
}

export interface MetricsAddress {
  /** 0 picks a free port. */
  port: number;
  /** Default 127.0.0.1. */
  host?: string;
}

const PREFIX = "millrace_batcher_";
const BUCKETS_SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];
const SERIES = [
  ["received", "received_total", "Messages taken in."],
  ["acked", "acked_total", "Messages acked, once written or dead-lettered."],
  ["nacked", "nacked_total", "Messages handed back to their source."],
  ["invalid", "invalid_total", "Messages refused as invalid."],
  ["deadLettered", "dead_lettered_total", "Invalid messages that the dead letter took."],
  ["faults", "faults_total", "Attempts that met a passing fault."],
  ["ackFailures", "ack_failures_total", "Groups of acks or nacks that were not confirmed."],
  ["pending", "pending", "Messages taken in and not yet settled."],
  ["workers", "workers", "Writes that may run at once."],
  ["busyWorkers", "busy_workers", "Batches being written."],
] as const;

const exporters = new WeakMap<MetricsRegistry, ReturnType<typeof createExporter>>();

async function loadClient(): Promise<Client> {
  return (await import("prom-client").catch(explainMissing("prom-client"))).default;
}

/** Registers the series once, for all the batchers of a registry. Totals are read only when scraped. */
function createExporter({ Counter, Gauge, Histogram }: Client, registry: Registry) {
  const batchers = new Map<string, Measured>();
  const snapshots = (): BatcherMetrics[] => [...batchers.values()].map((batcher) => batcher.metrics());
  const shared = { registers: [registry], labelNames: ["batcher"] };
  for (const [field, name, help] of SERIES) {
    const metric = new (name.endsWith("_total") ? Counter : Gauge)({
      ...shared,
      name: PREFIX + name,
      help,
      collect: (): void => {
        metric.reset();
        for (const snapshot of snapshots()) metric.inc({ batcher: snapshot.name }, snapshot[field]);
      },
    });
  }
  new Counter({
    ...shared,
    name: `${PREFIX}batches_total`,
    help: "Batches sent, by why they went.",
    labelNames: ["batcher", "reason"],
    collect() {
      this.reset();
      for (const { name, batches } of snapshots()) {
        for (const [reason, count] of Object.entries(batches)) this.inc({ batcher: name, reason }, count);
      }
    },
  });
  const histogram = (step: TimedStep, help: string) =>
    new Histogram({ ...shared, name: `${PREFIX}${step}_seconds`, help, buckets: BUCKETS_SECONDS });
  const seconds = {
    write: histogram("write", "Duration of each write."),
    ack: histogram("ack", "Duration of acking the messages of one write."),
  };
  return { batchers, seconds };
}

/** Adds a batcher's metrics to a prom-client registry, by default the global one, until the result is closed. */
export async function exportMetrics(batcher: Measured, registry?: MetricsRegistry): Promise<MetricsExport> {
  const client = await loadClient();
  const target = (registry ?? client.register) as Registry;
  const exporter = exporters.get(target) ?? createExporter(client, target);
  exporters.set(target, exporter);
  const { batchers, seconds } = exporter;
  if (batchers.has(batcher.name)) throw invalidOption(`a batcher named "${batcher.name}" is already exported`);
  const labels = { batcher: batcher.name };
  batchers.set(batcher.name, batcher);
  for (const histogram of Object.values(seconds)) histogram.zero(labels);
  const stopTiming = batcher.onTiming((step, ms) => seconds[step].observe(labels, ms / 1000));
  const close = async (): Promise<void> => {
    stopTiming();
    if (batchers.get(batcher.name) !== batcher) return;
    batchers.delete(batcher.name);
    for (const histogram of Object.values(seconds)) histogram.remove(labels);
  };
  return { close, [Symbol.asyncDispose]: close };
}

/** Serves the batchers' metrics at /metrics. */
export async function serveMetrics(
  batchers: readonly Measured[],
  { port, host = "127.0.0.1" }: MetricsAddress,
): Promise<MetricsExport & { readonly url: string }> {
  if (!(Number.isInteger(port) && port >= 0 && port <= 65_535)) {
    throw invalidOption(`the metrics port is a number from 0 to 65535, not "${port}"`);
  }
  const registry = new (await loadClient()).Registry();
  const { createServer } = await import("node:http");
  const server = createServer(async (request, response) => {
    if (request.url?.split("?")[0] !== "/metrics") response.writeHead(404).end();
    else response.setHeader("content-type", registry.contentType).end(await registry.metrics());
  });
  const exported: MetricsExport[] = [];
  const close = async (): Promise<void> => {
    for (const entry of exported) await entry.close();
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
  };
  try {
    for (const batcher of batchers) exported.push(await exportMetrics(batcher, registry));
    await once(server.listen(port, host), "listening");
  } catch (cause) {
    await close();
    throw ioError("listen on", `${host}:${port}`, cause);
  }
  const bound = server.address() as AddressInfo;
  const url = `http://${bound.family === "IPv6" ? `[${bound.address}]` : bound.address}:${bound.port}/metrics`;
  return { url, close, [Symbol.asyncDispose]: close };
}
