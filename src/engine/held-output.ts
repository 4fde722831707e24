import type { RowOutput } from "../formats/row-output.js";

/** Holds the first rows back, so that a job whose guess turns out wrong can still start again. */
export class HeldOutput {
  isReleased = false;
  readonly #output: RowOutput;
  readonly #held: Uint8Array[] = [];
  #roomBytes: number;

  constructor(output: RowOutput, mostBytes: number) {
    this.#output = output;
    this.#roomBytes = mostBytes;
  }

  async add(rows: Uint8Array): Promise<void> {
    if (rows.length === 0) return;
    this.#roomBytes -= rows.length;
    if (!this.isReleased && this.#roomBytes >= 0) return void this.#held.push(Buffer.from(rows));
    if (!this.isReleased) await this.release();
    await this.#output.add(rows);
  }

  async release(): Promise<void> {
    this.isReleased = true;
    for (const rows of this.#held.splice(0)) await this.#output.add(rows);
  }
}
