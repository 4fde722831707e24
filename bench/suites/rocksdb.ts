// millrace/rocksdb against classic-level and lmdb, each with an entry a pair.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ClassicLevel } from "classic-level";
import { open as openLmdb } from "lmdb";
import { mergeBatchesAsync } from "millrace/merge";
import { mergeScanBatches, openDatabase } from "millrace/rocksdb";
import { race, scaled } from "../harness.js";

const PAIRS = scaled(3e5);
const PAGE = 1000;
const PREFIXES = 16;
const LOOKUPS = scaled(2e4);

const keyOf = (id: number): Buffer => Buffer.from(`${(id % PREFIXES).toString(16)}${1e9 + id}`);
const pairs = Array.from({ length: PAIRS }, (_, id) => ({ key: keyOf(id), value: Buffer.alloc(100, id) }));
const pages = Array.from({ length: Math.ceil(PAIRS / PAGE) }, (_, page) => pairs.slice(page * PAGE, (page + 1) * PAGE));
const wanted = Array.from({ length: LOOKUPS }, (_, index) => keyOf((index * 7919) % PAIRS));
const ranges = Array.from({ length: PREFIXES }, (_, id) => ({ gte: keyOf(id), lt: Buffer.of(keyOf(id)[0] + 1) }));

const root = mkdtempSync(join(tmpdir(), "millrace-bench-"));
const ours = await openDatabase(join(root, "millrace"), { sync: false });
const levelOptions = { keyEncoding: "buffer", valueEncoding: "buffer", compression: false, writeBufferSize: 2 ** 26 };
const level = new ClassicLevel<Buffer, Buffer>(join(root, "level"), levelOptions);
await level.open();
const lmdb = openLmdb<Buffer, Buffer>(join(root, "lmdb"), { encoding: "binary", keyEncoding: "binary", noSync: true });

/** Weighs each value by its place, so the sum depends on the order. */
async function checksum<Item>(
  batches: AsyncIterable<Iterable<Item>> | Iterable<Item>[],
  bytesOf: (item: Item) => Buffer | undefined,
): Promise<number> {
  let [sum, place] = [0, 0];
  for await (const batch of batches) for (const item of batch) sum += (bytesOf(item) as Buffer)[0] * ++place;
  return sum;
}

async function* levelPages(range = {}): AsyncGenerator<[Buffer, Buffer][]> {
  const entries = level.iterator({ ...range, highWaterMarkBytes: 2 ** 20 });
  for (let page = await entries.nextv(PAGE); page.length > 0; page = await entries.nextv(PAGE)) yield page;
  await entries.close();
}

async function putAll(put: (page: typeof pairs) => Promise<unknown>): Promise<void> {
  for (const page of pages) await put(page);
}

async function getEach(get: (key: Buffer) => Buffer | undefined | Promise<Buffer | undefined>): Promise<number> {
  let sum = 0;
  for (const key of wanted) sum += ((await get(key)) as Buffer)[0];
  return sum;
}

const fillOurs = (): Promise<void> => putAll((page) => ours.putMany(page));
const fillPeers = {
  "classic-level": () =>
    putAll((page) => page.reduce((batch, { key, value }) => batch.put(key, value), level.batch()).write()),
  lmdb: () => putAll((page) => lmdb.batch(() => page.map(({ key, value }) => lmdb.put(key, value)))),
};
const valueOfEntry = ({ value }: { value: Buffer }): Buffer => value;
const valueOfPair = ([, value]: [Buffer, Buffer]): Buffer => value;
const itself = (value: Buffer | undefined): Buffer | undefined => value;

try {
  await Promise.all([fillOurs(), ...Object.values(fillPeers).map((fill) => fill())]);
  await Promise.all([ours.compact(), level.compactRange(Buffer.of(0), Buffer.of(255))]);
  await race({
    name: "rocksdb scanBatches",
    items: PAIRS,
    millrace: () => checksum(ours.scanBatches(), valueOfEntry),
    peers: {
      "classic-level": () => checksum(levelPages(), valueOfPair),
      lmdb: () => checksum([lmdb.getRange()], valueOfEntry),
    },
  });
  const afterPrefix = ([key]: [Buffer, Buffer]): string => key.toString("latin1", 1);
  await race({
    name: "rocksdb mergeScanBatches, 16 scans",
    items: PAIRS,
    millrace: () => checksum(mergeScanBatches(ours, ranges, { orderBy: { afterPrefix: 1 } }), valueOfEntry),
    peers: {
      "classic-level": () => checksum(mergeBatchesAsync(ranges.map(levelPages), { key: afterPrefix }), valueOfPair),
    },
  });
  await race({
    name: "rocksdb getMany",
    items: LOOKUPS,
    millrace: async () => checksum([await ours.getMany(wanted)], itself),
    peers: {
      "classic-level": async () => checksum([await level.getMany(wanted)], itself),
      lmdb: () => checksum([wanted.map((key) => lmdb.getBinary(key))], itself),
    },
  });
  await race({
    name: "rocksdb get",
    items: LOOKUPS,
    millrace: () => getEach((key) => ours.get(key)),
    peers: {
      "classic-level": () => getEach((key) => level.get(key)),
      lmdb: () => getEach((key) => lmdb.getBinary(key)),
    },
  });
  // The races above have compared what these write.
  await race({ name: "rocksdb putMany", items: PAIRS, millrace: fillOurs, peers: fillPeers });
} finally {
  await Promise.all([ours.close(), level.close(), lmdb.close()]);
  rmSync(root, { recursive: true, force: true });
}
