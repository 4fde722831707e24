import { Keep, List, Opcode } from "../../kernel/abi.js";
import { Kernel } from "../../kernel/kernel.js";
import { Assembler } from "../../kernel/program.js";
import type { TaskContext } from "../../pool/executor.js";
import { appendRows, movablesOf, type OutputBuffer, takeBuffer } from "../buffer-pool.js";
import { CURSOR_BYTES, RunCollector } from "../runs/kernel-runs.js";
import type { Run } from "../runs/run.js";
import type { Outcome, Stage } from "./stage.js";

const LARGEST_TABLE_BYTES = 768 * 2 ** 20;
/** Runs that nearly fit the cache sort and gather fastest. */
const LARGEST_RECORD_RUN_BYTES = 24 * 2 ** 20;
const LARGEST_GROUP_RUN_BYTES = 32 * 2 ** 20;
const SMALLEST_RUN_BYTES = 4096;

/** A stage's program in a kernel on this thread, and what its sink has made so far. */
export class LoadedPipeline {
  readonly kernel: Kernel;
  readonly #stage: Stage;
  readonly #runs: RunCollector;
  #rows: OutputBuffer | undefined;

  constructor(stage: Stage, cursorBytes = CURSOR_BYTES) {
    const { program, sink, space } = stage;
    const kernel = new Kernel(program);
    [this.kernel, this.#stage] = [kernel, stage];
    kernel.load(sizedInstructions(stage, cursorBytes));
    const keyCount = sink.kind === "aggregate" ? sink.keyCount : 0;
    const numericKeys = (): boolean[] =>
      Array.from({ length: keyCount }, (_, key) => Boolean(kernel.call.isNumericKey(key)));
    this.#runs = new RunCollector(kernel, space, numericKeys);
  }

  /** Moves rows out of the kernel: by default, those that it has written. */
  collect(rows: Uint8Array = this.kernel.take(List.Rows)): void {
    this.#rows ??= takeBuffer(this.#stage.buffers);
    appendRows(this.#stage.buffers, this.#rows, rows);
  }

  /** Gives the runs since the last call. Later ones share no file with them. */
  endPass(): Run[] {
    this.#runs.changeFile();
    return this.#runs.take();
  }

  takeOutcome<Report>(report: Report, context: Pick<TaskContext, "transfer">): Outcome<Report> {
    const rows = this.#rows;
    this.#rows = undefined;
    if (rows) context.transfer(...movablesOf(rows));
    return { runs: this.#runs.take(), rows, rowCount: this.kernel.call.countedRows(), report };
  }

  /** Needed only when a run is left unfinished. */
  close(): void {
    this.#runs.close();
  }
}

/** The end of the program. It is made here because a cluster's worker has its own limit on memory. */
function sizedInstructions({ source, sink, budgetBytes }: Stage, cursorBytes: number): Uint8Array {
  const assembler = new Assembler();
  const sortsRecords = sink.kind === "sort" && source.kind !== "groups";
  const wantedBytes = sortsRecords
    ? Math.min(budgetBytes, LARGEST_RECORD_RUN_BYTES)
    : Math.min(budgetBytes / 4, LARGEST_GROUP_RUN_BYTES);
  const runBytes = Math.max(Math.floor(wantedBytes), SMALLEST_RUN_BYTES);
  if (sink.kind === "aggregate") {
    const tableBytes = Math.max(Math.min(budgetBytes - runBytes, LARGEST_TABLE_BYTES), 0);
    assembler.add(Opcode.Runs, [], [runBytes, Infinity]).add(Opcode.AggregateSink, [], [tableBytes, hashSeed()]);
  } else if (sink.kind === "sort") {
    assembler
      .add(Opcode.Runs, [], [runBytes, sink.mostRows])
      .add(Opcode.SortSink, [], [sink.keep, sink.inputBits, sink.offsetBits]);
  } else if (sink.kind === "reordered run") {
    assembler.add(Opcode.Runs, [], [runBytes, Infinity]);
  } else if (sink.kind === "write" && (source.kind === "splits" || source.kind === "groups")) {
    assembler.add(Opcode.WriteSink, [], [sink.order?.isCut ?? false]);
  }
  const keep = (sink.kind === "write" && sink.keep) || Keep.All;
  if (source.kind === "runs" || source.kind === "groups") assembler.add(Opcode.Merger, [], [cursorBytes, keep]);
  return assembler.code;
}

/** It keeps an input from being made to collide. No result depends on it. */
export function hashSeed(): number {
  return Math.floor(Math.random() * 2 ** 53) * 2047;
}
