import { MillraceError } from "../../common/errors.js";
import { diagnose, takeBadRecords } from "../../formats/bad-records/record-errors.js";
import type { ReaderPart, ScanReport } from "../../formats/format.js";
import { SPLIT_READERS } from "../../formats/readers.js";
import { TextCursor } from "../../formats/text/cursor/cursor.js";
import { FileText, OpenFiles } from "../../formats/text/cursor/input-text.js";
import { type RangePart, scanRange } from "../../formats/text/scan/scan-range.js";
import { useInput } from "../../formats/text/use-input.js";
import { Emitted } from "../../kernel/abi.js";
import type { Kernel } from "../../kernel/kernel.js";
import type { TaskContext } from "../../pool/executor.js";
import type { Pausable } from "../../pool/own-task.js";
import type { CutPart } from "../merge/cutter.js";
import { InputMerger, type MergeReport, type MergeSetup } from "../merge/input-merger.js";
import { withRuns } from "../runs/kernel-runs.js";
import { type MergePart, rangeBytes } from "../runs/merge-parts.js";
import { privateRunSpace } from "../runs/run.js";
import { OrderedRows } from "../scan/ordered-rows.js";
import { LoadedPipeline } from "./loaded-pipeline.js";
import type { Outcome, Stage } from "./stage.js";

type Context = TaskContext<Stage, unknown, { pipeline: LoadedPipeline; merger: InputMerger }> & Pausable;

/** The one task of every job on files: it runs a stage's pipeline on one part of its source. */
export function runPipeline(
  part: ReaderPart | RangePart | CutPart | MergePart,
  context: Context,
): Promise<Outcome<unknown>> {
  const { shared: stage, state, emit } = context;
  const { source, sink, space, buffers } = stage;
  if (source.kind === "splits") {
    return scan(stage, context, (kernel) => {
      const output =
        sink.kind === "write" && sink.order ? new OrderedRows(kernel, sink.order, buffers, emit) : undefined;
      return SPLIT_READERS[source.setup.format](kernel, source.setup as never, part as ReaderPart, output);
    });
  }
  if (source.kind === "range") {
    const range = part as RangePart;
    const alone = { ...stage, space: privateRunSpace(space.folder, range.inlineBytes) };
    return scan(alone, context, (kernel) => scanRange(kernel, range, source.setup, emit));
  }
  state.pipeline ??= new LoadedPipeline(stage);
  return source.kind === "sorted"
    ? mergeInputs(part as CutPart, source.setup, state.pipeline, context)
    : mergeRuns(part as MergePart, state.pipeline, context);
}

async function scan(stage: Stage, context: Context, read: (kernel: Kernel) => Promise<ScanReport>): Promise<Outcome> {
  const pipeline = new LoadedPipeline(stage);
  try {
    const report = await read(pipeline.kernel);
    if (!report.failure) pipeline.kernel.call.flushSink();
    return pipeline.takeOutcome(report, context);
  } finally {
    pipeline.close();
    pipeline.kernel.release();
  }
}

async function mergeRuns(part: MergePart, pipeline: LoadedPipeline, context: Context): Promise<Outcome<undefined>> {
  const { kernel } = pipeline;
  const { call } = kernel;
  const { source, sink } = context.shared;
  call.setQuota(part.offset ?? 0, part.end ?? Infinity);
  const merging = withRuns(kernel, part, async () => {
    if (source.kind === "groups") {
      useInput(kernel, source.input);
      call.consumeGroups();
      throwFirstError(kernel);
      call.flushSink();
      if (sink.kind === "write") pipeline.collect();
    } else if (sink.kind === "reordered run") {
      call.rekeyRuns(kernel.put(Uint8Array.from(part.numericKeys ?? [], Number))[0]);
    } else if (sink.kind === "longer run") {
      call.beginMergedRun(rangeBytes(part));
      while (call.continueMergedRun()) await context.pause?.();
    } else {
      for (let state = Emitted.Full; state !== Emitted.Done; await context.pause?.()) {
        state = call.emit(false);
        pipeline.collect();
      }
    }
  });
  await merging.finally(() => pipeline.close());
  return pipeline.takeOutcome(undefined, context);
}

/** A group is no record, so it has no line, and cannot be skipped. */
function throwFirstError(kernel: Kernel): void {
  const [first] = takeBadRecords(kernel);
  if (!first) return;
  const { code, text, advice, column } = diagnose(first, kernel);
  const place = column ? `, from column ${column}` : "";
  throw new MillraceError(code, `in the result${place}: ${text}${code === "AMBIGUOUS_INPUT" ? `: ${advice}` : ""}`);
}

/** Gives no report if the files or the cuts are not as they should be. */
async function mergeInputs(
  { ranges, low, high }: CutPart,
  setup: MergeSetup,
  pipeline: LoadedPipeline,
  context: Context,
): Promise<Outcome<MergeReport | undefined>> {
  context.state.merger ??= new InputMerger(pipeline.kernel, setup);
  const files = new OpenFiles(setup.descriptors);
  const cursors = ranges.map(({ input: place, start, end }) => {
    const input = setup.plan.inputs[place];
    return new TextCursor(input, new FileText(files, input, start, end), 0, setup.pieceBytes);
  });
  const add = (rows: Uint8Array): Promise<void> | undefined => {
    pipeline.collect(rows);
    return context.pause?.();
  };
  try {
    return pipeline.takeOutcome(await context.state.merger.merge(cursors, add, { low, high }), context);
  } catch (error) {
    if (error instanceof MillraceError) return pipeline.takeOutcome(undefined, context);
    throw error;
  } finally {
    files.close();
  }
}
