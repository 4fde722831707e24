import { ALL_TOPICS } from "millrace/store";
import { expect, test } from "vitest";
import { collect } from "../rocksdb/support.js";
import { idsOf, nodeCommand, open, seededRandom, start, storePath } from "./support.js";

test("followers that start at any point get every event once, in order", async () => {
  const random = seededRandom(1);
  const store = await open();
  const followers = [];
  const total = 3000;
  let appended = 0;
  const write = async () => {
    while (appended < total) {
      const count = Math.min(1 + random(20), total - appended);
      appended += count;
      if (random(30) === 0)
        followers.push(idsOf(store.read(random(2) ? ALL_TOPICS : ["a", "b", "c"], { follow: true, limit: total })));
      await store.append(
        Array.from({ length: count }, () => ({ topic: "abc"[random(3)], data: Buffer.alloc(random(900)) })),
      );
    }
  };
  await Promise.all([write(), write(), write()]);
  expect(followers.length).toBeGreaterThan(3);
  for (const ids of await Promise.all(followers)) expect(ids).toEqual(Array.from({ length: total }, (_, n) => n + 1));
});

test("a follower gets an event whose given id is below those that it has seen", async () => {
  const store = await open();
  await store.append([{ topic: "a", data: "", id: 100 }]);
  const events = store.read(["a", "b"], { follow: true, limit: 2 });
  expect((await events.next()).value.id).toBe(100);
  await store.append([{ topic: "b", data: "", id: 5 }]);
  expect(await idsOf(events)).toEqual([5]);
});

test.each([false, true])(
  "a waiting follower ends on close, abort or the store's closing (readOnly: %s)",
  async (readOnly) => {
    const path = storePath();
    const writer = await open(path);
    const store = readOnly ? await open(path, { readOnly }) : writer;
    const controller = new AbortController();
    const followers = [undefined, controller.signal, undefined].map((signal) =>
      store.read("t", { follow: true, signal }),
    );
    const outcomes = Promise.all(followers.map((events) => collect(events).catch(({ code }) => code)));
    await store.topics();
    await followers[0].close();
    controller.abort();
    await store.close();
    expect(await outcomes).toEqual([[], "ABORTED", "CLOSED"]);
  },
);

test("another process follows a writer that keeps replacing its files", async () => {
  const path = storePath();
  await (await open(path)).close();
  const reader = await open(path, { readOnly: true });
  const writer = start(
    nodeCommand(
      `for (let round = 0; round < 30; round++) {
        const store = await openStore(process.argv[1], { sync: false });
        for (let n = 0; n < 20; n++) await store.append([{ topic: "a", data: "x".repeat(n * 300) }, { topic: "b", data: "y" }]);
        if (round % 3 === 0) await store.compact();
        await store.close();
      }`,
      path,
    ),
  );
  const followed = idsOf(reader.read(ALL_TOPICS, { follow: true, limit: 1200 }));
  const upTo = (count) => Array.from({ length: count }, (_, n) => n + 1);
  while (writer.child.exitCode === null) {
    const ids = await idsOf(reader.read(["a", "b"]));
    expect(ids).toEqual(upTo(2 * Math.ceil(ids.length / 2)));
    await new Promise((resolve) => setTimeout(resolve, 1));
  }
  expect(writer.stderr).toBe("");
  expect(await followed).toEqual(upTo(1200));
});
