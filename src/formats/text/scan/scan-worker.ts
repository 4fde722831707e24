import { setImmediate } from "node:timers/promises";
import { copyInto } from "../../../common/bytes.js";
import { nowMs } from "../../../common/clock.js";
import { YIELD_EVERY_MS } from "../../../common/limits.js";
import { InputFile } from "../../../io/input/input-file.js";
import { takeEvidence } from "../../../kernel/evidence.js";
import type { Kernel } from "../../../kernel/kernel.js";
import { type BadRecord, diagnose, type Failure, findFatal, takeBadRecords } from "../../bad-records/record-errors.js";
import { RejectWriter } from "../../bad-records/rejects.js";
import { addSkipped, noneSkipped } from "../../bad-records/skipped.js";
import type { ReaderPart, ScanReport, SplitOptions, SplitOutput, SplitSetup } from "../../format.js";
import type { TextInput, TextPlan } from "../text-plan.js";
import { checkNoStrayKey, useInput } from "../use-input.js";
import { ChunkQueue, type QueueMemory } from "./chunk-queue.js";
import { type Chunk, ChunkScanner, type PreparedChunk, type Stretch } from "./chunk-scanner.js";

export interface ChunkSetup extends SplitSetup, SplitOptions {
  plan: TextPlan;
  queue: QueueMemory;
}

export interface LanesSetup extends SplitSetup, SplitOptions {
  lanes: Pick<ChunkSetup, "plan" | "queue">[];
}

/** A kernel must meet its records in input order, so a reader never changes lanes. */
export function scanLane(
  kernel: Kernel,
  { lanes, ...setup }: LanesSetup,
  part: ReaderPart,
  output?: SplitOutput,
): Promise<ScanReport> {
  const inTurn = [...lanes.slice(part.lane), ...lanes.slice(0, part.lane)];
  const lane = inTurn.find(({ queue }) => new ChunkQueue(queue).hasUnclaimed) ?? inTurn[0];
  return new ScanWorker(kernel, { ...setup, ...lane }, output).run(part);
}

/** One thread's share of a scan: it claims chunks until there are none, and runs their records through its kernel. */
export class ScanWorker {
  /** Called after each chunk. */
  onChunk: (() => void) | undefined;
  readonly #kernel: Kernel;
  readonly #setup: ChunkSetup;
  readonly #output: SplitOutput | undefined;
  readonly #queue: ChunkQueue;
  readonly #scanner: ChunkScanner;
  readonly #rejects: RejectWriter | undefined;
  readonly #report: Omit<ScanReport, "evidence"> = { skipped: noneSkipped(), unended: [] };
  /** The place of the input that it has reached, and the sequence number of that one's first chunk. */
  #place = 0;
  #firstSequence = 0;
  /** The input that the kernel is set for. */
  #current: TextInput | undefined;
  #file: InputFile | undefined;

