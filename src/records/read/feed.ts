// The threads of a job share one numbered sequence of chunks, which runs through all its inputs. Any thread may claim
// the next ticket and scan that chunk at once; but each then takes a turn, in order, to receive the unfinished record
// from the chunk before and leave its own. So where a record starts is always known, never guessed.
import { MAX_RECORD_BYTES } from "../limits.js";
import type { PlannedInput, ReadPlan } from "../plan.js";

const NEXT_TICKET = 0;
const TURN = 1;
const LAST_WANTED = 2;
const FILLED = 3;
/** Changes whenever the pump has done something. */
const PUMP_EVENTS = 4;
const WORD_COUNT = 5;
/** A wait looks again this often, which covers a stop that came just before it. */
const RECHECK_MS = 50;
const RING_BYTES = 8 * 2 ** 20;
const MAX_SLOTS = 256;

// TypeScript has this only in a later library than Node 20's.
const { waitAsync } = Atomics as unknown as {
  waitAsync(words: Int32Array, index: number, value: number, ms: number): { value: unknown };
};

/** The memory that the threads share; it can be sent to them. */
export interface FeedMemory {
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

export function createFeedMemory({ inputs, chunkBytes }: ReadPlan): FeedMemory {
  const shared = (bytes: number): SharedArrayBuffer => new SharedArrayBuffer(bytes);
  const hasStreams = inputs.some(({ path }) => path === undefined);
  const slotCount = hasStreams ? Math.min(Math.max(Math.floor(RING_BYTES / chunkBytes), 4), MAX_SLOTS) : 0;
  const memory: FeedMemory = {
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
  const countChunks = ({ path, start, end }: PlannedInput): number =>
    path === undefined ? 0 : Math.max(Math.ceil((end - start) / chunkBytes), 1);
  memory.chunkCounts.set(inputs.map(countChunks));
  memory.words[LAST_WANTED] = 2 ** 31 - 1;
  return memory;
}

/** One thread's handle on the shared sequence. */
export class Feed {
  readonly memory: FeedMemory;
  readonly #words: Int32Array;

  constructor(memory: FeedMemory) {
    this.memory = memory;
    this.#words = memory.words;
  }

  claim(): number {
    return Atomics.add(this.#words, NEXT_TICKET, 1);
  }

  isWanted(ticket: number): boolean {
    return ticket <= Atomics.load(this.#words, LAST_WANTED);
  }

  get hasUnclaimed(): boolean {
    return this.isWanted(Atomics.load(this.#words, NEXT_TICKET));
  }

  /** Chunks up to this one are still read, since an earlier error would be the one to report. -1 stops them all. */
  stopAfter(ticket: number): void {
    for (let last = Atomics.load(this.#words, LAST_WANTED); ticket < last; ) {
      last = Atomics.compareExchange(this.#words, LAST_WANTED, last, ticket);
    }
    Atomics.notify(this.#words, TURN);
    this.#announce();
  }

  /** Blocks for a short while at most. Returns whether the chunk's turn has come. */
  awaitTurn(ticket: number): boolean {
    const turn = Atomics.load(this.#words, TURN);
    if (turn === ticket) return true;
    Atomics.wait(this.#words, TURN, turn, RECHECK_MS);
    return Atomics.load(this.#words, TURN) === ticket;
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

  slot(ticket: number): Uint8Array {
    const { slots, slotLengths } = this.memory;
    const slotBytes = slots.length / slotLengths.length;
    const start = (ticket % slotLengths.length) * slotBytes;
    return slots.subarray(start, start + slotBytes);
  }

  filledSlot(ticket: number): Uint8Array {
    const { slotLengths } = this.memory;
    return this.slot(ticket).subarray(0, slotLengths[ticket % slotLengths.length]);
  }

  /** Whether it is known if the ticket belongs to this input, and if it does, whether its chunk is there. */
  isSettled(ticket: number, input: number): boolean {
    return Atomics.load(this.#words, FILLED) > ticket || this.chunkCount(input) > 0 || !this.isWanted(ticket);
  }

  async awaitPump(ticket: number, input: number): Promise<void> {
    const events = Atomics.load(this.#words, PUMP_EVENTS);
    if (!this.isSettled(ticket, input)) await waitAsync(this.#words, PUMP_EVENTS, events, Infinity).value;
  }

  /** For the pump. A slot is free once its last chunk's turn has passed. Resolves to whether the chunk is wanted. */
  async awaitFreeSlot(ticket: number): Promise<boolean> {
    for (;;) {
      const turn = Atomics.load(this.#words, TURN);
      if (!this.isWanted(ticket)) return false;
      if (turn > ticket - this.memory.slotLengths.length) return true;
      await waitAsync(this.#words, TURN, turn, RECHECK_MS).value;
    }
  }

  /** For the pump. With a stream's last chunk comes the number of its chunks. */
  publish(ticket: number, length: number, ended?: { input: number; chunkCount: number }): void {
    const { slotLengths, chunkCounts } = this.memory;
    Atomics.store(slotLengths, ticket % slotLengths.length, length);
    if (ended) Atomics.store(chunkCounts, ended.input, ended.chunkCount);
    Atomics.store(this.#words, FILLED, ticket + 1);
    this.#announce();
  }

  #announce(): void {
    Atomics.add(this.#words, PUMP_EVENTS, 1);
    Atomics.notify(this.#words, PUMP_EVENTS);
  }
}
