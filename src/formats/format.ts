// What the engine needs of an input format. On the calling thread it gives a schema and splits; on any thread it reads
// splits into the kernel's batches.
import { MillraceError } from "../common/errors.js";
import type { Evidence } from "../kernel/evidence.js";
import type { Expression } from "../kernel/expression.js";
import type { Kernel } from "../kernel/kernel.js";
import type { Assembler } from "../kernel/program.js";
import type { NameHint } from "../query/query.js";
import type { Schema } from "../query/schema.js";
import type { Failure } from "./bad-records/record-errors.js";
import type { RejectLog } from "./bad-records/rejects.js";
import type { Skipped } from "./bad-records/skipped.js";
import type { Dialect } from "./text/dialect.js";
import type { DecimalMark, InputSetup, NumberStyle, TextPlan } from "./text/text-plan.js";

export interface DatasetRequest {
  /** The names that the query uses, which help to find a header and a delimiter. */
  hints: NameHint[];
  signal?: AbortSignal;
  /** Set when the inputs are logs, to be merged by the times in their lines. */
  logs?: { isJsonOutput: boolean };
}

/** How an input is saved. */
export interface SavedForm {
  name: string;
  syntax: Dialect["syntax"];
  delimiter: string;
  hasHeader: boolean;
}

/** A job's inputs, once the first has shown its columns. */
export interface Dataset {
  readonly schema: Schema;
  /** Of the input at this place, or else of the first that is not empty. */
  formOf(place?: number): Promise<SavedForm>;
  /** The seconds since 1970 of a time that the user wrote. */
  parseTime(text: string): string | undefined;
  /** Finds the columns in every input. A job that starts again asks again. */
  scan(request: ScanRequest): Promise<Scan>;
}

export interface ScanRequest {
  columns: Expression[];
  /** The keys of those that are read as numbers, and as times. */
  numbers: Set<string>;
  times: Set<string>;
  /** Whether any number is read from computed text. */
  readsComputedNumbers: boolean;
}

/** One reading of all inputs. */
export interface Scan {
  readonly columns: Expression[];
  readonly columnNames: string[];
  /** About how much there is to read; infinite when a stream has not shown its end. */
  readonly bytes: number;
  /** For each input: the offset at which its records end, and what must go above them in a file of rejects. */
  readonly inputs: { end: number; headerBytes: Uint8Array | undefined }[];
  /** Set for text, which alone can also be merged, or read in ranges on a cluster. */
  readonly text?: TextPlan;
  /** Whether it has guessed how values are written. */
  readonly hasGuesses: boolean;
  /** Those that the columns read as numbers are known to have. */
  readonly decimalMarks: DecimalMark[];
  /** Whether every input's records could go under the first one's header as they are. */
  readonly areAlike: boolean;
  /** Throws unless all inputs have the same columns. */
  checkSameColumns(): void;
  /** For a job whose rows are made from single records. */
  prepareRecords(use: RecordUse): Promise<OwnFormat>;
  /** Begins a program with its columns. */
  declare(assembler: Assembler): void;
  /** How finished groups read the inputs' values that they hold, given the keys of those that are numbers and times. */
  rereading(numbers: Set<string>, times: Set<string>): { numberStyle: NumberStyle; input: InputSetup };
  split(options: SplitOptions, spread: Spread): Splits;
  /** Takes what all records have shown. Returns whether the next scan will read some values differently. */
  revise(evidence: Evidence[]): boolean;
  /** The error for a column that is in use and that no record had, unless there were no records. */
  unseenError(column: number): MillraceError | undefined;
}

export interface RecordUse {
  /** Whether records go out with their own bytes, as cells, or not at all. */
  mode: "bytes" | "cells" | "none";
  /** The places of the columns whose cells go out as they are. */
  written: number[];
  /** Whether each record is marked with its file. */
  isLabelled: boolean;
  findsLogTimes: boolean;
}

/** How rows are written when no format is asked for. */
export interface OwnFormat {
  style: "csv" | "jsonl";
  delimiter: string | undefined;
  lineEnd: string;
  /** What goes above records that keep their bytes. */
  header(): Uint8Array;
}

export interface SplitOptions {
  /** Where to keep the bad records, if they are wanted. */
  rejectsFolder: string | undefined;
  /** Passes over every record that it can, since only the evidence is wanted. */
  isSurvey: boolean;
}

/** How far the reading may spread. */
export interface Spread {
  /** How many compressed files may be open at once. */
  openFiles: number;
  /** Into how many lanes the inputs may be dealt. Lanes are read side by side, so their splits have no common order. */
  lanes: number;
  /** How many readers may hold very long records. */
  longReaders: number;
}

/** The calling thread's handle on the splits, which the readers of a lane claim in order. */
export interface Splits {
  readonly shared: SplitSetup;
  readonly laneCount: number;
  readonly mostReaders: number;
  /** Whether `feed` keeps the calling thread too busy to read. */
  readonly needsFeeding: boolean;
  readonly hasUnclaimed: boolean;
  readonly readBytes: number;
  /** Supplies the splits of streams. A lane whose stream fails ends after the splits that it has. */
  feed(onError: (error: unknown) => void): Promise<void>;
  stop(): void;
}

/** Sent to the readers, so it holds no functions. */
export interface SplitSetup {
  format: "text";
}

export interface ReaderPart {
  /** On the calling thread, a reader lets the event loop run now and then. */
  yields: boolean;
  /** On a pool that others use too, a reader ends after this long, and a new one queues behind their work. */
  sliceMs: number;
  /** It keeps to one lane: this one, or the next that has splits left. */
  lane: number;
}

/** For a pipeline that writes rows as it reads. Each wait is short, so that the reader can look whether to go on. */
export interface SplitOutput {
  /** Resolves to whether the output has caught up enough for this split to begin. */
  awaitRoom(sequence: number): Promise<boolean>;
  /** Once the earlier splits are counted, resolves to the offset of the last record that the limit wants, or Infinity. */
  awaitCutoff(sequence: number): Promise<number | undefined>;
  send(sequence: number): void;
}

export interface ScanReport {
  /** The first in the splits that this reader took. */
  failure?: Failure & { sequence: number; offset?: number };
  skipped: Skipped;
  /** The inputs whose last line had no line end. */
  unended: number[];
  rejects?: RejectLog;
  evidence: Evidence;
}

export type SplitReader = (kernel: Kernel, setup: never, part: ReaderPart, output?: SplitOutput) => Promise<ScanReport>;

export function requireText({ text }: Scan, job: string): TextPlan {
  if (text) return text;
  throw new MillraceError("UNSUPPORTED_INPUT", `${job} reads only text files`);
}
