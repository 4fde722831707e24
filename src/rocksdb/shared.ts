import { MillraceError } from "../common/errors.js";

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
    // Native code would crash on a freed value.
    if (this.#references === 0) throw new MillraceError("CLOSED", "a native resource was used after it was freed");
    this.#references++;
    return this;
  }

  release(): void {
    if (--this.#references === 0) this.#free(this.value);
  }
}
