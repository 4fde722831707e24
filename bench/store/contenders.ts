// One interface over the store and its peers. A peer keeps an entry an event, keyed by topic number and id.
import { createRequire } from "node:module";
import { ClassicLevel } from "classic-level";
import { open as openLmdb } from "lmdb";
import { mergeBatchesAsync } from "millrace/merge";
import { openStore } from "millrace/store";

export interface BenchEvent {
  topic: string;
  topicNumber: number;
  data: Buffer;
}

/** The same for the same events in any order, and it takes every event's id and data. */
export interface Tally {
  count: number;
  sum: number;
}

export interface Contender {
  append(events: BenchEvent[]): Promise<unknown>;
  /** The store merges the topics by id. A peer only scans them, one after another, which is less work. */
  readAll(topics: string[]): Promise<Tally>;
  /** A peer reads each topic in pages and merges them with `millrace/merge`. */
  readMerged(topics: string[]): Promise<Tally>;
  /** The ids of the newest events of all the topics, newest first. */
  newest(topics: string[], count: number): Promise<number[]>;
  close(): Promise<void>;
}

export type Opener = (path: string, durable: boolean) => Promise<Contender>;

interface Range {
  gte: Buffer;
  lt: Buffer;
  reverse: boolean;
  limit: number;
}

type Entry = { key: Buffer; value: Buffer };
type RangeReader = (range: Range) => Entry[] | Promise<Entry[]>;

const PAGE = 1000;

function keyOf(topicNumber: number, id: number): Buffer {
  const key = Buffer.allocUnsafe(8);
  key.writeUInt32BE(topicNumber, 0);
  key.writeUInt32BE(id, 4);
  return key;
}

function idOf(key: Buffer): number {
  return key.readUInt32BE(4);
}

function add(tally: Tally, id: number, data: Buffer): void {
  tally.count++;
  tally.sum += id + data.length + data[id & 7];
}

async function tallyInOrder(batches: AsyncIterable<{ id: number; data: Buffer }[]>): Promise<Tally> {
  const tally = { count: 0, sum: 0 };
  for await (const events of batches) {
    for (const { id, data } of events) {
      add(tally, id, data);
      if (id !== tally.count) throw new Error(`id ${id} came out of order`);
    }
  }
  return tally;
}

function readsBy(entriesIn: RangeReader): Pick<Contender, "readMerged" | "newest"> {
  async function* pages(topic: number, limit: number): AsyncGenerator<{ id: number; data: Buffer }[]> {
    for (let from = 0; ; ) {
      const page = await entriesIn({ gte: keyOf(topic, from), lt: keyOf(topic + 1, 0), reverse: false, limit });
      yield page.map(({ key, value }) => ({ id: idOf(key), data: value }));
      if (page.length < limit) return;
      from = idOf(page[limit - 1].key) + 1;
    }
  }
  return {
    readMerged(topics) {
      const limit = Math.min(PAGE, Math.max(32, Math.floor(2 ** 16 / topics.length)));
      const sources = topics.map((_, topic) => pages(topic, limit));
      return tallyInOrder(mergeBatchesAsync(sources, { key: ({ id }: { id: number }) => id, assumeSorted: true }));
    },
    newest: newestBy(entriesIn),
  };
}

/** Looks at each topic's last key, and reads on only in the topics that can matter. */
function newestBy(entriesIn: RangeReader): Contender["newest"] {
  const lastIds = async (topic: number, limit: number): Promise<number[]> =>
    (await entriesIn({ gte: keyOf(topic, 0), lt: keyOf(topic + 1, 0), reverse: true, limit })).map(({ key }) =>
      idOf(key),
    );
  return async (topics, count) => {
    const heads = await Promise.all(topics.map(async (_, topic) => ({ topic, id: (await lastIds(topic, 1))[0] ?? 0 })));
    const recent = heads.sort((a, b) => b.id - a.id).slice(0, count);
    const ids = await Promise.all(recent.map(({ topic }) => lastIds(topic, count)));
    return ids
      .flat()
      .sort((a, b) => b - a)
      .slice(0, count);
  };
}

