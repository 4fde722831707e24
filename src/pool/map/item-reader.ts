import type { Change } from "../../common/change.js";
import { nowMs } from "../../common/clock.js";
import type { MillraceError } from "../../common/errors.js";
import {
  type AnyIterable,
  closeIterable,
  type OpenIterable,
  openIterable,
  sourceError,
} from "../../common/iterables.js";
import { weigh } from "./weigh.js";

export const MAX_GROUP_BYTES = 1 << 20;
/** A source that is slow to compute holds the caller's thread, and its items, for about this long. */
const MAX_READING_MS = 4;
const CLOCK_STRIDE = 32;

/** Gathers the items of a source into groups, and signals a change when there is one to take or the source has ended. */
export class ItemReader<Item> {
  error: MillraceError | undefined;
  readonly #source: OpenIterable<Item>;
  readonly #change: Change;
  #items: Item[] = [];
  #bytes = 0;
  #wanted = 0;
  #deadlineMs = 0;
  #isReading = false;
  /** Whether the source has had its turn of the event loop to add to the group. */
  #isDue = false;
  #hasEnded = false;

  constructor(items: AnyIterable<Item>, change: Change) {
    this.#source = openIterable(items, "items");
    this.#change = change;
  }

  get isExhausted(): boolean {
    return this.#hasEnded && this.#items.length === 0;
  }

  /** Returns the next group, of about `count` items or as many as came without waiting, if there is one yet. */
  take(count: number): Item[] | undefined {
    this.#wanted = count;
    if (this.#items.length === 0 && !this.#isReading && !this.#hasEnded) {
      if (this.#source.isAsync) void this.#readAsync(this.#source.iterator);
      else this.#read(this.#source.iterator);
    }
    const items = this.#items;
    if (items.length === 0 || (this.#isReading && !this.#isDue)) return undefined;
    this.#items = [];
    this.#bytes = 0;
    this.#isDue = false;
    return items;
  }

  async close(): Promise<void> {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    const closing = closeIterable(this.#source);
    // A source closes only after its pending read, which may never return.
    if (!this.#isReading) await closing;
  }

  #read(iterator: Iterator<Item>): void {
    try {
      while (this.#add(iterator.next()));
    } catch (cause) {
      this.#fail(cause);
    }
  }

  async #readAsync(iterator: AsyncIterator<Item>): Promise<void> {
    this.#isReading = true;
    try {
      while (this.#add(await iterator.next())) {
        if (this.#items.length === 1) this.#releaseSoon(this.#items);
      }
    } catch (cause) {
      this.#fail(cause);
    }
    this.#isReading = false;
    this.#change.notify();
  }

  /** An item must not wait for company: the next may depend on its result. */
  #releaseSoon(items: Item[]): void {
    setImmediate(() => {
      if (this.#items !== items) return;
      this.#isDue = true;
      this.#change.notify();
    });
  }

  /** Returns whether the group has room for more. */
  #add(step: IteratorResult<Item>): boolean {
    if (step.done) this.#hasEnded = true;
    if (this.#hasEnded) return false;
    const count = this.#items.push(step.value);
    this.#bytes += weigh(step.value, MAX_GROUP_BYTES);
    if (count === 1) this.#deadlineMs = nowMs() + MAX_READING_MS;
    // The clock costs more than a trivial item, so it is read less often once the source has proved quick.
    else if ((count < CLOCK_STRIDE || count % CLOCK_STRIDE === 0) && nowMs() > this.#deadlineMs) return false;
    return count < this.#wanted && this.#bytes < MAX_GROUP_BYTES;
  }

  #fail(cause: unknown): void {
    this.#hasEnded = true;
    this.error = sourceError(cause, "items");
  }
}
