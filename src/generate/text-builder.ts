const POWERS_OF_TEN = Array.from({ length: 11 }, (_, exponent) => 10 ** exponent);

/** Builds text as bytes, without a string for each row. The buffer must be large enough. */
export class TextBuilder {
  readonly #bytes: Buffer;
  #length = 0;

  constructor(capacity: number) {
    this.#bytes = Buffer.allocUnsafeSlow(capacity);
  }

  /** Each character is one byte: ASCII, or text from `asBytes`. */
  text(text: string): this {
    const bytes = this.#bytes;
    const start = this.#length;
    for (let index = 0; index < text.length; index++) bytes[start + index] = text.charCodeAt(index);
    this.#length = start + text.length;
    return this;
  }

  /** A whole number below 2^31, padded with zeros to `width`. */
  integer(value: number, width = 1): this {
    let count = width;
    for (let bound = POWERS_OF_TEN[width]; value >= bound; bound *= 10) count++;
    const start = this.#length;
    for (let at = start + count - 1, rest = value | 0; at >= start; at--, rest = (rest / 10) | 0)
      this.#bytes[at] = 48 + (rest % 10);
    this.#length = start + count;
    return this;
  }

  /** `units` of the last decimal place. */
  decimal(units: number, decimals: number): this {
    const size = Math.abs(units);
    const unit = POWERS_OF_TEN[decimals];
    const whole = Math.floor(size / unit);
    return this.text(units < 0 ? "-" : "")
      .integer(whole)
      .text(".")
      .integer(size - whole * unit, decimals);
  }

  /** Cents, with no zeros at the end of the decimals: 12, 12.5 or 12.55. */
  amount(cents: number): this {
    if (cents % 10 !== 0) return this.decimal(cents, 2);
    if (cents % 100 !== 0) return this.decimal(cents / 10, 1);
    return this.text(cents < 0 ? "-" : "").integer(Math.abs(cents) / 100);
  }

  finish(): Buffer {
    return this.#bytes.subarray(0, this.#length);
  }
}

/** The UTF-8 of any text, as one character for each byte. */
export function asBytes(text: string): string {
  return Buffer.from(text).toString("latin1");
}
