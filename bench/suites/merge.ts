// K-way merges against a generator over mnemonist's heap, and against concat then sort. Numbers take the cascade even
// with a comparator; the races on strings and objects time the loser tree.
import { type MergeOptions, merge, mergeAsync, mergeBatches, mergeBatchesAsync } from "millrace/merge";
import { Heap } from "mnemonist";
import { type Contender, isWanted, race, scaled } from "../harness.js";
import { random } from "../random.js";

type Compare<Value> = (a: Value, b: Value) => number;
/** Reduces a value to a number for the checksum. */
type Weigh<Value> = (value: Value) => number;
interface Head<Value, Rest> {
  value: Value;
  source: number;
  rest: Rest;
}
interface Row {
  at: number;
  id: number;
}

const SOURCE_COUNTS = [2, 3, 16, 256];
const PAGE_SIZE = 1000;
const byNumber: Compare<number> = (a, b) => a - b;
/** V8 forgets a comparator that has been collected, and would specialise for the next. So this one stays alive. */
const byInteger: Compare<number> = (a, b) => (a < b ? -1 : +(a > b));
const byText: Compare<string> = (a, b) => (a < b ? -1 : a > b ? 1 : 0);
const byTime: Compare<Row> = (a, b) => a.at - b.at;

function times<Item>(length: number, make: (index: number) => Item): Item[] {
  return Array.from({ length }, (_, index) => make(index));
}

function sortedDoubles(k: number, total: number): number[][] {
  return times(k, () => Array.from(Float64Array.from({ length: Math.ceil(total / k) }, random).sort()));
}

const texts = (numbers: number[]): string[] => numbers.map((n) => n.toFixed(12));
const rows = (numbers: number[]): Row[] => numbers.map((at, id) => ({ at, id }));
const totalLength = (arrays: ArrayLike<unknown>[]): number => arrays.reduce((sum, { length }) => sum + length, 0);

function headHeap<Value, Rest>(compare: Compare<Value>): Heap<Head<Value, Rest>> {
  return new Heap<Head<Value, Rest>>((a, b) => compare(a.value, b.value) || a.source - b.source);
}

/** The peer at its best: one entry a source, reused, and one `replace` a value. */
function* heapMerge<Value>(sources: Iterable<Value>[], compare: Compare<Value>): Generator<Value> {
  const heap = headHeap<Value, Iterator<Value>>(compare);
  for (const [source, values] of sources.entries()) {
    const rest = values[Symbol.iterator]();
    const first = rest.next();
    if (!first.done) heap.push({ value: first.value, source, rest });
  }
  for (let head = heap.peek(); head; head = heap.peek()) {
    yield head.value;
    const next = head.rest.next();
    head.value = next.value;
    if (next.done) heap.pop();
    else heap.replace(head);
  }
}

async function* heapMergeAsync<Value>(sources: AsyncIterable<Value>[], compare: Compare<Value>): AsyncGenerator<Value> {
  const heap = headHeap<Value, AsyncIterator<Value>>(compare);
  for (const [source, values] of sources.entries()) {
    const rest = values[Symbol.asyncIterator]();
    const first = await rest.next();
    if (!first.done) heap.push({ value: first.value, source, rest });
  }
  for (let head = heap.peek(); head; head = heap.peek()) {
    yield head.value;
    const next = await head.rest.next();
    head.value = next.value;
    if (next.done) heap.pop();
    else heap.replace(head);
  }
}

async function* oneByOne<Item>(items: Item[]): AsyncGenerator<Item> {
  for (let i = 0; i < items.length; i++) yield items[i];
}

async function* flattened<Value>(pages: AsyncIterable<Value[]>): AsyncGenerator<Value> {
  for await (const page of pages) for (let i = 0; i < page.length; i++) yield page[i];
}

function toPages<Value>(values: Value[]): Value[][] {
  return times(Math.ceil(values.length / PAGE_SIZE), (page) => values.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE));
}

// Checksums weigh each value by its place, so they depend on the order. Ours and the peer's have a loop each, as they
// would in a real program, so that neither slows the other's calls.
function sumOurs(values: Iterable<number>): number {
  let sum = 0;
  let place = 0;
  for (const value of values) sum += value * ++place;
  return sum;
}

