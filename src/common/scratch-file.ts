import { closeSync, mkdirSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { ioError } from "./io-error.js";
import { uniqueName } from "./temporary.js";

/** A temporary file that one thread appends to. It and its folder come into being with the first bytes. */
export class ScratchFile {
  readonly path: string;
  length = 0;
  readonly #folder: string;
  #descriptor: number | undefined;

  constructor(folder: string) {
    this.#folder = folder;
    this.path = join(folder, uniqueName());
  }

  append(bytes: Uint8Array): void {
    try {
      if (this.#descriptor === undefined) {
        mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
        this.#descriptor = openSync(this.path, this.length === 0 ? "wx" : "a", 0o600);
      }
      for (let done = 0; done < bytes.length; ) done += writeSync(this.#descriptor, bytes, done);
      this.length += bytes.length;
    } catch (cause) {
      throw this.#error(cause);
    }
  }

  /** A later `append` opens it again. */
  close(): void {
    const descriptor = this.#descriptor;
    this.#descriptor = undefined;
    try {
      if (descriptor !== undefined) closeSync(descriptor);
    } catch (cause) {
      // A network file system may report a failed write only now.
      throw this.#error(cause);
    }
  }

  #error(cause: unknown): Error {
    return ioError("write temporary files, which --tmp moves, in", this.#folder, cause);
  }
}
