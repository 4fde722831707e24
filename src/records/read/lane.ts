import { setImmediate } from "node:timers/promises";
import { copyInto } from "../../common/bytes.js";
import { nowMs } from "../../common/clock.js";
import { InputFile } from "../input/input-file.js";
import { YIELD_EVERY_MS } from "../limits.js";
import type { PlannedInput, ReadPlan } from "../plan.js";
import { type Chunk, ChunkScanner, type PreparedChunk, type Stretch } from "./chunk-scanner.js";
import { Feed, type FeedMemory } from "./feed.js";
import { complaintOf, type Failure, fatalProblem, takeProblems } from "./problems.js";
import type { RecordKernel } from "./record-kernel.js";
import { type RejectLog, RejectWriter } from "./rejects.js";
import { addSkipped, noneSkipped, type Skipped } from "./skipped.js";

/** What every lane of a job is given. */
export interface LaneSetup {
  plan: ReadPlan;
  feed: FeedMemory;
  /** Where to keep the bad records, if they are wanted. */
  rejectsFolder: string | undefined;
  /** When the plan holds only some of the job's inputs: how many come before them. */
  inputsBefore?: number;
}

export interface LanePart {
  /** On the caller's thread, a lane lets the event loop run now and then. */
  yields: boolean;
  /** On a pool that others use too, a lane ends after this long, and a new one queues behind their work. */
  sliceMs: number;
}

export interface LaneReport {
  /** The first in the chunks that this lane read. */
  failure?: Failure & { ticket: number; offset?: number };
  skipped: Skipped;
  /** The inputs whose last line had no line end. */
  unended: number[];
  rejects?: RejectLog;
  /** For each column, whether a JSON record had it. */
  seen: boolean[];
}

export interface RecordConsumer {
  /** Called before the kernel moves on to another input. */
  beforeInput?(next: PlannedInput, previous: PlannedInput | undefined): void;
  /** Has the kernel read the records that are ready. */
  consume(): void;
}

/** One thread's share of the reading: it claims chunks until there are none, and gives their records to a consumer. */
export class Lane {
  readonly #kernel: RecordKernel;
  readonly #plan: ReadPlan;
  readonly #inputsBefore: number;
  readonly #feed: Feed;
  readonly #scanner: ChunkScanner;
  readonly #rejects: RejectWriter | undefined;
  readonly #report: LaneReport = { skipped: noneSkipped(), unended: [], seen: [] };
  /** The input that the lane has reached, its first ticket, and the one that the kernel is set for. */
  #input = 0;
  #firstTicket = 0;
  #current: PlannedInput | undefined;
  #file: InputFile | undefined;

  constructor(kernel: RecordKernel, { plan, feed, rejectsFolder, inputsBefore = 0 }: LaneSetup) {
    this.#kernel = kernel;
    this.#plan = plan;
    this.#inputsBefore = inputsBefore;
    this.#feed = new Feed(feed);
    this.#scanner = new ChunkScanner(kernel, this.#feed, plan.chunkBytes);
    this.#rejects = rejectsFolder === undefined ? undefined : new RejectWriter(rejectsFolder);
  }

