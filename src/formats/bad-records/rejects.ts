import { CR, LF } from "../../common/bytes.js";
import { ScratchFile } from "../../common/scratch-file.js";
import { InputFile } from "../../io/input/input-file.js";
import type { BadRecord } from "./record-errors.js";

/** The bad records that one reader met: pieces of a temporary file, each from one chunk. */
export interface RejectLog {
  path: string;
  pieces: { sequence: number; input: number; offset: number; length: number }[];
}

export class RejectWriter {
  readonly #file: ScratchFile;
  readonly #pieces: RejectLog["pieces"] = [];

  constructor(folder: string) {
    this.#file = new ScratchFile(folder);
  }

  add(sequence: number, input: number, records: BadRecord[], memory: Buffer): void {
    const withLineEnd = ({ start, end }: BadRecord): Buffer =>
      memory.subarray(start, end + (memory[end] === CR && memory[end + 1] === LF ? 2 : 1));
    const bytes = Buffer.concat(records.map(withLineEnd));
    this.#pieces.push({ sequence, input, offset: this.#file.length, length: bytes.length });
    this.#file.append(bytes);
  }

  close(): RejectLog | undefined {
    this.#file.close();
    return this.#pieces.length > 0 ? { path: this.#file.path, pieces: this.#pieces } : undefined;
  }
}

/** Gives the bad records in input order, under their header, so that once mended they are an input themselves. */
export function* readRejects(
  logs: RejectLog[],
  inputs: { headerBytes: Uint8Array | undefined }[],
): Generator<Uint8Array> {
  const pieces = logs.flatMap(({ path, pieces }) => pieces.map((piece) => ({ ...piece, path })));
  let lastHeader: Uint8Array = Buffer.alloc(0);
  for (const { input, path, offset, length } of pieces.sort((a, b) => a.input - b.input || a.sequence - b.sequence)) {
    const header = inputs[input].headerBytes;
    if (header && Buffer.compare(header, lastHeader) !== 0) yield header;
    lastHeader = header ?? lastHeader;
    const bytes = Buffer.allocUnsafe(length);
    InputFile.use({ name: `the temporary file ${path}`, path, version: undefined }, (file) => file.read(bytes, offset));
    yield bytes;
  }
}
