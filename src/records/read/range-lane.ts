import { nowMs } from "../../common/clock.js";
import type { FileVersion } from "../input/file-version.js";
import { InputFile } from "../input/input-file.js";
import { Source } from "../input/source.js";
import type { PlannedInput, ReadPlan } from "../plan.js";
import { createFeedMemory, Feed } from "./feed.js";
import { findSeam } from "./find-seam.js";
import { Lane, type LaneReport, type RecordConsumer } from "./lane.js";
import { UNCLOSED_QUOTE } from "./problems.js";
import { pumpStreams } from "./pump.js";
import type { RecordKernel } from "./record-kernel.js";

const PROGRESS_EVERY_MS = 250;

export interface RangeSetup {
  plan: Omit<ReadPlan, "inputs">;
  encoding: string | undefined;
  rejectsFolder: string | undefined;
}

/** The records between the seams after `start` and `end`. A file that must be decoded is one range, with no end. */
export interface RangePart {
  input: PlannedInput & { path: string; version: FileVersion };
  inputsBefore: number;
  start: number;
  end: number;
  /** Whether a record is known to begin at `start` itself. */
  isExact: boolean;
  /** How much of its result may travel back to the caller, instead of through the temporary folder. */
  inlineBytes: number;
}

/** Its lines count from 0 at `start`. Nothing in it holds until a record is known to begin there. */
export interface RangeReport extends LaneReport {
  start: number;
  /** Where the first record that it left begins, and on which line. */
  next: { offset: number; line: number };
}

/** Reads one range with a lane of its own, and tells now and then how many of the file's bytes it has read. */
export async function readRange(
  kernel: RecordKernel,
  part: RangePart,
  { plan: common, encoding, rejectsFolder }: RangeSetup,
  consumer: RecordConsumer,
  onProgress: (bytes: number) => void,
): Promise<RangeReport> {
  const { input, inputsBefore } = part;
  const isStream = input.end === Infinity;
  const range = { ...input, ...(isStream ? { path: undefined } : locate(part)), firstLine: 0 };
  const plan = { ...common, inputs: [range] };
  const feed = new Feed(createFeedMemory(plan));
  const source = isStream ? new Source(input.name, input, encoding) : undefined;

  let dueMs = nowMs() + PROGRESS_EVERY_MS;
  const consume = (): void => {
    consumer.consume();
    if (nowMs() < dueMs) return;
    dueMs = nowMs() + PROGRESS_EVERY_MS;
    onProgress(source?.rawBytesRead ?? feed.progressBytes);
  };
  try {
    const lane = new Lane(kernel, { plan, feed: feed.memory, rejectsFolder, inputsBefore });
    const running = lane.run({ yields: false, sliceMs: Infinity }, { ...consumer, consume });
    const report = await (source
      ? Promise.race([running, pumpStreams([source], plan, feed).then(() => running)])
      : running);
    if (source?.hasUnendedLine) report.unended.push(inputsBefore);
    const { failure } = report;
    const { start, end } = range;
    if (failure?.text === UNCLOSED_QUOTE.text && end < input.end) {
      return { ...report, failure: undefined, start, next: { offset: failure.offset as number, line: failure.line } };
    }
    return { ...report, start, next: { offset: end, line: feed.nextLine } };
  } finally {
    feed.stopAfter(-1);
  }
}

function locate({ input, start, end, isExact }: RangePart): { start: number; end: number } {
  return InputFile.use(input, ({ descriptor }) => {
    const first = isExact ? start : findSeam(descriptor, start, input.end, input.dialect);
    const last = end < input.end ? findSeam(descriptor, end, input.end, input.dialect) : input.end;
    return { start: first, end: Math.max(first, last) };
  });
}
