// All that a thread needs in order to read a job's text. It is sent to workers, so it holds no functions.
import type { FileVersion } from "../../io/input/file-version.js";
import type { AmbiguousMarks, MarkEvidence, RecordMode, TimePlace } from "../../kernel/abi.js";
import type { Dialect } from "./dialect.js";
import type { TotalsRule } from "./totals-row.js";

export type DecimalMark = "." | ",";

/** kernel/number/style.ts explains the fields. */
export interface NumberStyle {
  mark: DecimalMark;
  isGuess: boolean;
  ambiguousMarks: AmbiguousMarks;
  evidence: MarkEvidence;
}

export interface LogStyle {
  place: TimePlace;
  /** Whether most of its times have a zone or an offset. */
  hasOffsets: boolean;
}

/** What the kernel must know of the input that it reads. */
export interface InputSetup {
  dialect: Dialect;
  /** Its place among the job's inputs. */
  number?: number;
  /** For each of the program's columns: its field, and its style if it is read as numbers. */
  fields?: number[];
  styles?: (NumberStyle | undefined)[];
  /** How its records get into the output; as cells, by default. */
  mode?: RecordMode;
  /** Whether a line that ends in CRLF among LFs stays so. */
  keepsCr?: boolean;
  label?: string;
  logStyle?: LogStyle;
}

export interface TextInput extends InputSetup {
  number: number;
  fields: number[];
  name: string;
  /** Set when any thread can read any part of it; otherwise it is a stream. */
  path: string | undefined;
  /** Set for a regular file. */
  version: FileVersion | undefined;
  /** The offsets of its records in its text. The end of a stream is not known. */
  start: number;
  end: number;
  totals: TotalsRule | undefined;
  firstLine: number;
  headerBytes: Uint8Array | undefined;
  isEmpty: boolean;
  /** Whether its records could go under the first input's header as they are. */
  isLikeFirst: boolean;
}

export interface TextPlan {
  inputs: TextInput[];
  chunkBytes: number;
  skipsBadRecords: boolean;
  /** The encoding that the user named. */
  encoding: string | undefined;
}
