import { requireText, type ScanReport } from "../../formats/format.js";
import { withDescriptors } from "../../formats/text/cursor/input-text.js";
import { isPacked } from "../../formats/text/scan/pump.js";
import type { TextInput } from "../../formats/text/text-plan.js";
import { KeyKind, MAX_RECORD_BYTES } from "../../kernel/abi.js";
import type { MergeSink } from "../../query/plan/plan.js";
import type { Execution } from "../execute.js";
import type { Job } from "../job.js";
import { PACKED_FILE_BYTES, packedFilesAtOnce } from "../packed-files.js";
import { threadBudget } from "../runs/run.js";
import { checkLastLines } from "../scan/scan-stage.js";
import type { MergeSetup } from "./input-merger.js";
import { mergeInParts, type Place } from "./merge-in-parts.js";
import { mergeInStream } from "./merge-in-stream.js";
import { spoolInputs } from "./spool.js";

/** How many inputs stay open, which leaves room under a limit of 64. */
const OPEN_FILES = 16;
/** The pieces of all inputs should fit the cache together, but a read of less than the least is mostly overhead. */
const ALL_PIECES_BYTES = 2 ** 22;
const LEAST_PIECE_BYTES = 8192;
const LARGEST_WINDOW_BYTES = 2 ** 28;

/** Merges files side by side for as long as they can be cut, and whatever is left, or cannot be, in one stream. */
export async function runMerge(
  execution: Execution,
  { windowMs, keys }: MergeSink,
): Promise<{ reports: ScanReport[]; rowCount: number }> {
  const { job, scan } = execution;
  const { workspace, settings } = job;
  const { offset, limit } = execution.plan;
  const plan = requireText(scan, "a merge");
  const { inputs, chunkBytes } = plan;
  await spoolExcess(job, inputs);
  const canCut = windowMs === 0 && offset === 0 && limit === Infinity && inputs.every(({ path }) => path !== undefined);
  const threads = canCut ? workspace.threadsFor(scan.bytes) : 0;
  const inputBudget = threadBudget(workspace, threads) / inputs.length;
  const cachedBytes = Math.max(ALL_PIECES_BYTES / inputs.length, LEAST_PIECE_BYTES);
  const rest: Omit<MergeSetup, "descriptors"> = {
    plan,
    pieceBytes: Math.ceil(Math.min(chunkBytes / 2, cachedBytes, Math.max(inputBudget / 8, 512))),
    windowBytes: windowMs > 0 ? Math.min(Math.max(inputBudget / 4, MAX_RECORD_BYTES), LARGEST_WINDOW_BYTES) : undefined,
    isByTime: keys[0].kind === KeyKind.Time && !keys[0].descending && !keys[0].other,
    offset,
    end: offset + limit,
    rejectsFolder: settings.rejects === undefined ? undefined : workspace.folder,
  };
  const places = inputs.map(({ start, firstLine }): Place => ({ offset: start, line: firstLine }));
  const streamCount = inputs.filter(({ path }) => path === undefined).length;
  const reports = await withDescriptors(inputs, OPEN_FILES - streamCount, async (descriptors) => {
    const setup = { ...rest, descriptors };
    const inParts = threads > 0 ? await mergeInParts(execution, setup, threads, places) : [];
    return [...inParts, await mergeInStream(execution, setup, places)];
  });
  checkLastLines(job.sources, reports);
  workspace.endStage();
  return { reports, rowCount: reports.reduce((sum, { rowCount }) => sum + rowCount, 0) };
}

/** Compressed or re-encoded files that are too many to hold open are unpacked first. */
async function spoolExcess(job: Job, inputs: TextInput[]): Promise<void> {
  const { sources, workspace } = job;
  const packed = inputs.filter((input) => isPacked(input, sources[input.number]));
  if (packed.length > Math.min(Math.max(workspace.memoryBytes / 2 / PACKED_FILE_BYTES, 2), OPEN_FILES))
    await spoolInputs(job, packed, packedFilesAtOnce(workspace));
}