function sumTheirs(values: Iterable<number>): number {
  let sum = 0;
  let place = 0;
  for (const value of values) sum += value * ++place;
  return sum;
}

function sumArrays(batches: Iterable<number[]>, before = 0, start = 0): number {
  let sum = start;
  let place = before;
  for (const batch of batches) for (let i = 0; i < batch.length; i++) sum += batch[i] * ++place;
  return sum;
}

function sumTypedArrays(batches: Iterable<Float64Array>): number {
  let sum = 0;
  let place = 0;
  for (const batch of batches) for (let i = 0; i < batch.length; i++) sum += batch[i] * ++place;
  return sum;
}

async function sumOursAsync(values: AsyncIterable<number>): Promise<number> {
  let sum = 0;
  let place = 0;
  for await (const value of values) sum += value * ++place;
  return sum;
}

async function sumTheirsAsync(values: AsyncIterable<number>): Promise<number> {
  let sum = 0;
  let place = 0;
  for await (const value of values) sum += value * ++place;
  return sum;
}

async function sumPages(batches: AsyncIterable<number[]>): Promise<number> {
  let sum = 0;
  let place = 0;
  for await (const batch of batches) {
    sum = sumArrays([batch], place, sum);
    place += batch.length;
  }
  return sum;
}

/** An indexed read that has met strings would convert each array of doubles first, whoever made it. */
function sumWeights<Value>(batches: Iterable<Value[]>, weigh: Weigh<Value>): number {
  let sum = 0;
  let place = 0;
  for (const batch of batches) for (let i = 0; i < batch.length; i++) sum += weigh(batch.at(i) as Value) * ++place;
  return sum;
}

function concatThenSort<Value>(arrays: Value[][], compare: Compare<Value>): Value[] {
  return ([] as Value[]).concat(...arrays).sort(compare);
}

function asBatches<Batch>(arrays: Batch[]): Batch[][] {
  return arrays.map((array) => [array]);
}

/** Sends other comparators and value types through both sides, so that no call is specialised for the one timed. */
async function warmUp(): Promise<void> {
  const use = async <Value>(arrays: Value[][], compare: Compare<Value>, options: MergeOptions<Value>[]) => {
    for (const option of [{ compare }, ...options]) {
      Array.from(merge(arrays, option));
      Array.from(mergeBatches(arrays.map(toPages), option));
      for await (const _ of mergeAsync(arrays.map(oneByOne), option));
      for await (const _ of mergeBatchesAsync(arrays.map(toPages).map(oneByOne), option));
    }
    Array.from(heapMerge(arrays, compare));
    for await (const _ of heapMergeAsync(arrays.map(oneByOne), compare));
  };
  for (const k of [2, 5]) {
    const doubles = sortedDoubles(k, scaled(20_000));
    const map = <Value>(convert: (n: number) => Value): Value[][] => doubles.map((values) => values.map(convert));
    const integers = map((n) => Math.floor(n * 1e6));
    await use(doubles.map(texts), byText, [{}]);
    await use(doubles.map(rows), byTime, [{ key: (row) => row.at as never }]);
    await use(integers, byInteger, [{}, { unique: true }]);
    await use(
      map((n) => new Date(n * 1e12)),
      (a, b) => a.getTime() - b.getTime(),
      [{}],
    );
    Array.from(mergeBatches(integers.map((values) => [Int32Array.from(values)])));
  }
}

async function raceOn<Input extends ArrayLike<unknown>>(
  name: string,
  target: number | undefined,
  makeInput: () => Input[],
  contenders: (arrays: Input[]) => Record<string, Contender>,
): Promise<void> {
  if (!isWanted(name)) return;
  const arrays = makeInput();
  const { millrace, ...peers } = contenders(arrays);
  await race({ name, target, items: totalLength(arrays), millrace, peers });
}

