// Cuts the merge of many runs into parts by key, so that threads can merge them side by side.
import type { Run, RunRange } from "./run.js";

/** The keys from `low` up to, but not including, `high`; an empty one is no bound. */
export interface MergePart {
  low: Uint8Array;
  high: Uint8Array;
  ranges: RunRange[];
}

const SAMPLES_PER_PART = 32;
const NO_BOUND = new Uint8Array(0);

/** A run's marks, read. */
class RunIndex {
  readonly run: Run;
  readonly #marks: Buffer;
  readonly #places: number[] = [];

  constructor(run: Run) {
    this.run = run;
    this.#marks = Buffer.from(run.marks.buffer, run.marks.byteOffset, run.marks.length);
    for (let at = 0; at < this.#marks.length; at += 12 + this.#marks.readUInt32LE(at + 8)) this.#places.push(at);
  }

  get count(): number {
    return this.#places.length;
  }

  offsetOf(mark: number): number {
    return mark < this.count ? this.#marks.readDoubleLE(this.#places[mark]) : this.run.bytes;
  }

  keyOf(mark: number): Buffer {
    const at = this.#places[mark];
    return this.#marks.subarray(at + 12, at + 12 + this.#marks.readUInt32LE(at + 8));
  }

  /** The first mark, from `low` on, whose key is not below this one. */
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
  return { low: NO_BOUND, high: NO_BOUND, ranges: runs.map(({ store, bytes }) => ({ store, start: 0, end: bytes })) };
}

export function totalBytes(runs: Run[]): number {
  return runs.reduce((sum, run) => sum + run.bytes, 0);
}

/** There is always at least one part. */
export function* cutIntoParts(runs: Run[], partBytes: number): Generator<MergePart> {
  if (totalBytes(runs) <= partBytes) return yield wholeRuns(runs);
  const indexes = runs.map((run) => new RunIndex(run));
  let low: Uint8Array = NO_BOUND;
  let lowMarks = indexes.map(() => 0);
  for (const high of [...chooseCuts(indexes, partBytes), NO_BOUND]) {
    const highMarks = indexes.map((index, run) => (high === NO_BOUND ? index.count : index.find(high, lowMarks[run])));
    const ranges = indexes.map((index, run) => ({
      store: index.run.store,
      // Keys in the range may lie anywhere after the last mark below it.
      start: index.offsetOf(Math.max(lowMarks[run] - 1, 0)),
      end: index.offsetOf(highMarks[run]),
    }));
    yield { low, high, ranges: ranges.filter(({ start, end }) => start < end) };
    [low, lowMarks] = [high, highMarks];
  }
}

function chooseCuts(indexes: RunIndex[], partBytes: number): Uint8Array[] {
  const sampleBytes = partBytes / SAMPLES_PER_PART;
  const samples: { key: Buffer; bytes: number }[] = [];
  for (const [run, index] of indexes.entries()) {
    // Runs of like keys would otherwise all be sampled at the same keys.
    let due = sampleBytes * ((run * 0.618) % 1);
    for (let mark = 0, sampled = 0; mark < index.count; mark++) {
      const end = index.offsetOf(mark + 1);
      if (end < due && mark < index.count - 1) continue;
      samples.push({ key: index.keyOf(mark), bytes: end - sampled });
      [sampled, due] = [end, end + sampleBytes];
    }
  }
  const cuts: Uint8Array[] = [];
  let bytes = 0;
  for (const sample of samples.sort((a, b) => Buffer.compare(a.key, b.key))) {
    if (bytes >= partBytes && !sample.key.equals(cuts.at(-1) ?? NO_BOUND)) {
      cuts.push(Uint8Array.from(sample.key));
      bytes = 0;
    }
    bytes += sample.bytes;
  }
  return cuts;
}