export const millrace: Opener = async (path, durable) => {
  const store = await openStore(path, { sync: durable });
  return {
    append: (events) => store.append(events),
    readAll: (topics) => tallyInOrder(store.readBatches(topics)),
    readMerged: (topics) => tallyInOrder(store.readBatches(topics)),
    async newest(topics, limit) {
      const ids: number[] = [];
      for await (const { id } of store.read(topics, { reverse: true, limit })) ids.push(id);
      return ids;
    },
    close: () => store.close(),
  };
};

const lmdb: Opener = async (path, durable) => {
  const db = openLmdb<Buffer, Buffer>({
    path,
    encoding: "binary",
    keyEncoding: "binary",
    noSync: !durable,
    // With it, a write would resolve before it is on disk.
    overlappingSync: false,
    useWritemap: !durable,
    noMemInit: true,
    mapSize: 2 ** 32,
  });
  let id = 0;
  return {
    async append(events) {
      const putAll = (put: "put" | "putSync"): unknown =>
        events.map(({ topicNumber, data }) => db[put](keyOf(topicNumber, ++id), data)).at(-1);
      // A transaction on this thread saves the hand-over when there is no sync to share.
      return durable ? putAll("put") : db.transactionSync(() => void putAll("putSync"));
    },
    async readAll() {
      const tally = { count: 0, sum: 0 };
      for (const { key, value } of db.getRange()) add(tally, idOf(key), value);
      return tally;
    },
    ...readsBy(({ gte, lt, reverse, limit }) => [
      ...db.getRange({ start: reverse ? lt : gte, end: reverse ? gte : lt, reverse, limit }),
    ]),
    close: () => db.close(),
  };
};

const classicLevel: Opener = async (path, sync) => {
  const db = new ClassicLevel<Buffer, Buffer>(path, {
    keyEncoding: "buffer",
    valueEncoding: "buffer",
    compression: false,
    writeBufferSize: 64 * 2 ** 20,
    blockSize: 32 * 2 ** 10,
  });
  await db.open();
  let id = 0;
  return {
    append(events) {
      const batch = db.batch();
      for (const { topicNumber, data } of events) batch.put(keyOf(topicNumber, ++id), data);
      return batch.write({ sync });
    },
    async readAll() {
      const tally = { count: 0, sum: 0 };
      const iterator = db.iterator({ highWaterMarkBytes: 2 ** 20, fillCache: false });
      for (let page = await iterator.nextv(PAGE); page.length > 0; page = await iterator.nextv(PAGE)) {
        for (const [key, value] of page) add(tally, idOf(key), value);
      }
      await iterator.close();
      return tally;
    },
    ...readsBy(async (range) =>
      (await db.iterator({ ...range, highWaterMarkBytes: 2 ** 20 }).all()).map(([key, value]) => ({ key, value })),
    ),
    close: () => db.close(),
  };
};

const bareBinding: Opener = async (path) => {
  const RocksDB = createRequire(import.meta.url)("rocksdb-native");
  const db = new RocksDB(path, { tableBlockSize: 32 * 2 ** 10 });
  await db.ready();
  let id = 0;
  return {
    append(events) {
      const batch = db.write({ capacity: events.length, autoDestroy: true });
      for (const { topicNumber, data } of events) batch.tryPut(keyOf(topicNumber, ++id), data);
      return batch.flush();
    },
    readAll: () =>
      new Promise((resolve, reject) => {
        const tally = { count: 0, sum: 0 };
        db.iterator({}, { capacity: PAGE })
          .on("data", ({ key, value }: { key: Buffer; value: Buffer }) => add(tally, idOf(key), value))
          .on("error", reject)
          .on("close", () => resolve(tally));
      }),
    ...readsBy(async (range) => {
      const entries: Entry[] = [];
      for await (const entry of db.iterator(range, { capacity: range.limit + 1 })) entries.push(entry);
      return entries;
    }),
    close: () => db.close(),
  };
};

/** The bare binding cannot sync. */
export const DURABLE_PEERS = { lmdb, "classic-level": classicLevel };
export const PEERS = { ...DURABLE_PEERS, "rocksdb-native": bareBinding };