/** `concat` then `sort` must never win. */
function raceSort<Value>(
  name: string,
  makeInput: () => Value[][],
  compare: Compare<Value>,
  weigh: Weigh<Value>,
  options: object,
): Promise<void> {
  return raceOn(name, 1, makeInput, (arrays) => ({
    millrace: () => sumWeights(mergeBatches<Value[]>(asBatches(arrays), options), weigh),
    "concat then sort": () => sumWeights([concatThenSort(arrays, compare)], weigh),
    heap: () => sumWeights([Array.from(heapMerge(arrays, compare))], weigh),
  }));
}

await warmUp();
Object.assign(globalThis, { byInteger });
const compare = byNumber;

for (const k of SOURCE_COUNTS) {
  const doubles = (): number[][] => sortedDoubles(k, scaled(2e6));
  const fewerDoubles = (): number[][] => sortedDoubles(k, scaled(5e5));
  await raceOn(`merge, k=${k}`, 2, doubles, (arrays) => ({
    millrace: () => sumOurs(merge(arrays, { compare })),
    heap: () => sumTheirs(heapMerge(arrays, compare)),
  }));
  await raceOn(`mergeBatches, k=${k}`, 3, doubles, (arrays) => ({
    millrace: () => sumArrays(mergeBatches(asBatches(arrays), { compare })),
    heap: () => sumTheirs(heapMerge(arrays, compare)),
  }));
  await raceOn(`typed arrays, k=${k}`, 7, doubles, (arrays) => {
    const typed = arrays.map((values) => Float64Array.from(values));
    return {
      millrace: () => sumTypedArrays(mergeBatches(asBatches(typed))),
      heap: () => sumTheirs(heapMerge(arrays, compare)),
    };
  });
  await raceOn(`mergeAsync, k=${k}`, 1.25, fewerDoubles, (arrays) => ({
    millrace: () => sumOursAsync(mergeAsync(arrays.map(oneByOne), { compare })),
    heap: () => sumTheirsAsync(heapMergeAsync(arrays.map(oneByOne), compare)),
  }));
  await raceOn(`async pages, k=${k}`, 8, fewerDoubles, (arrays) => {
    const paged = arrays.map(toPages);
    return {
      millrace: () => sumPages(mergeBatchesAsync(paged.map(oneByOne), { compare })),
      heap: () => sumTheirsAsync(heapMergeAsync(paged.map(oneByOne).map(flattened), compare)),
    };
  });
}

for (const k of [2, 16]) {
  const size = scaled(1e6);
  const length = Math.ceil(size / k);
  const same: Weigh<number> = (n) => n;
  const doubles = (): number[][] => sortedDoubles(k, size);
  const runs = (): number[][] =>
    times(k, (source) => times(length, (i) => (Math.floor(i / 1000) * k + source) * 1000 + (i % 1000) + 0.5));
  const ties = (): number[][] => times(k, () => times(length, () => 0.5));
  const weighText: Weigh<string> = (text) => text.charCodeAt(9);
  const weighRow: Weigh<Row> = (row) => row.at;
  await raceSort(`random doubles, k=${k}`, doubles, compare, same, { compare });
  await raceSort(`long runs, k=${k}`, runs, compare, same, { compare });
  await raceSort(`long runs, assumeSorted, k=${k}`, runs, compare, same, { compare, assumeSorted: true });
  await raceSort(`all ties, k=${k}`, ties, compare, same, { compare });
  await raceSort(`strings, k=${k}`, () => doubles().map(texts), byText, weighText, {});
  await raceSort(`objects by comparator, k=${k}`, () => doubles().map(rows), byTime, weighRow, { compare: byTime });
  await raceSort(`objects by key, k=${k}`, () => doubles().map(rows), byTime, weighRow, { key: weighRow });
}

if (isWanted("tiny merges")) {
  const merges = times(scaled(50_000), () => sortedDoubles(3, 12));
  await race({
    name: "tiny merges",
    items: merges.length * 12,
    millrace: () => merges.reduce((sum, arrays) => sum + sumOurs(merge(arrays, { compare })), 0),
    peers: {
      heap: () => merges.reduce((sum, arrays) => sum + sumTheirs(heapMerge(arrays, compare)), 0),
      "concat then sort": () => merges.reduce((sum, arrays) => sum + sumArrays([concatThenSort(arrays, compare)]), 0),
    },
  });
}
