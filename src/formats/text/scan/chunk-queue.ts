// The threads of a job share one numbered sequence of chunks, which runs through all its inputs. Any thread may claim
// the next sequence number and scan that chunk at once; but each then takes a turn, in order, to receive the unfinished record
// from the chunk before and leave its own. So where a record starts is always known, never guessed.
import { waitAsync } from "../../../common/wait-async.js";
import { MAX_RECORD_BYTES } from "../../../kernel/abi.js";
import type { TextInput, TextPlan } from "../text-plan.js";

const NEXT_SEQUENCE = 0;
const TURN = 1;
const LAST_WANTED = 2;
const FILLED = 3;
/** Changes whenever the pump has done something. */
const PUMP_EVENTS = 4;
/** How many more readers may take long records. */
const PERMITS = 5;
const WORD_COUNT = 6;
/** A wait looks again this often, which covers a stop that came just before it. */
const RECHECK_MS = 50;
const RING_BYTES = 8 * 2 ** 20;
const MAX_SLOTS = 256;
/** A reader keeps the memory that its longest record took, so a longer one than this needs a permit. */
const LONG_RECORD_BYTES = 2 ** 19;

/** The memory that the threads share; it can be sent to them. */
export interface QueueMemory {
  words: Int32Array;
  /** The bytes of files read so far. */
  progress: BigInt64Array;
  /** What one turn leaves for the next: the carry's length, how much of it was scanned, and its line. */
  handover: Float64Array;
  carry: Uint8Array;
  /** The number of chunks of each input; 0 until a stream has ended. */
  chunkCounts: Int32Array;
  /** Streams pass through a ring of slots. */
  slotLengths: Int32Array;
  slots: Uint8Array;
}

export function createQueueMemory({ inputs, chunkBytes }: TextPlan, permits = 1): QueueMemory {
  const shared = (bytes: number): SharedArrayBuffer => new SharedArrayBuffer(bytes);
  const hasStreams = inputs.some(({ path }) => path === undefined);
  const slotCount = hasStreams ? Math.min(Math.max(Math.floor(RING_BYTES / chunkBytes), 4), MAX_SLOTS) : 0;
  const memory: QueueMemory = {
    words: new Int32Array(shared(WORD_COUNT * 4)),
    progress: new BigInt64Array(shared(8)),
    handover: new Float64Array(shared(3 * 8)),
    carry: new Uint8Array(
      shared(inputs.reduce((most, { start, end }) => Math.max(most, Math.min(end - start, MAX_RECORD_BYTES)), 0) + 2),
    ),
    chunkCounts: new Int32Array(shared(inputs.length * 4)),
    slotLengths: new Int32Array(shared(slotCount * 4)),
    slots: new Uint8Array(shared(slotCount * chunkBytes)),
  };
  const countChunks = ({ path, start, end }: TextInput): number =>
    path === undefined ? 0 : Math.max(Math.ceil((end - start) / chunkBytes), 1);
  memory.chunkCounts.set(inputs.map(countChunks));
  memory.words[LAST_WANTED] = 2 ** 31 - 1;
  memory.words[PERMITS] = permits;
  return memory;
}

/** One thread's handle on the shared sequence. */
export class ChunkQueue {
  readonly memory: QueueMemory;
  readonly #words: Int32Array;
  /** The chunk that this thread's pump has come to. */
  #pumped = 0;

  constructor(memory: QueueMemory) {
    this.memory = memory;
    this.#words = memory.words;
  }