  async run({ yields, sliceMs }: LanePart, consumer: RecordConsumer): Promise<LaneReport> {
    const feed = this.#feed;
    const deadline = nowMs() + sliceMs;
    let nextYield = 0;
    try {
      for (let now = 0; now < deadline && !this.#report.failure; now = nowMs()) {
        if (yields && now >= nextYield) {
          await setImmediate();
          nextYield = nowMs() + YIELD_EVERY_MS;
        }
        const ticket = feed.claim();
        while (!this.#reach(ticket)) await feed.awaitPump(ticket, this.#input);
        if (!feed.isWanted(ticket)) break;
        const prepared = this.#prepare(ticket, consumer);
        while (!feed.awaitTurn(ticket) && feed.isWanted(ticket)) {
          // The thread before this one may have died, and only the event loop would hear of that, or of a signal.
          if (yields && nowMs() >= nextYield) await setImmediate();
        }
        if (!feed.isWanted(ticket)) break;
        this.#consume(prepared, consumer);
      }
    } catch (error) {
      // This lane will never pass on its turn.
      feed.stopAfter(-1);
      throw error;
    } finally {
      this.#report.rejects = this.#rejects?.close();
      this.#closeFile();
    }
    return { ...this.#report, seen: this.#kernel.seenColumns };
  }

  /** Moves on to the ticket's input. Returns false when a stream has yet to get that far. */
  #reach(ticket: number): boolean {
    const feed = this.#feed;
    for (; this.#input < this.#plan.inputs.length; this.#input++) {
      if (!feed.isSettled(ticket, this.#input)) return false;
      const count = feed.chunkCount(this.#input);
      if (count === 0 || ticket < this.#firstTicket + count) return true;
      this.#firstTicket += count;
    }
    feed.stopAfter(this.#firstTicket - 1);
    return true;
  }

  #prepare(ticket: number, consumer: RecordConsumer): PreparedChunk {
    const input = this.#plan.inputs[this.#input];
    if (input !== this.#current) {
      consumer.beforeInput?.(input, this.#current);
      this.#closeFile();
      this.#kernel.useInput(input);
      this.#current = input;
    }
    return this.#scanner.prepare(this.#load(ticket, input));
  }

  #consume(prepared: PreparedChunk, consumer: RecordConsumer): void {
    const { ticket } = prepared.chunk;
    const scanned = this.#scanner.finish(prepared);
    if (prepared.hasUnendedLine) this.#report.unended.push(this.#inputsBefore + this.#input);
    for (const stretch of scanned.stretches) {
      this.#kernel.call.beginRecords(stretch.scanner, this.#inputsBefore + this.#input, stretch.offset);
      consumer.consume();
      this.#handleProblems(ticket, stretch);
    }
    if (scanned.stuck) this.#fail(ticket, { ...scanned.stuck, input: this.#input });
  }

  #load(ticket: number, input: PlannedInput): Chunk {
    const index = ticket - this.#firstTicket;
    const offset = input.start + index * this.#plan.chunkBytes;
    const { buffer } = this.#scanner;
    let length: number;
    if (input.path === undefined) {
      const slot = this.#feed.filledSlot(ticket);
      copyInto(buffer, 0, slot);
      length = slot.length;
    } else {
      length = Math.max(Math.min(buffer.length, input.end - offset), 0);
      this.#open(input).read(buffer.subarray(0, length), offset);
      this.#feed.addProgress(length);
    }
    const isLast = index === this.#feed.chunkCount(this.#input) - 1;
    const growth = (isLast && this.#file?.growthAt(input.end)) || "none";
    return { ticket, offset, length, firstLine: index === 0 ? input.firstLine : undefined, isLast, growth };
  }

  #open(input: PlannedInput): InputFile {
    if (this.#file) return this.#file;
    this.#file = new InputFile(input);
    // Closing it checks too, but may be a long way off.
    this.#file.check();
    return this.#file;
  }

  #handleProblems(ticket: number, stretch: Stretch): void {
    const kernel = this.#kernel;
    const problems = takeProblems(kernel);
    if (problems.length === 0) return;
    const fatal = fatalProblem(problems, this.#plan.skipsBadRecords);
    if (fatal) {
      const complaint = complaintOf(fatal, kernel, this.#plan.columns, this.#plan.inputs[this.#input].dialect);
      const line = stretch.line + kernel.call.countLines(stretch.start, fatal.recordStart);
      this.#fail(ticket, { ...complaint, input: this.#input, line });
    } else {
      addSkipped(this.#report.skipped, problems, kernel, { ...stretch, input: this.#inputsBefore + this.#input });
      this.#rejects?.add(ticket, this.#input, problems, kernel.bytes);
    }
  }

  #fail(ticket: number, failure: Failure): void {
    this.#report.failure ??= { ...failure, ticket };
    this.#feed.stopAfter(ticket);
  }

  #closeFile(): void {
    const file = this.#file;
    this.#file = undefined;
    file?.close();
  }
}
