// The batcher's own cost: a sink that only yields, and one ack a message.
import { createRequire } from "node:module";
import { setImmediate } from "node:timers/promises";
import { createBatcher, type Message } from "millrace";
import { bufferTime, filter, lastValueFrom, mergeMap, Observable } from "rxjs";
import { isWanted, race, scaled } from "../harness.js";
import { printLoadTable } from "../ingest/load-table.js";

interface CargoQueue {
  push(messages: Counted | Counted[]): void;
  drain(): Promise<void>;
}

type Totals = { written: number; acked: number };

const { cargoQueue } = createRequire(import.meta.url)("async") as {
  cargoQueue(work: (batch: Counted[]) => Promise<void>, workers: number, size: number): CargoQueue;
};

const BATCH = 1000;
const WORKERS = 10;
const MESSAGES = scaled(5e6);
/** A stock of pages is reused, so that making messages is not part of the time. */
const STOCK = 100_000;

let totals: Totals = { written: 0, acked: 0 };

function resetTotals(): void {
  totals = { written: 0, acked: 0 };
}

class Counted implements Message<number> {
  constructor(readonly data: number) {}

  ack(): void {
    totals.acked += this.data;
  }

  nack(error: Error): void {
    throw error;
  }
}

function write(rows: number[]): Promise<void> {
  totals.written += rows.length;
  return setImmediate();
}

async function writeAndAck(batch: Counted[]): Promise<void> {
  await write(batch.map((message) => message.data));
  for (const message of batch) message.ack();
}

function pageSource(size: number): () => AsyncGenerator<Counted[]> {
  const stock = Array.from({ length: Math.ceil(STOCK / size) }, (_, page) =>
    Array.from({ length: size }, (_, index) => new Counted((page + index) % 7)),
  );
  return async function* () {
    for (let page = 0; page * size < MESSAGES; page++) {
      // Each contender's event loop turns as often, which keeps the peers' unbounded queues short.
      if (page % Math.ceil((BATCH * WORKERS) / size) === 0) await setImmediate();
      yield stock[page % stock.length];
    }
  };
}

async function withMillrace(pages: AsyncIterable<Counted[]>): Promise<Totals> {
  const batcher = createBatcher({ write, maxItems: BATCH });
  await batcher.consumeBatches(pages);
  await batcher.close();
  return totals;
}

async function withCargoQueue(pages: AsyncIterable<Counted | Counted[]>): Promise<Totals> {
  const queue = cargoQueue(writeAndAck, WORKERS, BATCH);
  for await (const page of pages) queue.push(page);
  await queue.drain();
  return totals;
}

async function withRxjs(pages: AsyncIterable<Counted[]>): Promise<Totals> {
  const messages = new Observable<Counted>((subscriber) => {
    void (async () => {
      for await (const page of pages) for (const message of page) subscriber.next(message);
      subscriber.complete();
    })();
  });
  const isFilled = (batch: Counted[]): boolean => batch.length > 0;
  await lastValueFrom(messages.pipe(bufferTime(1000, null, BATCH), filter(isFilled), mergeMap(writeAndAck, WORKERS)));
  return totals;
}

// As in a real program, other kinds of message and row have been through the same code.
for (const data of ["text", { id: 1 }, 0.5]) {
  const page = Array.from({ length: 50_000 }, () => ({ data, ack() {}, nack() {} }));
  await createBatcher<unknown>({ write() {} }).consumeBatches([page]);
}

for (const size of [1000, 64]) {
  const pages = pageSource(size);
  await race({
    name: `consumeBatches, pages of ${size}`,
    target: 2,
    items: MESSAGES,
    prepare: resetTotals,
    millrace: () => withMillrace(pages()),
    peers: { "async.cargoQueue": () => withCargoQueue(pages()), "RxJS bufferTime": () => withRxjs(pages()) },
  });
}

async function* oneByOne(pages: AsyncIterable<Counted[]>): AsyncGenerator<Counted> {
  for await (const page of pages) for (let index = 0; index < page.length; index++) yield page[index];
}

const pages = pageSource(1000);
await race({
  name: "consume, a message an await",
  items: MESSAGES,
  prepare: resetTotals,
  async millrace() {
    const batcher = createBatcher({ write, maxItems: BATCH });
    await batcher.consume(oneByOne(pages()));
    await batcher.close();
    return totals;
  },
  peers: { "async.cargoQueue": () => withCargoQueue(oneByOne(pages())) },
});

if (isWanted("workers and CPU")) await printLoadTable();