  claim(): number {
    return Atomics.add(this.#words, NEXT_SEQUENCE, 1);
  }

  isWanted(sequence: number): boolean {
    return sequence <= Atomics.load(this.#words, LAST_WANTED);
  }

  get nextSequence(): number {
    return Atomics.load(this.#words, NEXT_SEQUENCE);
  }

  get hasUnclaimed(): boolean {
    return this.isWanted(this.nextSequence);
  }

  /** Chunks up to this one are still read, since an earlier error would be the one to report. -1 stops them all. */
  stopAfter(sequence: number): void {
    for (let last = Atomics.load(this.#words, LAST_WANTED); sequence < last; ) {
      last = Atomics.compareExchange(this.#words, LAST_WANTED, last, sequence);
    }
    Atomics.notify(this.#words, TURN);
    this.#announce();
  }

  /** Blocks for a short while at most. Returns whether the chunk's turn has come. */
  awaitTurn(sequence: number): boolean {
    const turn = Atomics.load(this.#words, TURN);
    if (turn === sequence) return true;
    Atomics.wait(this.#words, TURN, turn, RECHECK_MS);
    return Atomics.load(this.#words, TURN) === sequence;
  }

  /** Whether the unfinished record is a long one. Out of turn, this is only a hint. */
  get isInLongRecord(): boolean {
    return this.memory.handover[0] >= LONG_RECORD_BYTES;
  }

  /** Resolves to whether it got one. If not, it has waited a short while for the readers that have one. */
  async takePermit(): Promise<boolean> {
    const free = Atomics.load(this.#words, PERMITS);
    if (free > 0) return Atomics.compareExchange(this.#words, PERMITS, free, free - 1) === free;
    await waitAsync(this.#words, TURN, Atomics.load(this.#words, TURN), RECHECK_MS);
    return false;
  }

  returnPermit(): void {
    Atomics.add(this.#words, PERMITS, 1);
  }

  passTurn(): void {
    Atomics.add(this.#words, TURN, 1);
    Atomics.notify(this.#words, TURN);
  }

  /** The line after the last whole record that was scanned. */
  get nextLine(): number {
    return this.memory.handover[2];
  }

  addProgress(bytes: number): void {
    Atomics.add(this.memory.progress, 0, BigInt(bytes));
  }

  get progressBytes(): number {
    return Number(Atomics.load(this.memory.progress, 0));
  }

  chunkCount(input: number): number {
    return Atomics.load(this.memory.chunkCounts, input);
  }

  slot(sequence: number): Uint8Array {
    const { slots, slotLengths } = this.memory;
    const slotBytes = slots.length / slotLengths.length;
    const start = (sequence % slotLengths.length) * slotBytes;
    return slots.subarray(start, start + slotBytes);
  }

  filledSlot(sequence: number): Uint8Array {
    const { slotLengths } = this.memory;
    return this.slot(sequence).subarray(0, slotLengths[sequence % slotLengths.length]);
  }

  /** Whether it is known if the chunk belongs to this input, and if it does, whether it is there. */
  isKnown(sequence: number, input: number): boolean {
    return Atomics.load(this.#words, FILLED) > sequence || this.chunkCount(input) > 0 || !this.isWanted(sequence);
  }

  async awaitPump(sequence: number, input: number): Promise<void> {
    const events = Atomics.load(this.#words, PUMP_EVENTS);
    if (!this.isKnown(sequence, input)) await waitAsync(this.#words, PUMP_EVENTS, events, Infinity);
  }

  /** For the pump. A slot is free once its last chunk's turn has passed. Resolves to whether the chunk is wanted. */
  async awaitFreeSlot(sequence: number): Promise<boolean> {
    this.#pumped = sequence;
    for (;;) {
      const turn = Atomics.load(this.#words, TURN);
      if (!this.isWanted(sequence)) return false;
      if (turn > sequence - this.memory.slotLengths.length) return true;
      await waitAsync(this.#words, TURN, turn, RECHECK_MS);
    }
  }

  /** For the pump. With a stream's last chunk comes the number of its chunks. */
  publish(sequence: number, length: number, ended?: { input: number; chunkCount: number }): void {
    const { slotLengths, chunkCounts } = this.memory;
    Atomics.store(slotLengths, sequence % slotLengths.length, length);
    if (ended) Atomics.store(chunkCounts, ended.input, ended.chunkCount);
    Atomics.store(this.#words, FILLED, sequence + 1);
    this.#announce();
  }

  /** For a pump that has failed. The chunks before its place are still read, since they may hold an earlier error. */
  stopAtPump(): void {
    this.stopAfter(this.#pumped - 1);
  }

  #announce(): void {
    Atomics.add(this.#words, PUMP_EVENTS, 1);
    Atomics.notify(this.#words, PUMP_EVENTS);
  }
}
