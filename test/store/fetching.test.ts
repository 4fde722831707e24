// How reads get their blocks: through cursors that stay open for a few topics, and by turns for many.
import { setTimeout as sleep } from "node:timers/promises";
import { ALL_TOPICS } from "millrace/store";
import { expect, test } from "vitest";
import { collect, NOTHING_HELD, open as openDatabase, watchAddon } from "../rocksdb/support.js";
import { idsOf, open, seededRandom, storePath } from "./support.js";

/** Events with ids from 1 up, in topics picked at random. Each one's time is its id. */
function scatteredEvents(topicCount, eventCount, size) {
  const random = seededRandom(topicCount);
  return Array.from({ length: eventCount }, (_, n) => ({
    topic: `t${random(topicCount)}`,
    id: n + 1,
    time: n + 1,
    data: `${n} `.padEnd(size, "."),
  }));
}

async function packedStore(events) {
  const store = await open();
  await store.append(events);
  await store.compact();
  return store;
}

const show = (events) => events.map(({ topic, id, time, data }) => `${topic} ${id} ${time} ${data}`).join("\n");

test.each([3, 40])("%i topics of several blocks read the same with any read-ahead", async (topicCount) => {
  const events = scatteredEvents(topicCount, topicCount * 30, 4000);
  const store = await packedStore(events);
  const { counts } = watchAddon();
  const [since, lte] = [events.length / 5, events.length - 7];
  for (const readAheadBytes of [1, topicCount * 40_000, undefined]) {
    for (const reverse of [false, true]) {
      const expected = events.slice(since - 1, lte);
      const read = await collect(store.read(ALL_TOPICS, { since, lte, reverse, readAheadBytes }));
      expect(show(read)).toBe(show(reverse ? expected.reverse() : expected));
    }
  }
  await expect.poll(() => counts).toEqual(NOTHING_HELD);
});

test.each([
  ["evenly", (n) => n],
  ["in bursts far apart", (n) => Math.floor(n / 700) * 2 ** 49 + (n % 700)],
  ["ever more densely", (n) => Number.MAX_SAFE_INTEGER - (6000 - n) ** 4],
  ["with many ties", (_, place) => place * 3],
])("more topics than the read-ahead has blocks for, with ids spread %s", async (_, idOf) => {
  const random = seededRandom(1);
  const counts = new Map();
  const events = Array.from({ length: 6000 }, (_, n) => {
    // One busy topic among quiet ones, and now and then an event that is larger than a window.
    const topic = random(3) === 0 ? "t150" : `t${100 + random(200)}`;
    counts.set(topic, (counts.get(topic) ?? -1) + 1);
    const size = n % 1500 === 7 ? 100_000 : random(4) * random(150);
    return { topic, id: idOf(n, counts.get(topic)), time: n, data: "".padEnd(size, `${n} `) };
  });
  const store = await packedStore(events.slice(0, 5500));
  await store.append(events.slice(5500));
  const ordered = events.toSorted((a, b) => a.id - b.id || (a.topic < b.topic ? -1 : 1));
  for (const readAheadBytes of [30_000, 2 ** 20]) {
    for (const reverse of [false, true]) {
      const expected = reverse ? ordered.toReversed() : ordered;
      const read = async (options) =>
        show(await collect(store.read(ALL_TOPICS, { reverse, readAheadBytes, ...options })));
      expect(await read()).toBe(show(expected));
      expect(await read({ after: expected[99], limit: 250 })).toBe(show(expected.slice(100, 350)));
      expect(await read({ since: 1000, until: 5800 })).toBe(
        show(expected.filter(({ time }) => time >= 1000 && time < 5800)),
      );
    }
  }
});

test("with next to no read-ahead, a window still holds events in proportion to the topics", async () => {
  const store = await packedStore(scatteredEvents(1000, 6000, 100));
  const batches = await collect(store.readBatches(ALL_TOPICS, { readAheadBytes: 1 }));
  expect(batches.flat()).toHaveLength(6000);
  expect(batches.length).toBeLessThan(40);
});

