import { ALL_TOPICS } from "millrace/store";
import { expect, test } from "vitest";
import { collect } from "../rocksdb/support.js";
import { open, seededRandom, storePath } from "./support.js";

// In the order of their UTF-8 bytes, which settles ties. Some are prefixes of others.
const TOPICS = ["a", "a\0", "ab", "b", "\uFB01", "\u{1F4E6}"];
const SIZES = [0, 1, 10, 100, 100, 100, 127, 128, 3000];
const START = 4e12;

/** A store as one sorted array. */
class Model {
  events = [];
  ends = new Map();
  lastId = 0;

  append({ topic, data, time, id = this.lastId + 1 }) {
    this.lastId = Math.max(this.lastId, id);
    this.ends.set(topic, { id, time });
    this.events.push({ topic, id, time, data: Buffer.from(data) });
    return id;
  }

  read(topics, options) {
    const {
      gt = -1,
      gte = 0,
      lt = Infinity,
      lte = Infinity,
      since = 0,
      until = Infinity,
      after,
      reverse,
      limit,
    } = options;
    const compare = (a, b) => a.id - b.id || (b.topic ? TOPICS.indexOf(a.topic) - TOPICS.indexOf(b.topic) : 0);
    const direction = reverse ? -1 : 1;
    return this.events
      .filter(({ topic }) => topics.includes(topic))
      .filter(({ id, time }) => id > gt && id >= gte && id < lt && id <= lte && time >= since && time < until)
      .filter((event) => after === undefined || direction * compare(event, after.topic ? after : { id: after }) > 0)
      .sort((a, b) => direction * compare(a, b))
      .slice(0, limit);
  }

  trim(topics, bounds) {
    const removed = new Set(this.read(topics, bounds));
    this.events = this.events.filter((event) => !removed.has(event));
    return removed.size;
  }

  topics() {
    return TOPICS.filter((topic) => this.ends.has(topic)).map((topic) => {
      const events = this.read([topic], {});
      const [first, last] = [events[0], events.at(-1)];
      return {
        topic,
        count: events.length,
        firstId: first?.id,
        lastId: last?.id,
        firstTime: first?.time,
        lastTime: last?.time,
      };
    });
  }
}

const show = (events) =>
  events.map(({ topic, id, time, data }) => `${topic} ${id} ${time} ${data.toString("latin1")}`).join("\n");

test.each([1, 2, 3, 4])("a store does what an array does, seed %i", async (seed) => {
  const random = seededRandom(seed);
  const pick = (items) => items[random(items.length)];
  const path = storePath();
  const model = new Model();
  let store = await open(path);
  const observer = await open(path, { readOnly: true });

  const someTopics = () => TOPICS.filter(() => random(3) > 0).sort(() => random(3) - 1);
  const someEvent = () => pick(model.events) ?? { topic: "a", id: 1, time: START };
  const someId = () => Math.max(0, someEvent().id + random(3) - 1);
  const someTime = () => someEvent().time + random(3) - 1;
  const someOf = (makers, odds) =>
    Object.fromEntries(Object.entries(makers).flatMap(([name, make]) => (random(odds) === 0 ? [[name, make()]] : [])));

  function append() {
    const topics = random(2) ? TOPICS : [pick(TOPICS)];
    const ids = [];
    const events = Array.from({ length: pick([0, 1, 1, 1, 5, 20, 200]) }, () => {
      const topic = pick(topics);
      const end = model.ends.get(topic) ?? { id: -1, time: START };
      const bytes = Buffer.alloc(random(300) === 0 ? 40_000 : pick(SIZES), `${random(1e9)} `);
      const data = random(2) ? bytes : `€${bytes}`;
      const id =
        seed % 2 === 0 && random(4) > 0 ? end.id + pick([1, 1, 1, 2, 200, random(50) ? 1 : 2 ** 40]) : undefined;
      const event = { topic, data, id, time: end.time + pick([0, 0, 1, 500]) };
      ids.push(model.append(event));
      return event;
    });
    return expect(store.append(events)).resolves.toEqual(ids);
  }

  function startRead(from) {
    const topics = random(4) ? someTopics() : ALL_TOPICS;
    const options = {
      ...someOf({ gt: someId, gte: someId, lt: someId, lte: someId, since: someTime, until: someTime }, 6),
      ...someOf({ after: () => (random(2) ? someId() : someEvent()) }, 5),
      ...someOf(
        { reverse: () => true, limit: () => pick([0, 1, 2, 3, 50]), readAheadBytes: () => pick([1, 9000, 3e5]) },
        2,
      ),
    };
    const expected = show(model.read(topics === ALL_TOPICS ? TOPICS : topics, options));
    const reader = random(2) ? from.read(topics, options) : from.readBatches(topics, options);
    return async () => expect(show((await collect(reader)).flat())).toBe(expected);
  }

  async function trim() {
    const topics = someTopics();
    const bounds = {
      ...pick([{ lt: someId() }, { lte: someId() }, { until: someTime() }]),
      ...someOf({ until: someTime }, 4),
    };
    expect(await store.trim(topics, bounds)).toBe(model.trim(topics, bounds));
  }

  for (let step = 0; step < 120; step++) {
    const choice = random(40);
    // This read is finished only after the store has changed under it.
    const finishRead = choice > 0 ? startRead(store) : undefined;
    if (choice === 0) {
      await store.close();
      store = await open(path);
    } else if (choice === 1) await store.compact();
    else if (choice < 5) await trim();
    else if (choice < 9) await startRead(observer)();
    else await Promise.all(Array.from({ length: 1 + random(3) }, append));
    await finishRead?.();
    if (step % 10 === 0) expect(await pick([store, observer]).topics()).toEqual(model.topics());
  }
  expect(show(await collect(observer.read(ALL_TOPICS)))).toBe(show(model.read(TOPICS, {})));
});
