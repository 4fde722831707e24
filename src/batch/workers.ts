const SHRINK_INTERVAL_MS = 1000;

/**
 * How many writes may run at once. The limit rises by one for each successful write that leaves a full batch
 * waiting, so it doubles with every round of writes, and a sink that fails or stalls earns no more load.
 */
export class Workers {
  limit: number;
  busy = 0;
  #peakBusy = 0;
  #wasShort = false;
  #timer: NodeJS.Timeout | undefined;
  readonly #min: number;
  readonly #max: number;

  constructor(min: number, max: number) {
    this.limit = min;
    this.#min = min;
    this.#max = max;
  }

  start(): void {
    this.busy++;
    this.#peakBusy = Math.max(this.#peakBusy, this.busy);
  }

  finish(needsMore: boolean): void {
    this.busy--;
    if (!needsMore) return;
    this.#wasShort = true;
    if (this.limit === this.#max) return;
    this.limit++;
    this.#timer ??= setInterval(() => this.#shrink(), SHRINK_INTERVAL_MS).unref();
  }

  reset(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.limit = this.#min;
  }

  #shrink(): void {
    // Workers in the middle of a long write are not spare, though none of them has finished lately.
    if (!this.#wasShort) this.limit = Math.max(this.busy, Math.min(this.limit - 1, this.#peakBusy));
    if (this.limit <= this.#min) this.reset();
    this.#wasShort = false;
    this.#peakBusy = this.busy;
  }
}
