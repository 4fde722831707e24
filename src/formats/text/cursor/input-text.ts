import { CR, LF } from "../../../common/bytes.js";
import { untilAborted } from "../../../common/until-aborted.js";
import { endsWholeLine, type Growth, InputFile } from "../../../io/input/input-file.js";
import type { Source } from "../../../io/input/source.js";
import type { TextInput } from "../text-plan.js";
import { recordsText } from "../totals-row.js";

/** An input's text from `offset` on, which its reader moves. */
export interface InputText {
  offset: number;
  /** For a stream: waits until `read` can give this many bytes, or all that are left. */
  gather?(length: number): Promise<void>;
  /** Copies in up to `length` bytes, and after the last of all a line end if it lacks one. */
  read(target: Buffer, length: number): TextRead;
}

export interface TextRead {
  length: number;
  isLast: boolean;
  /** Whether the file goes on past its size at the start, so that an unfinished last record is to be left out. */
  hasGrown: boolean;
  /** Whether the last line had no line end, and only the end of the input shows it to be whole. */
  hasUnendedLine: boolean;
}

/** Descriptors by path, which the threads of a job share. */
export type Descriptors = Map<string, number>;

/** Keeps the first few files open while `work` runs. */
export async function withDescriptors<Result>(
  inputs: TextInput[],
  most: number,
  work: (descriptors: Descriptors) => Promise<Result>,
): Promise<Result> {
  const descriptors: Descriptors = new Map();
  const files: InputFile[] = [];
  try {
    for (const input of inputs) {
      // A temporary file that only empty inputs were unpacked into does not exist.
      if (input.path === undefined || input.start === input.end) continue;
      if (descriptors.size >= most || descriptors.has(input.path)) continue;
      const file = new InputFile(input);
      files.push(file);
      file.check();
      descriptors.set(input.path, file.descriptor);
    }
    return await work(descriptors);
  } finally {
    closeAll(files);
  }
}

/** Closing a file checks it, and one that fails must not leave the others open. */
function closeAll([first, ...others]: InputFile[]): void {
  try {
    first?.close();
  } finally {
    if (others.length > 0) closeAll(others);
  }
}

/** Reads any number of files with only one more descriptor than the shared ones. */
export class OpenFiles {
  readonly #shared: Descriptors;
  #last: { input: TextInput; file: InputFile } | undefined;

  constructor(shared: Descriptors) {
    this.#shared = shared;
  }

  /** Valid until the next is asked for. */
  get(input: TextInput): InputFile {
    const shared = this.#shared.get(input.path as string);
    if (shared !== undefined) return new InputFile(input, shared);
    if (this.#last?.input !== input) this.close();
    this.#last ??= { input, file: new InputFile(input) };
    return this.#last.file;
  }

  close(): void {
    const last = this.#last;
    this.#last = undefined;
    last?.file.close();
  }
}

export class FileText implements InputText {
  offset: number;
  readonly #files: OpenFiles;
  readonly #input: TextInput;
  readonly #end: number;

  constructor(files: OpenFiles, input: TextInput, start: number, end: number) {
    this.#files = files;
    this.#input = input;
    this.offset = start;
    this.#end = end;
  }

  read(target: Buffer, most: number): TextRead {
    const length = Math.min(most, this.#end - this.offset);
    if (length === 0) return ended(target, 0, this.offset === this.#end, "none");
    const file = this.#files.get(this.#input);
    file.read(target.subarray(0, length), this.offset);
    const isLast = this.offset + length === this.#end;
    return ended(target, length, isLast, isLast ? file.growthAt(this.#end) : "none");
  }
}

/** Whole records that are in memory. */
export class BufferText implements InputText {
  offset = 0;
  readonly #bytes: Uint8Array;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
  }

  read(target: Buffer, most: number): TextRead {
    const piece = this.#bytes.subarray(this.offset, this.offset + most);
    target.set(piece);
    return ended(target, piece.length, this.offset + piece.length >= this.#bytes.length, "none");
  }
}

export class StreamText implements InputText {
  offset: number;
  readonly #source: Source;
  readonly #pieces: AsyncIterator<Uint8Array>;
  #held: Buffer = Buffer.alloc(0);
  #heldOffset: number;
  #hasEnded = false;
  readonly #signal: AbortSignal | undefined;

  constructor(source: Source, { start, totals }: TextInput, signal?: AbortSignal) {
    [this.#source, this.offset, this.#heldOffset, this.#signal] = [source, start, start, signal];
    this.#pieces = recordsText(source, start, totals);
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

  read(target: Buffer, most: number): TextRead {
    const length = this.#held.copy(target, 0, 0, most);
    const read = ended(target, length, this.#hasEnded && length === this.#held.length, "none");
    return { ...read, hasGrown: this.#source.growth !== "none" };
  }

  /** Does not wait: a stream closes only after its pending read, which may never return. */
  close(): void {
    this.#pieces.return?.().catch(() => {});
  }
}

function ended(target: Buffer, length: number, isLast: boolean, growth: Growth): TextRead {
  const lastByte = isLast && length > 0 ? target[length - 1] : LF;
  if (lastByte !== LF && endsWholeLine(lastByte, growth)) target[length++] = LF;
  const hasGrown = growth !== "none";
  return { length, isLast, hasGrown, hasUnendedLine: lastByte !== LF && lastByte !== CR && !hasGrown };
}
