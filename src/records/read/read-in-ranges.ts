// Machines cannot pass a turn from chunk to chunk as threads do. So each range guesses where its first record begins,
// and the caller checks the guesses in order: a range counts only if it begins where the one before left off.
import { Change } from "../../common/change.js";
import { MillraceError } from "../../common/errors.js";
import type { OwnTask } from "../../pool/own-task.js";
import type { LaneReport } from "./lane.js";
import { failureError } from "./problems.js";
import type { RangePart, RangeReport, RangeSetup } from "./range-lane.js";
import type { Reading } from "./read-all.js";

const FEWEST_CHUNKS = 32;
const MOST_CHUNKS = 512;
const INLINE_BYTES_PER_PART = 2 ** 20;

export interface RangeReading<Result> {
  /** Calls `readRange`. It is given a RangePart, and as `shared` the RangeSetup and what `share` returns. */
  task: OwnTask;
  /** About how many bytes all results together may hold, and how many one does. */
  inlineBytes: number;
  weigh(result: Result): number;
}

interface Range<Result> extends Omit<RangePart, "inlineBytes"> {
  /** Its share of the file's bytes, and how many of them were read. */
  bytes: number;
  readBytes: number;
  result?: Result & { report: RangeReport };
}

/** Reads the inputs in large ranges. Returns the reports in input order, or throws the first bad record's error. */
export async function readInRanges<Result extends { report: LaneReport }>(
  reading: Reading<Result>,
  { task, inlineBytes, weigh }: RangeReading<Result>,
): Promise<LaneReport[]> {
  const { workspace, sources, planned, settings } = reading;
  const { inputs: _, ...plan } = planned.plan;
  const setup: RangeSetup = {
    plan,
    encoding: settings.encoding,
    rejectsFolder: settings.rejects === undefined ? undefined : workspace.folder,
  };
  refuseStreams(reading);
  const totalBytes = sources.reduce((sum, { stats }) => sum + (stats?.size ?? 0), 0);
  const fresh = cutRanges(reading, totalBytes);
  const running = new Map<number, Range<Result>>();
  const unverified: Range<Result>[] = [];
  const reports: LaneReport[] = [];
  const change = new Change();
  let redo: Range<Result> | undefined;
  let next = { offset: 0, line: 0 };
  let [bytes, heldBytes, pieceCount] = [0, 0, 0];

  async function* parts(): AsyncGenerator<RangePart> {
    for (let index = 0; ; ) {
      const range = redo ?? fresh.next().value;
      if (range) {
        if (range !== redo) unverified.push(range);
        redo = undefined;
        running.set(index++, range);
        const { input, inputsBefore, start, end, isExact } = range;
        const room = Math.min(Math.max(inlineBytes - heldBytes, 0), INLINE_BYTES_PER_PART);
        yield { input, inputsBefore, start, end, isExact, inlineBytes: room };
      } else if (unverified.length > 0) await change.next();
      else return;
    }
  }

  function onEvent(readBytes: number, index: number): void {
    const range = running.get(index) as Range<Result>;
    const gain = Math.max(Math.min(readBytes, range.bytes) - range.readBytes, 0);
    range.readBytes += gain;
    bytes += gain;
  }

  function onResult(result: Result & { report: RangeReport }, index: number): void {
    onEvent(Infinity, index);
    (running.get(index) as Range<Result>).result = result;
    running.delete(index);
    heldBytes += weigh(result);
    while (unverified[0]?.result) verify(unverified[0], unverified[0].result);
    change.notify();
  }

  function verify(range: Range<Result>, result: Result & { report: RangeReport }): void {
    const { input, inputsBefore } = range;
    const { report } = result;
    if (range.start === input.start && range.isExact) next = { offset: input.start, line: input.firstLine };
    if (report.start !== next.offset) {
      heldBytes -= weigh(result);
      redo = Object.assign(range, { start: next.offset, isExact: true, result: undefined });
      return;
    }
    if (report.failure) throw failureError({ ...report.failure, line: next.line + report.failure.line }, input.name);
    for (const span of report.skipped.spans) span.line += next.line;
    next = { offset: report.next.offset, line: next.line + report.next.line };
    for (const piece of report.rejects?.pieces ?? [])
      Object.assign(piece, { input: inputsBefore, ticket: pieceCount++ });
    unverified.shift();
    reports.push(report);
    reading.onResult(result);
  }

  workspace.progress = () => ({ stage: "reading", bytes, totalBytes });
  const shared = { ...setup, ...reading.share(workspace.executor.concurrency) };
  await workspace.execute({ task, shared, parts: parts(), ordered: false, onResult, onEvent }, false);
  return reports;
}

function refuseStreams({ sources }: Pick<Reading<never>, "sources">): void {
  // An empty file is opened as a stream too.
  const stream = sources.find(({ path, rawBytesRead }) => path === undefined && rawBytesRead > 0);
  if (!stream) return;
  const message = `a cluster cannot read ${stream.name}: save it as a file that every worker can reach`;
  throw new MillraceError("UNSUPPORTED_INPUT", message, { position: { file: stream.name } });
}

/** Ranges shrink toward the end of the job, so that there are few of them and yet the workers finish together. */
function* cutRanges<Result>(
  { workspace, sources, planned: { plan } }: Reading<Result>,
  bytesLeft: number,
): Generator<Range<Result>, undefined> {
  for (const [inputsBefore, { path, version }] of sources.entries()) {
    if (path === undefined || version === undefined) continue;
    const input = { ...plan.inputs[inputsBefore], path, version, headerBytes: undefined };
    let start = input.start;
    do {
      const evenChunks = Math.ceil(bytesLeft / (2 * workspace.executor.concurrency) / plan.chunkBytes);
      const length = Math.min(Math.max(evenChunks, FEWEST_CHUNKS), MOST_CHUNKS) * plan.chunkBytes;
      const end = input.end === Infinity ? Infinity : Math.min(start + length, input.end);
      const isExact = start === input.start;
      const bytes = Math.min(end, version.size) - (isExact ? 0 : start);
      yield { input, inputsBefore, start, end, isExact, bytes, readBytes: 0 };
      bytesLeft -= bytes;
      start = end;
    } while (start < input.end);
  }
}
