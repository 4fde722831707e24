import { Change } from "../common/change.js";
import type { MillraceError } from "../common/errors.js";

/** Turns messages that arrive one at a time into pages: all that came in one turn of the event loop, or since. */
export class Inbox<Item> {
  /** Notified when a page is taken, and when the inbox ends. */
  readonly taken = new Change();
  ended = false;
  #items: Item[] = [];
  #failure: MillraceError | undefined;
  readonly #filled = new Change();

  get size(): number {
    return this.#items.length;
  }

  push(item: Item): void {
    if (this.#items.push(item) === 1) setImmediate(() => this.#filled.notify());
  }

  /** Readers stop at once. What they have not taken is left for its source to hand back. */
  end(failure?: MillraceError): void {
    if (this.ended) return;
    this.ended = true;
    this.#failure = failure;
    this.#filled.notify();
    this.taken.notify();
  }

  async *pages(): AsyncGenerator<Item[], void> {
    while (!this.ended) {
      if (this.#items.length === 0) {
        await this.#filled.next();
        continue;
      }
      const page = this.#items;
      this.#items = [];
      this.taken.notify();
      yield page;
    }
    if (this.#failure) throw this.#failure;
  }
}
