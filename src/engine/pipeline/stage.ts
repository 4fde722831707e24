// A plan runs as a few stages. Each is one pipeline: a program, with a source and a sink, that threads run on its parts.
import type { ScanReport, SplitSetup } from "../../formats/format.js";
import type { RangeSetup } from "../../formats/text/scan/scan-range.js";
import type { InputSetup } from "../../formats/text/text-plan.js";
import type { Keep } from "../../kernel/abi.js";
import type { Program } from "../../kernel/program.js";
import type { BufferPool, OutputBuffer } from "../buffer-pool.js";
import type { MergeSetup } from "../merge/input-merger.js";
import type { Run, RunSpace } from "../runs/run.js";
import type { RowOrder } from "../scan/ordered-rows.js";

export type Source =
  /** The inputs' records, as any thread claims them. */
  | { kind: "splits"; setup: SplitSetup }
  /** The records of one range of a file, on a cluster. */
  | { kind: "range"; setup: RangeSetup }
  /** One range of keys of sorted inputs. */
  | { kind: "sorted"; setup: MergeSetup }
  /** One range of keys of runs: their entries, or the groups that those make up. */
  | { kind: "runs" }
  | { kind: "groups"; input: InputSetup };

export type Sink =
  /** These make runs. With no bits for an ordinal, ties go by the records' bytes. */
  | { kind: "aggregate"; keyCount: number }
  | { kind: "sort"; keep: Keep; inputBits: number; offsetBits: number; mostRows: number }
  | { kind: "longer run" }
  | { kind: "reordered run" }
  /** This gives rows. A scan's go out as events, in an order that its threads share. */
  | { kind: "write"; keep?: Keep; order?: RowOrder }
  /** The program has all the sink that it needs. */
  | { kind: "survey" };

/** Sent to workers, so it holds no functions. */
export interface Stage {
  program: Program;
  source: Source;
  sink: Sink;
  space: RunSpace;
  buffers: BufferPool;
  /** What each thread may use for its tables and sorting. */
  budgetBytes: number;
}

/** What a part gives. */
export interface Outcome<Report = ScanReport> {
  runs: Run[];
  rows: OutputBuffer | undefined;
  /** With the rows before an offset. */
  rowCount: number;
  report: Report;
}
