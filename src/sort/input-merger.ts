import { MillraceError } from "../common/errors.js";
import type { Address } from "../records/kernel/exports.js";
import { MAX_RECORD_BYTES, ORDINAL_OFFSET_BITS } from "../records/limits.js";
import {
  type Complaint,
  complaintOf,
  failureError,
  fatalProblem,
  RECORD_TOO_LONG,
  takeProblems,
  UNCLOSED_QUOTE,
} from "../records/read/problems.js";
import { type RejectLog, RejectWriter } from "../records/read/rejects.js";
import { addSkipped, noneSkipped, type Skipped } from "../records/read/skipped.js";
import { ALL_KEYS, type KeyRange, NO_BOUND } from "../runs/key-range.js";
import type { Arrangement } from "./arrange.js";
import type { Descriptors, InputText } from "./input-text.js";
import { KEEP, type Terms } from "./options.js";
import { OrderKernel } from "./order-kernel.js";
import { type Piece, PieceScanner } from "./piece-scanner.js";

/** What the kernel's `emit` returns, other than an input to feed. */
export const EMITTED = { done: -1, full: -2 } as const;

const QUOTED_CHARACTERS = 100;
/** Rejects are put in order by one number: their input, and a fraction for their offset. */
const OFFSET_SCALE = 2 ** -ORDINAL_OFFSET_BITS;

export interface MergeRules {
  /** Whether equal keys in an input are out of order. */
  isStrict: boolean;
  windowMs: number;
  since?: Uint8Array;
  until?: Uint8Array;
}

export interface MergeSetup extends MergeRules, Pick<Terms, "keep" | "limit"> {
  arrangement: Arrangement;
  pieceBytes: number;
  /** The most that one input's window may hold. */
  windowBytes: number;
  descriptors: Descriptors;
  rejectsFolder: string | undefined;
}

/** A place in an input where a record is known to start. */
export interface Place {
  offset: number;
  line: number;
}

/** How far one input has been read. */
export interface Reading {
  input: number;
  text: InputText;
  line: number;
  hasEnded?: boolean;
}

export interface MergeOutcome {
  rowCount: number;
  skipped: Skipped;
  /** The inputs whose last line had no line end. */
  unended: number[];
  rejects: RejectLog | undefined;
  /** The line that each reading reached. */
  lines: number[];
  /** For each column, whether a JSON record had it. */
  seen: boolean[];
}

/** Merges sorted inputs, or ranges of them, on one thread, and checks their order as it goes. */
export class InputMerger {
  readonly #setup: MergeSetup;
  readonly #kernel: OrderKernel;
  readonly #scanner: PieceScanner;
  readonly #merger: Address;
  readonly #emitter: Address;
  readonly #intakes: Address[] = [];
  #skipped = noneSkipped();
  #unended: number[] = [];
  #rejects: RejectWriter | undefined;
  #high = NO_BOUND;

