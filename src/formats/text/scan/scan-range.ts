import { nowMs } from "../../../common/clock.js";
import type { FileVersion } from "../../../io/input/file-version.js";
import { InputFile } from "../../../io/input/input-file.js";
import { Source } from "../../../io/input/source.js";
import type { Kernel } from "../../../kernel/kernel.js";
import { UNCLOSED_QUOTE } from "../../bad-records/record-errors.js";
import type { ScanReport, SplitOptions } from "../../format.js";
import type { TextInput, TextPlan } from "../text-plan.js";
import { ChunkQueue, createQueueMemory } from "./chunk-queue.js";
import { pumpStreams } from "./pump.js";
import { ScanWorker } from "./scan-worker.js";
import { findSplitBoundary } from "./split-boundary.js";

const PROGRESS_EVERY_MS = 250;

export interface RangeSetup extends SplitOptions {
  plan: Omit<TextPlan, "inputs">;
}

/** The records between the split boundaries after `start` and `end`. A file that must be decoded is one range, with no end. */
export interface RangePart {
  input: TextInput & { path: string; version: FileVersion };
  start: number;
  end: number;
  /** Whether a record is known to begin at `start` itself. */
  isExact: boolean;
  /** How much of its result may travel back to the caller, instead of through the temporary folder. */
  inlineBytes: number;
}

/** Its lines count from 0 at `start`. Nothing in it holds until a record is known to begin there. */
export interface RangeReport extends ScanReport {
  start: number;
  /** Where the first record that it left begins, and on which line. */
  next: { offset: number; line: number };
}

/** Scans one range alone, and tells now and then how many of the file's bytes it has read. */
export async function scanRange(
  kernel: Kernel,
  part: RangePart,
  setup: RangeSetup,
  onProgress: (bytes: number) => void,
): Promise<RangeReport> {
  const { input } = part;
  const isStream = input.end === Infinity;
  const range = { ...input, ...(isStream ? { path: undefined } : locate(part)), firstLine: 0 };
  const plan = { ...setup.plan, inputs: [range] };
  const queue = new ChunkQueue(createQueueMemory(plan));
  const source = isStream ? new Source(input.name, input, plan.encoding) : undefined;
  const worker = new ScanWorker(kernel, { ...setup, format: "text", plan, queue: queue.memory });
  let dueMs = nowMs() + PROGRESS_EVERY_MS;
  worker.onChunk = () => {
    if (nowMs() < dueMs) return;
    dueMs = nowMs() + PROGRESS_EVERY_MS;
    onProgress(source?.rawBytesRead ?? queue.progressBytes);
  };
  try {
    const running = worker.run({ yields: false, sliceMs: Infinity });
    const report = await (source
      ? Promise.race([running, pumpStreams([source], plan, queue).then(() => running)])
      : running);
    if (source?.hasUnendedLine) report.unended.push(input.number);
    const { failure } = report;
    const { start, end } = range;
    if (failure?.text === UNCLOSED_QUOTE.text && end < input.end) {
      return { ...report, failure: undefined, start, next: { offset: failure.offset as number, line: failure.line } };
    }
    return { ...report, start, next: { offset: end, line: queue.nextLine } };
  } finally {
    queue.stopAfter(-1);
  }
}

function locate({ input, start, end, isExact }: RangePart): { start: number; end: number } {
  return InputFile.use(input, ({ descriptor }) => {
    const first = isExact ? start : findSplitBoundary(descriptor, start, input.end, input.dialect);
    const last = end < input.end ? findSplitBoundary(descriptor, end, input.end, input.dialect) : input.end;
    return { start: first, end: Math.max(first, last) };
  });
}
