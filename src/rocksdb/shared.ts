/** A value with counted references, of which its maker holds the first. */
export class Shared<Value> {
  readonly value: Value;
  readonly #free: (value: Value) => void;
  #references = 1;

  constructor(value: Value, free: (value: Value) => void) {
    this.value = value;
    this.#free = free;
  }

  retain(): this {
    this.#references++;
    return this;
  }

  release(): void {
    if (--this.#references === 0) this.#free(this.value);
  }
}
