import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { ALL_TOPICS, openStore } from "millrace/store";
import { expect, test } from "vitest";
import { collect } from "../rocksdb/support.js";
import { nodeCommand, seededRandom, start, storePath } from "./support.js";

// Each append spans three topics, and each event's data follows from its id. Now and then the writer packs its
// journal, rewrites its tables or opens the store again, so that kills land in those too.
const dataOf = (id) => `${id} `.repeat(id % 7 === 0 ? 1000 : id % 5);
const WRITER = `
  const dataOf = ${dataOf};
  writeSync(1, "0\\n");
  for (;;) {
    const store = await openStore(process.argv[1]);
    let next = 1 + Math.max(0, ...(await store.topics()).map(({ lastId }) => lastId));
    const write = async () => {
      for (let n = 0; n < 12; n++) {
        const ids = await store.append(["a", "b", "c"].map((topic) => ({ topic, data: dataOf(next++) })));
        writeSync(1, ids[2] + "\\n");
      }
    };
    await Promise.all([write(), write(), write().then(() => next % 5 === 0 && store.compact()), write()]);
    await store.close();
  }`;

test.each([1, 2, 3, 4])("a writer killed at 25 random moments keeps every resolved append, seed %i", async (seed) => {
  const random = seededRandom(seed);
  const path = storePath();
  await (await openStore(path)).close();
  let checked = 0;
  for (let kill = 1; kill <= 25; kill++) {
    const writer = start(nodeCommand(WRITER, path));
    // Most kills come after the first append, and the rest while the store is being opened.
    const lines = random(5) === 0 ? 1 : 2;
    while (writer.stdout.split("\n").length <= lines) await once(writer.child.stdout, "data");
    await sleep(random(50));
    writer.child.kill("SIGKILL");
    await writer.ended;
    expect(writer.stderr).toBe("");

    const from = kill === 25 ? 0 : checked;
    const store = await openStore(path, { readOnly: true });
    const events = await collect(store.read(ALL_TOPICS, { gt: from }));
    await store.close();
    const wrong = events.find(
      ({ topic, id, data }, n) => id !== from + n + 1 || topic !== "cab"[id % 3] || String(data) !== dataOf(id),
    );
    expect(wrong).toBeUndefined();
    expect(events.length % 3).toBe(0);
    expect(from + events.length).toBeGreaterThanOrEqual(Math.max(checked, ...writer.stdout.split("\n").map(Number)));
    checked = from + events.length;
  }
  expect(checked).toBeGreaterThan(25);
});
