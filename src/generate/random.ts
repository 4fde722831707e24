/** A small seeded generator (sfc32): the same numbers on every platform. */
export class Random {
  #a: number;
  #b: number;
  #c: number;
  #counter = 1;

  /** Each `stream` of a seed is independent of the others. */
  constructor(seed: number, stream: number) {
    this.#a = seed | 0;
    this.#b = stream | 0;
    this.#c = (seed / 2 ** 32) ^ 0x5bd1e995;
    for (let round = 0; round < 16; round++) this.fraction();
  }

  /** From 0 up to, but not including, 1. */
  fraction(): number {
    const result = (this.#a + this.#b + this.#counter) | 0;
    this.#counter = (this.#counter + 1) | 0;
    this.#a = this.#b ^ (this.#b >>> 9);
    this.#b = (this.#c + (this.#c << 3)) | 0;
    this.#c = (((this.#c << 21) | (this.#c >>> 11)) + result) | 0;
    return (result >>> 0) / 2 ** 32;
  }

  below(bound: number): number {
    return Math.floor(this.fraction() * bound);
  }

  pick<Item>(items: ArrayLike<Item>): Item {
    return items[this.below(items.length)];
  }

  /** True for this share of the calls. */
  chance(share: number): boolean {
    return this.fraction() < share;
  }

  /** Like `below`, but the lowest eighth of the numbers comes up half of the time. */
  skewedBelow(bound: number): number {
    // The last digit of a power may differ between platforms, and that of a product does not.
    const fraction = this.fraction();
    return Math.floor(fraction * fraction * fraction * bound);
  }

  pickSkewed<Item>(items: ArrayLike<Item>): Item {
    return items[this.skewedBelow(items.length)];
  }

  /** Close to normal, with mean 0 and deviation 1. */
  bell(): number {
    return (this.fraction() + this.fraction() + this.fraction() - 1.5) * 2;
  }
}

/** Repeats each text as often as its weight says, for `pick`. */
export function weighted(weights: Record<string, number>): string[] {
  return Object.entries(weights).flatMap(([text, weight]) => Array<string>(weight).fill(text));
}
