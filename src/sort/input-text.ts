import { closeSync, openSync } from "node:fs";
import { readFully } from "../common/bytes.js";
import { ioError } from "../common/io-error.js";
import type { PlannedInput } from "../records/plan.js";

const LF = 0x0a;

/** An input's text from `offset` on, which its reader moves. */
export interface InputText {
  offset: number;
  /** For a stream: waits until `read` can give this many bytes, or all that are left. */
  gather?(length: number): Promise<void>;
  /** Copies in up to `length` bytes, and after the last of all a line end if it lacks one. */
  read(target: Buffer, length: number): { length: number; isLast: boolean };
}

/** Keeps the few files that were read last open, so that any number can be read under a low limit. */
export class OpenFiles {
  readonly #descriptors = new Map<string, number>();
  readonly #most: number;

  constructor(most: number) {
    this.#most = most;
  }

  read({ path, name }: PlannedInput, target: Buffer, position: number): void {
    try {
      readFully(this.#descriptors.get(path as string) ?? this.#open(path as string), target, position);
    } catch (cause) {
      throw ioError("read", name, cause);
    }
  }

  close(): void {
    for (const descriptor of this.#descriptors.values()) closeSync(descriptor);
    this.#descriptors.clear();
  }

  #open(path: string): number {
    if (this.#descriptors.size >= this.#most) this.close();
    const descriptor = openSync(path, "r");
    this.#descriptors.set(path, descriptor);
    return descriptor;
  }
}

export class FileText implements InputText {
  offset: number;
  readonly #files: OpenFiles;
  readonly #input: PlannedInput;
  readonly #end: number;

  constructor(files: OpenFiles, input: PlannedInput, start: number, end: number) {
    [this.#files, this.#input, this.offset, this.#end] = [files, input, start, end];
  }

  read(target: Buffer, most: number): { length: number; isLast: boolean } {
    const length = Math.min(most, this.#end - this.offset);
    this.#files.read(this.#input, target.subarray(0, length), this.offset);
    return ended(target, length, this.offset + length === this.#end);
  }
}

export class StreamText implements InputText {
  offset = 0;
  readonly #pieces: AsyncIterator<Uint8Array>;
  #held: Buffer = Buffer.alloc(0);
  #heldOffset = 0;
  #hasEnded = false;

  constructor(pieces: AsyncIterable<Uint8Array>) {
    this.#pieces = pieces[Symbol.asyncIterator]();
  }

  async gather(length: number): Promise<void> {
    const pieces = [this.#held.subarray(this.offset - this.#heldOffset)];
    for (let total = pieces[0].length; total < length && !this.#hasEnded; ) {
      const next = await this.#pieces.next();
      if (next.done) this.#hasEnded = true;
      else total += pieces[pieces.push(Buffer.from(next.value)) - 1].length;
    }
    [this.#held, this.#heldOffset] = [pieces.length > 1 ? Buffer.concat(pieces) : pieces[0], this.offset];
  }

  read(target: Buffer, most: number): { length: number; isLast: boolean } {
    const length = this.#held.copy(target, 0, 0, most);
    return ended(target, length, this.#hasEnded && length === this.#held.length);
  }

  /** Does not wait: a stream closes only after its pending read, which may never return. */
  close(): void {
    this.#pieces.return?.().catch(() => {});
  }
}

function ended(target: Buffer, length: number, isLast: boolean): { length: number; isLast: boolean } {
  if (!isLast || length === 0 || target[length - 1] === LF) return { length, isLast };
  target[length] = LF;
  return { length: length + 1, isLast };
}