  constructor(setup: MergeSetup) {
    const kernel = new OrderKernel(setup.arrangement);
    [this.#setup, this.#kernel, this.#scanner] = [setup, kernel, new PieceScanner(kernel)];
    this.#merger = kernel.call.newMerger(0);
    this.#emitter = kernel.call.newEmitter(KEEP[setup.keep]);
    if (setup.since) kernel.call.setEmitterBound(this.#emitter, false, ...kernel.put(setup.since));
    if (setup.until) kernel.call.setEmitterBound(this.#emitter, true, ...kernel.put(setup.until));
  }

  /**
   * `add` is called after every piece, and its rows are valid until it returns or awaits. A key that is not below
   * `high` is an error; none may be below `low`.
   */
  async merge(
    readings: Reading[],
    add: (rows: Uint8Array) => void | Promise<void>,
    { low, high }: KeyRange = ALL_KEYS,
  ): Promise<MergeOutcome> {
    const { call } = this.#kernel;
    const { rejectsFolder, limit } = this.#setup;
    const emitter = this.#emitter;
    this.#skipped = noneSkipped();
    this.#unended = [];
    this.#high = high;
    this.#rejects = rejectsFolder === undefined ? undefined : new RejectWriter(rejectsFolder);
    let rejects: RejectLog | undefined;
    try {
      for (let place = 0; place < readings.length; place++) await this.#begin(readings[place], place);
      let depth = 0;
      while (depth < low.length && low[depth] === high[depth]) depth++;
      call.openFedMerger(this.#merger, readings.length, depth);
      call.beginEmitting(emitter, limit);
      await this.#drain(readings, add);
    } finally {
      rejects = this.#rejects?.close();
    }
    const seen = this.#kernel.seenColumns;
    const lines = readings.map(({ line }) => line);
    return {
      rowCount: call.emittedCount(emitter),
      skipped: this.#skipped,
      unended: this.#unended,
      rejects,
      lines,
      seen,
    };
  }

  #begin(reading: Reading, place: number): Promise<void> {
    const { call } = this.#kernel;
    const { windowMs, isStrict } = this.#setup;
    this.#intakes[place] ??= call.newIntake(BigInt(Math.round(windowMs * 1e6)), isStrict);
    call.resetIntake(this.#intakes[place]);
    return this.#feed(reading, place);
  }

  /** Written into `merge`, this loop would make V8 spend 40 ms a thread optimising that. */
  async #drain(readings: Reading[], add: (rows: Uint8Array) => void | Promise<void>): Promise<void> {
    const { call } = this.#kernel;
    for (let state = 0; state !== EMITTED.done; ) {
      state = call.emit(this.#emitter, this.#merger, true);
      await add(this.#kernel.take(call.emittedRows(this.#emitter)));
      if (state >= 0) await this.#feed(readings[state], state);
    }
  }

  /** Reads on until the merger has more entries of this input, or the input ends. */
  async #feed(reading: Reading, place: number): Promise<void> {
    const { call } = this.#kernel;
    const { text } = reading;
    const { pieceBytes, arrangement } = this.#setup;
    const intake = this.#intakes[place];
    for (let bytes = pieceBytes; !reading.hasEnded; ) {
      if (text.gather) await text.gather(bytes);
      const piece = this.#scanner.scan(arrangement.plan.inputs[reading.input], text, bytes);
      this.#take(reading, intake, piece);
      text.offset += piece.end - piece.start;
      reading.line += piece.lineCount;
      reading.hasEnded = piece.isLast;
      if (piece.isLast) this.#checkEnd(reading, intake, piece);
      else if (piece.end > piece.start) bytes = pieceBytes;
      else if (bytes > MAX_RECORD_BYTES) throw this.#failure(reading, RECORD_TOO_LONG);
      else bytes = Math.min(bytes * 2, MAX_RECORD_BYTES + 2);
      if (call.feedMerger(this.#merger, place, intake, piece.isLast)) return;
      this.#checkHeld(reading, intake);
    }
  }

  #take(reading: Reading, intake: Address, piece: Piece): void {
    const kernel = this.#kernel;
    const { plan } = this.#setup.arrangement;
    const refused = kernel.call.takeRecords(intake) >>> 0;
    const problems = takeProblems(kernel);
    kernel.checkNothingIsLost();
    const linesTo = (record: Address): number => kernel.call.countLines(piece.start, record);
    const fatal = fatalProblem(problems, plan.skipsBadRecords);
    if (fatal && !(refused && refused < fatal.recordStart)) {
      const complaint = complaintOf(fatal, kernel, plan.columns, plan.inputs[reading.input].dialect);
      throw this.#failure(reading, complaint, linesTo(fatal.recordStart));
    }
    if (refused) throw this.#failure(reading, this.#disorder(intake), linesTo(refused));
    if (problems.length === 0) return;
    addSkipped(this.#skipped, problems, kernel, { input: reading.input, start: piece.start, line: reading.line });
    this.#rejects?.add(reading.input + reading.text.offset * OFFSET_SCALE, reading.input, problems, kernel.bytes);
  }

  #checkEnd(reading: Reading, intake: Address, piece: Piece): void {
    const kernel = this.#kernel;
    if (piece.hasUnendedLine) this.#unended.push(reading.input);
    if (piece.end < piece.limit && !piece.hasGrown) throw this.#failure(reading, UNCLOSED_QUOTE);
    const { name: file } = this.#setup.arrangement.plan.inputs[reading.input];
    if (kernel.call.lacksTime(intake)) {
      const message = `${file} has no line with a time: give its pattern with --date-format`;
      throw new MillraceError("BAD_RECORD", message, { position: { file } });
    }
    if (this.#high.length > 0 && !kernel.call.endsBelow(intake, ...kernel.put(this.#high)))
      throw this.#failure(reading, { code: "NOT_SORTED", text: "the key lies past the end of its range" });
  }

  #checkHeld(reading: Reading, intake: Address): void {
    const { windowMs, windowBytes } = this.#setup;
    if (this.#kernel.call.heldBytes(intake) <= (windowMs > 0 ? windowBytes : 4 * MAX_RECORD_BYTES)) return;
    const text =
      windowMs > 0
        ? "the window holds more than fits in memory: narrow --window, or raise --memory"
        : `over ${(4 * MAX_RECORD_BYTES) / 2 ** 20} MiB of lines have no time: give its pattern with --date-format`;
    throw this.#failure(reading, { code: "LIMIT_EXCEEDED", text });
  }

  #disorder(intake: Address): Complaint {
    const kernel = this.#kernel;
    const { call } = kernel;
    const out = call.newByteList(256);
    const [key, earlier] = [call.refusedKey(intake), call.greatestKey(intake)].map((list) => {
      call.printSortKey(list, out);
      const text = kernel.take(out).toString();
      return `"${text.length > QUOTED_CHARACTERS ? `${text.slice(0, QUOTED_CHARACTERS)}…` : text}"`;
    });
    const { keys, plan } = this.#setup.arrangement;
    let advice = ": sort it by the same keys first";
    if (plan.inputs[0].mode === "none") advice = "";
    else if (keys[0].kind === "time" && !keys[0].descending && earlier !== '""')
      advice = `: if the file is only slightly out of order, give --window ${Math.max(Math.ceil(call.lateness(intake)), 1)}s or more`;
    return { code: "NOT_SORTED", text: `out of order, as ${key} comes after ${earlier}${advice}` };
  }

  #failure({ input, line }: Reading, complaint: Complaint, linesOn = 0): MillraceError {
    return failureError({ ...complaint, line: line + linesOn }, this.#setup.arrangement.plan.inputs[input].name);
  }
}
