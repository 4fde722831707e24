/** Lets any number of tasks sleep until some state changes: `while (!ready) await change.next()`. */
export class Change {
  #next: Promise<void> | undefined;
  #wake: (() => void) | undefined;

  next(): Promise<void> {
    this.#next ??= new Promise((resolve) => {
      this.#wake = resolve;
    });
    return this.#next;
  }

  notify(): void {
    if (!this.#next) return;
    this.#next = undefined;
    this.#wake?.();
  }
}
