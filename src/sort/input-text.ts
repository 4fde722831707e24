import { closeSync, openSync } from "node:fs";
import { readFully } from "../common/bytes.js";
import { ioError } from "../common/io-error.js";
import { untilAborted } from "../common/until-aborted.js";
import { LF } from "../records/dialect.js";
import type { PlannedInput } from "../records/plan.js";

/** An input's text from `offset` on, which its reader moves. */
export interface InputText {
  offset: number;
  /** For a stream: waits until `read` can give this many bytes, or all that are left. */
  gather?(length: number): Promise<void>;
  /** Copies in up to `length` bytes, and after the last of all a line end if it lacks one. */
  read(target: Buffer, length: number): { length: number; isLast: boolean };
}

/** Descriptors by path, which the threads of a job share. */
export type Descriptors = Map<string, number>;

/** Keeps the first few files open while `work` runs. */
export async function withDescriptors<Result>(
  inputs: PlannedInput[],
  most: number,
  work: (descriptors: Descriptors) => Promise<Result>,
): Promise<Result> {
  const descriptors: Descriptors = new Map();
  try {
    for (const input of inputs) {
      // A temporary file that only empty inputs were unpacked into does not exist.
      if (input.path === undefined || input.start === input.end) continue;
      if (descriptors.size < most && !descriptors.has(input.path)) descriptors.set(input.path, open(input));
    }
    return await work(descriptors);
  } finally {
    for (const descriptor of descriptors.values()) closeSync(descriptor);
  }
}

function open({ path, name }: PlannedInput): number {
  try {
    return openSync(path as string, "r");
  } catch (cause) {
    throw ioError("read", name, cause);
  }
}

/** Reads any number of files with only one more descriptor than the shared ones. */
export class OpenFiles {
  readonly #shared: Descriptors;
  #last: { input: PlannedInput; descriptor: number } | undefined;

  constructor(shared: Descriptors) {
    this.#shared = shared;
  }

  read(input: PlannedInput, target: Buffer, position: number): void {
    try {
      readFully(this.#shared.get(input.path as string) ?? this.#descriptorOf(input), target, position);
    } catch (cause) {
      throw ioError("read", input.name, cause);
    }
  }

  close(): void {
    if (this.#last) closeSync(this.#last.descriptor);
    this.#last = undefined;
  }

  #descriptorOf(input: PlannedInput): number {
    if (this.#last?.input !== input) this.close();
    this.#last ??= { input, descriptor: open(input) };
    return this.#last.descriptor;
  }
}

export class FileText implements InputText {
  offset: number;
  readonly #files: OpenFiles;
  readonly #input: PlannedInput;
  readonly #end: number;

  constructor(files: OpenFiles, input: PlannedInput, start: number, end: number) {
    this.#files = files;
    this.#input = input;
    this.offset = start;
    this.#end = end;
  }

  read(target: Buffer, most: number): { length: number; isLast: boolean } {
    const length = Math.min(most, this.#end - this.offset);
    if (length > 0) this.#files.read(this.#input, target.subarray(0, length), this.offset);
    return ended(target, length, this.offset + length === this.#end);
  }
}

export class StreamText implements InputText {
  offset = 0;
  readonly #pieces: AsyncIterator<Uint8Array>;
  #held: Buffer = Buffer.alloc(0);
  #heldOffset = 0;
  #hasEnded = false;
  readonly #signal: AbortSignal;

  constructor(pieces: AsyncIterable<Uint8Array>, signal: AbortSignal) {
    this.#signal = signal;
    this.#pieces = pieces[Symbol.asyncIterator]();
  }

  async gather(length: number): Promise<void> {
    const pieces = [this.#held.subarray(this.offset - this.#heldOffset)];
    for (let total = pieces[0].length; total < length && !this.#hasEnded; ) {
      const next = await untilAborted(this.#pieces.next(), this.#signal);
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
