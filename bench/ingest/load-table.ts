// Workers and CPU at a steady rate, against a sink that takes as long as a warehouse's HTTP API might.
import { setTimeout as sleep } from "node:timers/promises";
import { createBatcher, type Message } from "millrace";
import { scaled } from "../harness.js";

const RATES = [10, 100, 1000, 100_000];
const BATCH_SIZES = [10, 100, 1000, 10_000];
const WRITE_MS = 50;
const TICK_MS = 10;
const WARM_UP_MS = scaled(1000);
const MEASURED_MS = scaled(2500);

interface Usage {
  perSecond: number;
  rowsPerBatch: number;
  workers: number;
  waitMs: number;
  cpuPercent: number;
}

const whole = (value: number): string => Math.round(value).toLocaleString("en-US");

/** Each row is the time at which it was read. What is due while the reader is paused stays in the queue. */
async function* arriving(perSecond: number): AsyncGenerator<Message<number>[]> {
  const ack = (): void => {};
  const startMs = performance.now();
  for (let sent = 0; ; await sleep(Math.max(TICK_MS, 1000 / perSecond))) {
    const nowMs = performance.now();
    const due = Math.min(Math.floor(((nowMs - startMs) * perSecond) / 1000) - sent, 2000);
    const page: Message<number>[] = [];
    for (let count = 0; count < due; count++) page.push({ data: nowMs, ack, nack: ack });
    sent += due;
    yield page;
  }
}

async function measure(perSecond: number, maxItems: number): Promise<Usage> {
  let seen = { rows: 0, batches: 0, waitedMs: 0 };
  const batcher = createBatcher<number>({
    maxItems,
    async write(rows) {
      await sleep(WRITE_MS);
      const nowMs = performance.now();
      for (const readMs of rows) seen.waitedMs += nowMs - readMs;
      seen.rows += rows.length;
      seen.batches++;
    },
  });
  const consuming = batcher.consumeBatches(arriving(perSecond));
  await sleep(WARM_UP_MS);
  seen = { rows: 0, batches: 0, waitedMs: 0 };
  const [startMs, startCpu, startReceived] = [performance.now(), process.cpuUsage(), batcher.metrics().received];
  await sleep(MEASURED_MS);
  const { user, system } = process.cpuUsage(startCpu);
  const elapsedMs = performance.now() - startMs;
  const { workers, received } = batcher.metrics();
  const usage = {
    perSecond: ((received - startReceived) * 1000) / elapsedMs,
    rowsPerBatch: seen.rows / seen.batches,
    workers,
    waitMs: seen.waitedMs / seen.rows,
    cpuPercent: (user + system) / 10 / elapsedMs,
  };
  await Promise.all([batcher.close({ timeoutMs: 0 }), consuming]);
  return usage;
}

export async function printLoadTable(): Promise<void> {
  console.log(`\nA write takes ${WRITE_MS} ms; other options are the defaults. CPU is of one core, source included.\n`);
  console.log("| Offered a second | `maxItems` | Taken a second | Rows a batch | Workers | Read to written | CPU |");
  console.log("|---:|---:|---:|---:|---:|---:|---:|");
  for (const rate of RATES) {
    for (const size of BATCH_SIZES) {
      const { perSecond, rowsPerBatch, workers, waitMs, cpuPercent } = await measure(rate, size);
      const counts = [rate, size, perSecond, rowsPerBatch, workers].map(whole);
      console.log(`| ${counts.join(" | ")} | ${whole(waitMs)} ms | ${cpuPercent.toFixed(1)}% |`);
    }
  }
}
