// Machines cannot pass a turn from chunk to chunk as threads do. So each range guesses where its first record begins,
// and the caller checks the guesses in order: a range counts only if it begins where the one before left off.
import { Change } from "../../common/change.js";
import { MillraceError } from "../../common/errors.js";
import { failureError } from "../../formats/bad-records/record-errors.js";
import { shiftLines } from "../../formats/bad-records/skipped.js";
import { requireText, type Scan, type SplitOptions } from "../../formats/format.js";
import type { RangePart, RangeReport } from "../../formats/text/scan/scan-range.js";
import type { TextPlan } from "../../formats/text/text-plan.js";
import type { Source } from "../../io/input/source.js";
import { NO_BUFFERS } from "../buffer-pool.js";
import type { Job } from "../job.js";
import type { Outcome, Stage } from "../pipeline/stage.js";
import { pipelineTask } from "../pipeline/task.js";
import { heldBytes, sendableBytes, threadBudget } from "../runs/run.js";

const FEWEST_CHUNKS = 32;
const MOST_CHUNKS = 512;
const INLINE_BYTES_PER_PART = 2 ** 20;

interface Range extends Omit<RangePart, "inlineBytes"> {
  /** Its share of the file's bytes, and how many of them were read. */
  bytes: number;
  readBytes: number;
  outcome?: Outcome<RangeReport>;
}

/** Reads the inputs in large ranges. Returns the outcomes in input order, or throws the first bad record's error. */
export async function scanInRanges(
  job: Job,
  scan: Scan,
  { program, sink, space }: Pick<Stage, "program" | "sink" | "space">,
  options: SplitOptions,
): Promise<Outcome[]> {
  const { workspace, sources } = job;
  const text = requireText(scan, "a cluster");
  refuseStreams(sources);
  const totalBytes = sources.reduce((sum, { stats }) => sum + (stats?.size ?? 0), 0);
  const fresh = cutRanges(job, text, totalBytes);
  const running = new Map<number, Range>();
  const unverified: Range[] = [];
  const outcomes: Outcome[] = [];
  const change = new Change();
  let redo: Range | undefined;
  let next = { offset: 0, line: 0 };
  let [bytes, inlineBytes, pieceCount] = [0, 0, 0];

  async function* parts(): AsyncGenerator<RangePart> {
    for (let index = 0; ; ) {
      const range = redo ?? fresh.next().value;
      if (range) {
        if (range !== redo) unverified.push(range);
        redo = undefined;
        running.set(index++, range);
        const { input, start, end, isExact } = range;
        const room = Math.min(Math.max(sendableBytes(workspace) - inlineBytes, 0), INLINE_BYTES_PER_PART);
        yield { input, start, end, isExact, inlineBytes: room };
      } else if (unverified.length > 0) await change.next();
      else return;
    }
  }

  function onEvent(readBytes: number, index: number): void {
    const range = running.get(index) as Range;
    const gain = Math.max(Math.min(readBytes, range.bytes) - range.readBytes, 0);
    range.readBytes += gain;
    bytes += gain;
  }

  function onResult(outcome: Outcome<RangeReport>, index: number): void {
    onEvent(Infinity, index);
    (running.get(index) as Range).outcome = outcome;
    running.delete(index);
    inlineBytes += heldBytes(outcome.runs);
    while (unverified[0]?.outcome) verify(unverified[0], unverified[0].outcome);
    change.notify();
  }

  function verify(range: Range, outcome: Outcome<RangeReport>): void {
    const { input } = range;
    const { report } = outcome;
    if (range.start === input.start && range.isExact) next = { offset: input.start, line: input.firstLine };
    if (report.start !== next.offset) {
      inlineBytes -= heldBytes(outcome.runs);
      redo = Object.assign(range, { start: next.offset, isExact: true, outcome: undefined });
      return;
    }
    if (report.failure) throw failureError({ ...report.failure, line: next.line + report.failure.line }, input.name);
    shiftLines(report.skipped, () => next.line);
    next = { offset: report.next.offset, line: next.line + report.next.line };
    for (const piece of report.rejects?.pieces ?? []) piece.sequence = pieceCount++;
    unverified.shift();
    outcomes.push(outcome);
  }

  workspace.progress = () => ({ stage: "reading", bytes, totalBytes });
  const { inputs: _, ...plan } = text;
  const source = { kind: "range", setup: { plan, ...options } } as const;
  const shared: Stage = { program, source, sink, space, buffers: NO_BUFFERS, budgetBytes: threadBudget(workspace, 1) };
  await workspace.execute({ task: pipelineTask(), shared, parts: parts(), ordered: false, onResult, onEvent }, false);
  return outcomes;
}

function refuseStreams(sources: Source[]): void {
  // An empty file is opened as a stream too.
  const stream = sources.find(({ path, rawBytesRead }) => path === undefined && rawBytesRead > 0);
  if (!stream) return;
  const message = `a cluster cannot read ${stream.name}: save it as a file that every worker can reach`;
  throw new MillraceError("UNSUPPORTED_INPUT", message, { position: { file: stream.name } });
}

/** Ranges shrink toward the end of the job, so that there are few of them and yet the workers finish together. */
function* cutRanges({ workspace, sources }: Job, plan: TextPlan, bytesLeft: number): Generator<Range, undefined> {
  for (const [place, { path, version }] of sources.entries()) {
    if (path === undefined || version === undefined) continue;
    const input = { ...plan.inputs[place], path, version, headerBytes: undefined };
    let start = input.start;
    do {
      const evenChunks = Math.ceil(bytesLeft / (2 * workspace.executor.concurrency) / plan.chunkBytes);
      const length = Math.min(Math.max(evenChunks, FEWEST_CHUNKS), MOST_CHUNKS) * plan.chunkBytes;
      const end = input.end === Infinity ? Infinity : Math.min(start + length, input.end);
      const isExact = start === input.start;
      const bytes = Math.min(end, version.size) - (isExact ? 0 : start);
      yield { input, start, end, isExact, bytes, readBytes: 0 };
      bytesLeft -= bytes;
      start = end;
    } while (start < input.end);
  }
}