test("a last block is found after it has been joined to, cut, and trimmed away", async () => {
  const store = await open();
  const append = async (...ids) => {
    await store.append(ids.map((id) => ({ topic: "t", id, data: Buffer.alloc(id < 30 ? 20_000 : 1) })));
    await store.compact();
  };
  const expectIds = async (ids) => {
    for (let id = 0; id < 80; id += 5) {
      expect(await idsOf(store.read("t", { gte: id }))).toEqual(ids.filter((kept) => kept >= id));
      expect(await idsOf(store.read("t", { lte: id, reverse: true }))).toEqual(
        ids.filter((kept) => kept <= id).reverse(),
      );
    }
  };
  await append(10, 20);
  await append(30, 40);
  await append(50);
  await expectIds([10, 20, 30, 40, 50]);
  await store.trim("t", { lt: 35 });
  await expectIds([40, 50]);
  await append(60);
  await expectIds([40, 50, 60]);
  await store.trim("t", { lte: 60 });
  await append(70);
  await expectIds([70]);
});

test("an append that fills several journal entries is seen whole, as is the next", async () => {
  const path = storePath();
  const store = await open(path);
  const events = scatteredEvents(200, 1000, 1000);
  const followed = collect((await open(path, { readOnly: true })).read(ALL_TOPICS, { follow: true, limit: 1000 }));
  await store.append(events.slice(0, 500));
  await store.append(events.slice(500));
  expect(show(await followed)).toBe(show(events));
  expect(await collect((await openDatabase(path, { readOnly: true })).scan({ prefix: "j" }))).toHaveLength(8);
});

test.each([3, 300])("a read of %i topics that is left early lets go of everything", async (topicCount) => {
  const store = await packedStore(scatteredEvents(topicCount, 3000, 300));
  const { counts } = watchAddon();
  const events = store.read(ALL_TOPICS, { readAheadBytes: 200_000 });
  await events.next();
  await events.close();
  await expect.poll(() => counts).toEqual(NOTHING_HELD);
});

test("a read that fails while other topics wait for slow fetches does not use its snapshot once that is freed", async () => {
  const path = storePath();
  const writer = await open(path);
  await writer.append(scatteredEvents(1000, 6000, 100));
  await writer.close();
  const db = await openDatabase(path);
  await db.deleteRange("b\0\x02t0", "b\0\x02t1");
  await db.close();
  const store = await open(path);
  const watch = watchAddon();
  // Together these outlast a merge's wait for its busy sources.
  watch.onRead = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 30);
  await expect(collect(store.read(ALL_TOPICS))).rejects.toMatchObject({ code: "DAMAGED" });
  await sleep(100);
  await expect.poll(() => watch.counts).toEqual(NOTHING_HELD);
});

test("a read that is aborted before its first event does not go on to fetch every topic", async () => {
  const store = await packedStore(scatteredEvents(1000, 6000, 100));
  const watch = watchAddon();
  const controller = new AbortController();
  let reads = 0;
  watch.onRead = () => {
    if (reads++ === 0) queueMicrotask(() => controller.abort());
  };
  await expect(store.read(ALL_TOPICS, { signal: controller.signal }).next()).rejects.toMatchObject({ code: "ABORTED" });
  await expect.poll(() => watch.counts).toEqual(NOTHING_HELD);
  expect(reads).toBeLessThan(5);
});

test.each([3, 300])("closing the store fails a read of %i topics in the middle of a fetch", async (topicCount) => {
  const store = await packedStore(scatteredEvents(topicCount, 3000, 300));
  const watch = watchAddon();
  const closed = new Promise((resolve) => {
    watch.onRead = () => queueMicrotask(() => resolve(store.close()));
  });
  await expect(collect(store.read(ALL_TOPICS))).rejects.toMatchObject({ code: "CLOSED" });
  await closed;
  expect(watch.counts).toMatchObject({ iterators: 0, usesAfterFree: 0 });
});
