// Cuts the merge of many runs into parts by key, so that threads can merge them side by side.
import { merge } from "../../merge/index.js";
import { ALL_KEYS, type KeyRange, NO_BOUND } from "./key-range.js";
import type { Run, RunRange } from "./run.js";

export interface MergePart extends KeyRange {
  ranges: RunRange[];
  /** Its rows from `offset` up to, but not including, `end` are wanted; by default, all. */
  offset?: number;
  end?: number;
  /** For a run of groups that is to be reordered: which keys it orders by value now. */
  numericKeys?: boolean[];
}

/** A key, and how many of a run's bytes it stands for. */
interface Sample {
  key: Buffer;
  bytes: number;
}

const SAMPLES_PER_PART = 32;

/** A run's index, read. */
class RunIndex {
  readonly run: Run;
  readonly #bytes: Buffer;
  readonly #places: Uint32Array;

  constructor(run: Run) {
    this.run = run;
    this.#bytes = Buffer.from(run.index.buffer, run.index.byteOffset, run.index.length);
    const places: number[] = [];
    for (let at = 0; at < this.#bytes.length; at += 12 + this.#bytes.readUInt32LE(at + 8)) places.push(at);
    this.#places = Uint32Array.from(places);
  }

  get count(): number {
    return this.#places.length;
  }

  offsetOf(entry: number): number {
    return entry < this.count ? this.#bytes.readDoubleLE(this.#places[entry]) : this.run.bytes;
  }

  keyOf(entry: number): Buffer {
    const at = this.#places[entry];
    return this.#bytes.subarray(at + 12, at + 12 + this.#bytes.readUInt32LE(at + 8));
  }

  /** The first index entry, from `low` on, whose key is not below this one. */
  find(key: Uint8Array, low: number): number {
    for (let high = this.count; low < high; ) {
      const middle = (low + high) >> 1;
      if (Buffer.compare(this.keyOf(middle), key) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

export function wholeRuns(runs: Run[]): MergePart {
  return { ...ALL_KEYS, ranges: runs.map(({ store, bytes }) => ({ store, start: 0, end: bytes })) };
}

export function totalBytes(runs: Run[]): number {
  return runs.reduce((sum, run) => sum + run.bytes, 0);
}

export function rangeBytes({ ranges }: MergePart): number {
  return ranges.reduce((sum, { start, end }) => sum + end - start, 0);
}

/** There is always at least one part. */
export function* cutIntoParts(runs: Run[], partBytes: number): Generator<MergePart> {
  if (totalBytes(runs) <= partBytes) return yield wholeRuns(runs);
  const indexes = runs.map((run) => new RunIndex(run));
  let low = NO_BOUND;
  let lowEntries = indexes.map(() => 0);
  for (const high of chooseCuts(indexes, partBytes)) {
    const highEntries = indexes.map((index, run) =>
      high === NO_BOUND ? index.count : index.find(high, lowEntries[run]),
    );
    const ranges = indexes.map((index, run) => ({
      store: index.run.store,
      // Keys in the range may lie anywhere after the last index entry below it.
      start: index.offsetOf(Math.max(lowEntries[run] - 1, 0)),
      end: index.offsetOf(highEntries[run]),
    }));
    yield { low, high, ranges: ranges.filter(({ start, end }) => start < end) };
    [low, lowEntries] = [high, highEntries];
  }
}

/** Ends with NO_BOUND. The samples are merged as they are needed, since all together would grow with the input. */
function* chooseCuts(indexes: RunIndex[], partBytes: number): Generator<Uint8Array> {
  const sampleBytes = partBytes / SAMPLES_PER_PART;
  // Runs of like keys would otherwise all be sampled at the same keys.
  const samples = indexes.map((index, run) => samplesOf(index, sampleBytes * ((run * 0.618) % 1), sampleBytes));
  let last = NO_BOUND;
  let bytes = 0;
  const compare = (a: Sample, b: Sample): number => Buffer.compare(a.key, b.key);
  for (const sample of merge(samples, { compare, assumeSorted: true, prefetch: 0 })) {
    if (bytes >= partBytes && !sample.key.equals(last)) {
      [last, bytes] = [Uint8Array.from(sample.key), 0];
      yield last;
    }
    bytes += sample.bytes;
  }
  yield NO_BOUND;
}

function* samplesOf(index: RunIndex, firstBytes: number, sampleBytes: number): Generator<Sample> {
  for (let entry = 0, sampled = 0, due = firstBytes; entry < index.count; entry++) {
    const end = index.offsetOf(entry + 1);
    if (end < due && entry < index.count - 1) continue;
    yield { key: index.keyOf(entry), bytes: end - sampled };
    [sampled, due] = [end, end + sampleBytes];
  }
}
