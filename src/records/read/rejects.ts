import { ScratchFile } from "../../common/scratch-file.js";
import { CR, LF } from "../dialect.js";
import { InputFile } from "../input/input-file.js";
import type { ReadPlan } from "../plan.js";
import type { NotedProblem } from "./problems.js";

/** The bad records that one lane met: pieces of a temporary file, each from one chunk. */
export interface RejectLog {
  path: string;
  pieces: { ticket: number; input: number; offset: number; length: number }[];
}

export class RejectWriter {
  readonly #file: ScratchFile;
  readonly #pieces: RejectLog["pieces"] = [];

  constructor(folder: string) {
    this.#file = new ScratchFile(folder);
  }

  add(ticket: number, input: number, problems: NotedProblem[], memory: Buffer): void {
    const withLineEnd = ({ recordStart, recordEnd }: NotedProblem): Buffer =>
      memory.subarray(recordStart, recordEnd + (memory[recordEnd] === CR && memory[recordEnd + 1] === LF ? 2 : 1));
    const bytes = Buffer.concat(problems.map(withLineEnd));
    this.#pieces.push({ ticket, input, offset: this.#file.length, length: bytes.length });
    this.#file.append(bytes);
  }

  close(): RejectLog | undefined {
    this.#file.close();
    return this.#pieces.length > 0 ? { path: this.#file.path, pieces: this.#pieces } : undefined;
  }
}

/** Gives the bad records in input order, under their header, so that once mended they are an input themselves. */
export async function* readRejects(logs: RejectLog[], plan: ReadPlan): AsyncGenerator<Uint8Array> {
  const pieces = logs.flatMap(({ path, pieces }) => pieces.map((piece) => ({ ...piece, path })));
  let lastHeader: Uint8Array = Buffer.alloc(0);
  for (const { input, path, offset, length } of pieces.sort((a, b) => a.ticket - b.ticket)) {
    const header = plan.inputs[input].headerBytes;
    if (header && Buffer.compare(header, lastHeader) !== 0) yield header;
    lastHeader = header ?? lastHeader;
    const bytes = Buffer.allocUnsafe(length);
    InputFile.use({ name: `the temporary file ${path}`, path, version: undefined }, (file) => file.read(bytes, offset));
    yield bytes;
  }
}