  constructor(kernel: Kernel, setup: ChunkSetup, output?: SplitOutput) {
    [this.#kernel, this.#setup, this.#output] = [kernel, setup, output];
    this.#queue = new ChunkQueue(setup.queue);
    this.#scanner = new ChunkScanner(kernel, this.#queue, setup.plan.chunkBytes);
    this.#rejects = setup.rejectsFolder === undefined ? undefined : new RejectWriter(setup.rejectsFolder);
  }

  async run({ yields, sliceMs }: Omit<ReaderPart, "lane">): Promise<ScanReport> {
    const queue = this.#queue;
    const output = this.#output;
    const deadline = nowMs() + sliceMs;
    let nextYield = 0;
    let hasPermit = false;
    try {
      for (let now = 0; now < deadline && !this.#report.failure && queue.hasUnclaimed; now = nowMs()) {
        // Rows are written only while the calling thread's event loop runs.
        if (yields && (output || now >= nextYield)) {
          await setImmediate();
          nextYield = nowMs() + YIELD_EVERY_MS;
        }
        if (!hasPermit && queue.isInLongRecord) {
          hasPermit = await queue.takePermit();
          continue;
        }
        if (output && !(await output.awaitRoom(queue.nextSequence))) continue;
        const sequence = queue.claim();
        while (!this.#reach(sequence)) await queue.awaitPump(sequence, this.#place);
        if (!queue.isWanted(sequence)) break;
        const prepared = this.#prepare(sequence);
        while (!queue.awaitTurn(sequence) && queue.isWanted(sequence)) {
          // The thread before this one may have died, and only the event loop would hear of that, or of a signal.
          if (yields && nowMs() >= nextYield) await setImmediate();
        }
        if (queue.isWanted(sequence)) await this.#consume(prepared);
        this.onChunk?.();
      }
    } catch (error) {
      // This worker will never pass on its turn.
      queue.stopAfter(-1);
      throw error;
    } finally {
      if (hasPermit) queue.returnPermit();
      this.#report.rejects = this.#rejects?.close();
      this.#closeFile();
    }
    return { ...this.#report, evidence: takeEvidence(this.#kernel) };
  }

  /** Moves on to the chunk's input. Returns false when a stream has yet to get that far. */
  #reach(sequence: number): boolean {
    const queue = this.#queue;
    for (; this.#place < this.#setup.plan.inputs.length; this.#place++) {
      if (!queue.isKnown(sequence, this.#place)) return false;
      const count = queue.chunkCount(this.#place);
      if (count === 0 || sequence < this.#firstSequence + count) return true;
      this.#firstSequence += count;
    }
    queue.stopAfter(this.#firstSequence - 1);
    return true;
  }

  #prepare(sequence: number): PreparedChunk {
    const input = this.#setup.plan.inputs[this.#place];
    if (input !== this.#current) {
      this.#closeFile();
      useInput(this.#kernel, input);
      this.#current = input;
    }
    return this.#scanner.prepare(this.#load(sequence, input));
  }

  async #consume(prepared: PreparedChunk): Promise<void> {
    const { sequence } = prepared.chunk;
    const [kernel, output, input] = [this.#kernel, this.#output, this.#current as TextInput];
    const { stretches, stuck } = this.#scanner.finish(prepared);
    const badRecords = stretches.map(({ scanner, offset }) => {
      kernel.call.consumeRecords(scanner, input.number, offset);
      return takeBadRecords(kernel);
    });
    let cutoff = output ? undefined : Infinity;
    while (cutoff === undefined) {
      if (!this.#queue.isWanted(sequence)) return;
      cutoff = await output?.awaitCutoff(sequence);
    }
    const isLast = cutoff !== Infinity;
    checkNoStrayKey(kernel, input);
    if (prepared.hasUnendedLine) this.#report.unended.push(input.number);
    for (const [place, stretch] of stretches.entries()) {
      const wanted = badRecords[place].filter(({ start }) => stretch.offset + start - stretch.start < cutoff);
      if (wanted.length > 0 && !this.#setup.isSurvey) this.#handle(wanted, sequence, stretch);
    }
    if (stuck && !isLast) this.#fail(sequence, { ...stuck, input: input.number });
    if (!this.#report.failure) output?.send(sequence);
    if (isLast) this.#queue.stopAfter(sequence);
  }

  #load(sequence: number, input: TextInput): Chunk {
    const queue = this.#queue;
    const index = sequence - this.#firstSequence;
    const offset = input.start + index * this.#setup.plan.chunkBytes;
    const { buffer } = this.#scanner;
    let length: number;
    if (input.path === undefined) {
      const slot = queue.filledSlot(sequence);
      copyInto(buffer, 0, slot);
      length = slot.length;
    } else {
      length = Math.max(Math.min(buffer.length, input.end - offset), 0);
      this.#open(input).read(buffer.subarray(0, length), offset);
      queue.addProgress(length);
    }
    const isLast = index === queue.chunkCount(this.#place) - 1;
    const growth = (isLast && this.#file?.growthAt(input.end)) || "none";
    return { sequence, offset, length, firstLine: index === 0 ? input.firstLine : undefined, isLast, growth };
  }

  #open(input: TextInput): InputFile {
    this.#file ??= new InputFile(input);
    return this.#file;
  }

  #handle(records: BadRecord[], sequence: number, stretch: Stretch): void {
    const [kernel, input] = [this.#kernel, this.#current as TextInput];
    const fatal = findFatal(records, this.#setup.plan.skipsBadRecords);
    if (fatal) {
      const line = stretch.line + kernel.call.linesBetween(stretch.start, fatal.start);
      this.#fail(sequence, { ...diagnose(fatal, kernel, input.dialect), input: input.number, line });
    } else {
      addSkipped(this.#report.skipped, records, kernel, input, stretch);
      this.#rejects?.add(sequence, input.number, records, kernel.bytes);
    }
  }

  #fail(sequence: number, failure: Failure): void {
    this.#report.failure ??= { ...failure, sequence };
    this.#queue.stopAfter(sequence);
  }

  #closeFile(): void {
    const file = this.#file;
    this.#file = undefined;
    file?.close();
  }
}
