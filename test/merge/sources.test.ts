import { execFileSync } from "node:child_process";
import { getEventListeners } from "node:events";
import { PassThrough, Readable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { merge, mergeAsync, mergeBatches, mergeBatchesAsync } from "millrace/merge";
import { describe, expect, test } from "vitest";
import { drain, later, randomNumbers, range } from "./support.js";

const never = () => new Promise(() => {});
const same = (source) => source;

/** A source that follows a script, throwing the errors in it, and then counts on for ever if `endless`. */
function scripted(script, { async = false, endless = false } = {}) {
  const step = () => {
    const item = script[source.reads++] ?? (endless ? source.reads : undefined);
    if (item instanceof Error) throw item;
    return item instanceof Promise ? item : { value: item, done: item === undefined };
  };
  const source = {
    reads: 0,
    closes: 0,
    next: async ? async () => step() : step,
    return() {
      source.closes++;
      return { done: true };
    },
    [async ? Symbol.asyncIterator : Symbol.iterator]: () => source,
  };
  return source;
}

describe.each([
  ["merge", merge, mergeBatches, false],
  ["mergeAsync", mergeAsync, mergeBatchesAsync, true],
])("%s", (_, mergeValues, mergePages, async) => {
  const wrap = async ? later : same;
  const boom = new Error("boom");

  test("an early exit runs each generator's finally once", async () => {
    const closes = range(8, () => 0);
    function* endless(id) {
      try {
        for (let n = id; ; n++) yield n;
      } finally {
        closes[id]++;
      }
    }
    for await (const _ of mergeValues(range(8, endless).map(wrap))) break;
    expect(closes).toEqual(range(8, () => 1));
  });

  test("closing closes each source once, even before the first value, and ends the merge", async () => {
    const sources = range(3, () => scripted([1], { async }));
    const merged = mergeValues(sources);
    await merged[async ? Symbol.asyncDispose : Symbol.dispose]();
    await merged.close();
    expect(await merged.next()).toEqual({ value: undefined, done: true });
    expect(sources.map(({ reads, closes }) => [reads, closes])).toEqual(range(3, () => [0, 1]));
  });

  test("a failure to close is reported, and the other sources are still closed", async () => {
    const sources = range(2, () => scripted([], { async, endless: true }));
    sources[0].return = () => {
      throw boom;
    };
    await expect(async () => mergeValues(sources).close()).rejects.toMatchObject({ cause: boom });
    expect(sources[1].closes).toBe(1);
  });

  test("a source's error comes in its place, even to a slow consumer, and closes the rest", async () => {
    const other = scripted([2, 3], { async, endless: true });
    const merged = mergeValues([scripted([1, boom], { async }), other]);
    expect((await merged.next()).value).toBe(1);
    await nextTurn();
    const { items, error } = await drain(merged);
    expect(items).toEqual([]);
    expect(error).toMatchObject({ code: "SOURCE_FAILED", cause: boom, position: { source: 0, index: 1 } });
    expect(other.closes).toBe(1);
  });

  test.each([
    ["carries on", () => {}, { items: [1, 2, "source 1, index 1: boom", 3, 4, 5] }],
    ["stops", () => "stop", { items: [1, 2, "source 1, index 1: boom"] }],
    ["throws", () => JSON.parse("{"), { items: [1, 2, "source 1, index 1: boom"], error: expect.any(SyntaxError) }],
  ])("onError %s", async (_, decide, expected) => {
    const outcome = { items: [] };
    const onError = (error) => outcome.items.push(error.message) && decide();
    try {
      for await (const n of mergeValues([[1, 3, 5], scripted([2, boom, 4], { async })], { onError }))
        outcome.items.push(n);
    } catch (error) {
      outcome.error = error;
    }
    expect(outcome).toEqual(expected);
  });

  test("a source that only ever fails ends the merge despite onError", async () => {
    const broken = scripted(
      range(5000, () => boom),
      { async },
    );
    expect((await drain(mergeValues([broken], { onError() {} }))).error.cause).toBe(boom);
    expect(broken.reads).toBe(1000);
  });

  test.each(["compare", "key", "combine"])("an error from %s is passed on, and closes the sources", async (name) => {
    const sources = range(2, () => scripted([], { async, endless: true }));
    const fail = () => {
      throw boom;
    };
    expect((await drain(mergeValues(sources, { [name]: fail, onError() {} }))).error).toBe(boom);
    expect(sources.map(({ closes }) => closes)).toEqual([1, 1]);
  });

  test("a fold that a failed source might have added to is withheld", async () => {
    const merged = mergeValues([scripted([1, 2, boom], { async }), [1, 2]], { combine: (a, b) => a + b });
    expect(await drain(merged)).toMatchObject({ items: [2], error: { cause: boom } });
  });

  test.each([0, 1, 7, undefined])("no source is read past a prefetch of %s", async (prefetch) => {
    const sources = range(3, () => scripted([], { async, endless: true }));
    const merged = mergeValues(sources, { prefetch, withSource: true });
    const taken = [0, 0, 0];
    for (let i = 0; i < 3000; i++) {
      taken[(await merged.next()).value.source]++;
      if (i % 7 === 0) await nextTurn();
      for (const [id, { reads }] of sources.entries())
        expect(reads - taken[id]).toBeLessThanOrEqual((prefetch ?? 1365) + 1);
    }
  });

  test.each([Array, Float64Array, Buffer])("a source may overwrite its batch (%o)", async (Class) => {
    function* recycling(first, step) {
      const batch = Class.from(range(40));
      for (let page = 0; page < 3; page++) {
        for (let i = 0; i < 40; i++) batch[i] = first + step * (40 * page + i);
        yield batch;
      }
    }
    const two = await drain(mergePages([recycling(0, 2), recycling(1, 2)].map(wrap)));
    expect(two.items.flatMap((batch) => [...batch])).toEqual(range(240));
    const one = await drain(mergePages([wrap(recycling(0, 1))], { assumeSorted: true }));
    expect(one.items.flatMap((batch) => [...batch])).toEqual(range(120));
  });

  test("a signal that has already fired reads nothing", async () => {
    const source = scripted([1], { async });
    const { error } = await drain(mergeValues([source], { signal: AbortSignal.abort("why") }));
    expect(error).toMatchObject({ code: "ABORTED", cause: "why" });
    expect(source).toMatchObject({ reads: 0, closes: 1 });
  });
});

describe("asynchronous sources", () => {
  test("are all asked before any has answered", async () => {
    const sources = range(5, () => scripted([never()], { async: true }));
    const merged = mergeAsync(sources);
    const first = merged.next();
    expect(sources.map(({ reads }) => reads)).toEqual([1, 1, 1, 1, 1]);
    await merged.close();
    expect((await first).done).toBe(true);
  });

  test("do not hold back what is ready", async () => {
    const merged = mergeBatchesAsync([scripted([[1, 3], never()], { async: true }), [[], [2, 4]]]);
    expect((await merged.next()).value).toEqual([1, 2, 3]);
  });

  test("give every value at hand when they fall silent", async () => {
    const falling = (first) => scripted([...range(700, (i) => first + 2 * i), never()], { async: true });
    const merged = mergeAsync([falling(0), falling(1)]);
    for (let n = 0; n < 1399; n++) expect((await merged.next()).value).toBe(n);
  });

  test.each([2, 3, 40])("%i of numbers that pause at random stay in order and within the prefetch", async (k) => {
    const random = randomNumbers(k);
    const arrays = range(k, (id) => range(1500, () => Math.floor(random() * 1e6) * k + id).sort((a, b) => a - b));
    const ahead = range(k, () => 0);
    let mostAhead = 0;
    async function* pausing(values, id) {
      for (const value of values) {
        if (random() < 0.003) await nextTurn();
        mostAhead = Math.max(mostAhead, ++ahead[id]);
        yield value;
      }
    }
    const items = [];
    for await (const value of mergeAsync(arrays.map(pausing), { prefetch: 100, compare: (a, b) => a - b })) {
      ahead[value % k]--;
      items.push(value);
    }
    expect(items).toEqual(arrays.flat().sort((a, b) => a - b));
    expect(mostAhead).toBeLessThanOrEqual(101);
  });

  test("a number out of order deep in one is named with its place", async () => {
    const { items, error } = await drain(mergeAsync([later(range(2000)), later([...range(1500), 7])]));
    expect([items.length, error.position]).toEqual([3000, { source: 1, index: 1500 }]);
  });

  test("answer overlapping calls of next in order", async () => {
    const merged = mergeAsync([later(range(100, (i) => 2 * i)), later(range(100, (i) => 2 * i + 1))]);
    const results = await Promise.all(range(201, () => merged.next()));
    expect(results.map(({ value }) => value)).toEqual([...range(200), undefined]);
  });

  test.each([
    ["a read", {}, [1, never()]],
    ["onError", { onError: never }, [1, new Error("boom")]],
  ])("an abort does not wait for %s, or for closing", async (_, options, script) => {
    const controller = new AbortController();
    const source = Object.assign(scripted(script, { async: true }), { return: never });
    const outcome = drain(mergeAsync([source], { ...options, signal: controller.signal }));
    await nextTurn();
    controller.abort();
    expect(await outcome).toMatchObject({ items: [1], error: { code: "ABORTED" } });
    expect(getEventListeners(controller.signal, "abort")).toEqual([]);
  });

  test("an abort closes the sources of an idle consumer, and is its next result", async () => {
    const controller = new AbortController();
    const source = scripted([], { async: true, endless: true });
    const merged = mergeAsync([source], { signal: controller.signal });
    await merged.next();
    controller.abort();
    expect(source.closes).toBe(1);
    await expect(merged.next()).rejects.toMatchObject({ code: "ABORTED" });
  });

  test("may be streams, which are closed even while silent", async () => {
    let cancels = 0;
    const web = new ReadableStream({ start: (controller) => controller.enqueue(2), cancel: () => void cancels++ });
    const node = new PassThrough({ objectMode: true });
    node.write(3);
    for await (const n of mergeAsync([Readable.from([1]), web, node])) if (n === 2) break;
    expect([cancels, web.locked, node.destroyed]).toEqual([1, false, true]);
  });

  test("a stream that fails or is locked is reported once", async () => {
    const web = new ReadableStream({ pull: (controller) => controller.error(new Error("web")) });
    const node = new Readable({ read: () => node.destroy(new Error("node")) });
    const locked = new ReadableStream();
    locked.getReader();
    const failed = [];
    const onError = (error) => failed.push(error.position.source);
    expect(await drain(mergeAsync([web, node, locked, [1]], { onError }))).toEqual({ items: [1] });
    expect(failed).toEqual([0, 1, 2]);
  });

  test("200,000 values of 1 KiB under a signal that never fires leave the heap flat and no listener", () => {
    const program = `
      import { getEventListeners } from "node:events";
      import { mergeAsync } from "millrace/merge";
      async function* rows() { for (let at = 0; at < 50_000; at++) yield { at, data: new Array(128).fill(at) }; }
      const { signal } = new AbortController();
      const heaps = [];
      let count = 0;
      for await (const _ of mergeAsync([rows(), rows(), rows(), rows()], { key: (row) => row.at, signal })) {
        if (++count % 20_000 === 0) { gc(); heaps.push(process.memoryUsage().heapUsed); }
      }
      console.log(JSON.stringify([count, Math.max(...heaps) - heaps[0], getEventListeners(signal, "abort").length]));`;
    const output = execFileSync(process.execPath, ["--expose-gc", "--input-type=module", "-e", program]);
    const [count, growth, listeners] = JSON.parse(output);
    expect([count, listeners]).toEqual([200_000, 0]);
    expect(growth).toBeLessThan(2 ** 20);
  });
});
