// Cuts sorted files at shared keys. A cut is found by reading on from a line end, which may lie inside quotes, in a
// file that may not be sorted. So all that it promises is this: if a record starts there, its key is not below the
// cut's. The merge of the part before it proves the rest, by ending on a record's end, in order, below that key.

import { PieceScanner } from "../../formats/text/cursor/cursor.js";
import { FileText, type OpenFiles } from "../../formats/text/cursor/input-text.js";
import type { TextInput } from "../../formats/text/text-plan.js";
import { List } from "../../kernel/abi.js";
import { Kernel } from "../../kernel/kernel.js";
import type { Program } from "../../kernel/program.js";
import { merge } from "../../merge/index.js";
import { type KeyRange, NO_BOUND } from "../runs/key-range.js";

const PROBE_BYTES = 384;
/** Reading a range this short costs less than halving it further. */
const SCANNED_BYTES = 16384;
const FARTHEST_PROBE_BYTES = 2 ** 20;

export interface CutPart extends KeyRange {
  ranges: { input: number; start: number; end: number }[];
}

/** A record's start and key; at the end of its file there is no key. */
interface Found {
  offset: number;
  key: Uint8Array | undefined;
}

class TooFar extends Error {}

export class Cutter {
  readonly #inputs: TextInput[];
  readonly #files: OpenFiles;
  readonly #kernel: Kernel;
  readonly #scanner: PieceScanner;

  constructor(program: Program, inputs: TextInput[], files: OpenFiles) {
    [this.#inputs, this.#files, this.#kernel] = [inputs, files, new Kernel(program)];
    this.#scanner = new PieceScanner(this.#kernel);
  }

  /** Gives parts of about `partBytes`. It ends early where the files cannot be cut, as when one key fills many parts. */
  *parts(partBytes: number): Generator<CutPart> {
    const inputs = this.#inputs;
    const stride = Math.ceil(partBytes / inputs.length);
    try {
      const cuts = inputs.map(({ start }, input) => ({
        ...this.#find(input, start, NO_BOUND, PROBE_BYTES),
        offset: start,
      }));
      let low = NO_BOUND;
      for (const [high, likelyBytes] of this.#cutKeys(stride)) {
        const ranges = cuts.flatMap((cut, input) => {
          if (high === NO_BOUND) cuts[input] = { offset: inputs[input].end, key: undefined };
          else if (isBelow(cut, high)) cuts[input] = this.#search(input, cut.offset, high, likelyBytes);
          return cut.offset < cuts[input].offset ? [{ input, start: cut.offset, end: cuts[input].offset }] : [];
        });
        if (ranges.reduce((sum, { start, end }) => sum + end - start, 0) > 3 * partBytes) return;
        yield { low, high, ranges };
        low = high;
      }
    } catch (error) {
      if (!(error instanceof TooFar)) throw error;
    }
  }

  /**
   * Each sample stands for a stride of its file, so a part takes as many samples as there are files. The last parts take
   * fewer, so that the threads finish together. Gives each key with the bytes that a file is likely to have below it.
   */
  *#cutKeys(stride: number): Generator<[key: Uint8Array, likelyBytes: number]> {
    const samples = this.#inputs.map((_, input) => this.#samples(input, stride));
    let left = this.#inputs.reduce((sum, { start, end }) => sum + (end - start) / stride, 0);
    let last = NO_BOUND;
    let count = 0;
    for (const key of merge(samples, { compare: Buffer.compare })) {
      const wanted = Math.min(Math.max(--left / 2, samples.length / 4), samples.length);
      if (++count < wanted || Buffer.compare(key, last) <= 0) continue;
      yield [key, Math.ceil((stride * count) / samples.length)];
      [last, count] = [key, 0];
    }
    yield [NO_BOUND, 0];
  }

  *#samples(input: number, stride: number): Generator<Uint8Array> {
    const { start, end } = this.#inputs[input];
    let last = NO_BOUND;
    // Files of like keys would otherwise all be sampled at the same keys.
    const first = Math.ceil((stride * (input + 1)) / this.#inputs.length);
    for (let offset = start + first; offset < end; offset += stride) {
      const { key } = this.#find(input, offset, NO_BOUND, PROBE_BYTES, true);
      if (key && Buffer.compare(key, last) > 0) last = key;
      yield last;
    }
  }

  /** The first record from `low`, which is a record's start, whose key is not below this one. */
  #search(input: number, low: number, key: Uint8Array, likelyBytes: number): Found {
    let high = this.#inputs[input].end;
    // The search widens from the likely place before it halves.
    let step = SCANNED_BYTES / 2;
    for (let at = low + likelyBytes; high - low > SCANNED_BYTES; step *= 2) {
      if (at <= low || at >= high) at = Math.floor((low + high) / 2);
      const found = this.#find(input, at, NO_BOUND, PROBE_BYTES, true);
      if (isBelow(found, key)) [low, at] = [found.offset, found.offset + step];
      else [high, at] = [at, at - step];
    }
    return this.#find(input, low, key, Math.max(high - low, 0) + PROBE_BYTES);
  }

  #find(place: number, offset: number, least: Uint8Array, bytes: number, isMidLine = false): Found {
    const kernel = this.#kernel;
    const input = this.#inputs[place];
    const text = new FileText(this.#files, input, offset, input.end);
    for (; bytes <= FARTHEST_PROBE_BYTES; bytes *= 4) {
      const piece = this.#scanner.scan(input, text, bytes, isMidLine);
      const record = kernel.call.findRecord(this.#scanner.scanner, ...kernel.put(least)) >>> 0;
      if (record) return { offset: offset + record - piece.start, key: new Uint8Array(kernel.take(List.Answer)) };
      if (piece.isLast) return { offset: input.end, key: undefined };
    }
    throw new TooFar();
  }
}

function isBelow({ key }: Found, bound: Uint8Array): boolean {
  return key !== undefined && Buffer.compare(key, bound) < 0;
}
