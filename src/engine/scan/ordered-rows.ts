// How the threads of a scan give rows in the order of the inputs. Each writes a split's rows as it reads them, and
// sends them with the split's number. With an offset or a limit, each also takes a turn to learn how many came before.
import { waitAsync } from "../../common/wait-async.js";
import type { SplitOutput } from "../../formats/format.js";
import { List } from "../../kernel/abi.js";
import type { Kernel } from "../../kernel/kernel.js";
import type { TaskContext } from "../../pool/executor.js";
import { appendRows, type BufferPool, movablesOf, type OutputBuffer, takeBuffer } from "../buffer-pool.js";

/** The splits whose rows have been written, and those that have been counted. */
const WRITTEN = 0;
const COUNTED = 1;
const RECHECK_MS = 50;

/** The memory that the threads share. */
export interface RowOrder {
  words: Int32Array;
  /** The rows of the splits that have been counted. */
  counted: Float64Array;
  /** The rows from `offset` up to, but not including, `end` are wanted. */
  offset: number;
  end: number;
  isCut: boolean;
}

export interface SplitRows {
  sequence: number;
  rows: OutputBuffer;
}

export function createRowOrder(offset: number, limit: number): RowOrder {
  const [words, counted] = [new Int32Array(new SharedArrayBuffer(8)), new Float64Array(new SharedArrayBuffer(8))];
  return { words, counted, offset, end: offset + limit, isCut: offset > 0 || limit < Infinity };
}

export function noteWritten({ words }: RowOrder): void {
  Atomics.add(words, WRITTEN, 1);
  Atomics.notify(words, WRITTEN);
}

export class OrderedRows implements SplitOutput {
  readonly #kernel: Kernel;
  readonly #order: RowOrder;
  readonly #buffers: BufferPool;
  readonly #emit: TaskContext<unknown, SplitRows>["emit"];
  /** The bytes of the current split's rows that are wanted. */
  #wanted: [start: number, end: number | undefined] = [0, undefined];

  constructor(kernel: Kernel, order: RowOrder, buffers: BufferPool, emit: TaskContext<unknown, SplitRows>["emit"]) {
    [this.#kernel, this.#order, this.#buffers, this.#emit] = [kernel, order, buffers, emit];
  }

  async awaitRoom(sequence: number): Promise<boolean> {
    return this.#awaitWord(WRITTEN, sequence + 1 - this.#buffers.slots.length);
  }

  async awaitCutoff(sequence: number): Promise<number | undefined> {
    const { words, counted, offset, end, isCut } = this.#order;
    if (!isCut) return Infinity;
    if (!(await this.#awaitWord(COUNTED, sequence))) return undefined;
    const ends = this.#kernel.takeNumbers(List.RowEnds);
    const [before, count] = [counted[0], ends.length / 2];
    const bytesOf = (rows: number): number => ends[2 * Math.min(rows, count) - 2] ?? 0;
    this.#wanted = [bytesOf(offset - before), bytesOf(end - before)];
    counted[0] += count;
    // The turn stays here, as no later split is wanted.
    if (before + count >= end) return ends[2 * (end - before) - 1] ?? -1;
    Atomics.add(words, COUNTED, 1);
    Atomics.notify(words, COUNTED);
    return Infinity;
  }

  send(sequence: number): void {
    const rows = takeBuffer(this.#buffers);
    appendRows(this.#buffers, rows, this.#kernel.take(List.Rows).subarray(...this.#wanted));
    this.#emit({ sequence, rows }, movablesOf(rows));
  }

  async #awaitWord(word: number, least: number): Promise<boolean> {
    const { words } = this.#order;
    const value = Atomics.load(words, word);
    if (value < least) await waitAsync(words, word, value, RECHECK_MS);
    return value >= least;
  }
}
