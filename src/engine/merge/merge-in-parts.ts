import { Change } from "../../common/change.js";
import { MillraceError } from "../../common/errors.js";
import { untilAborted } from "../../common/until-aborted.js";
import { shiftLines } from "../../formats/bad-records/skipped.js";
import { OpenFiles } from "../../formats/text/cursor/input-text.js";
import { createBufferPool, deliverBuffer } from "../buffer-pool.js";
import type { Execution } from "../execute.js";
import type { Outcome, Stage } from "../pipeline/stage.js";
import { pipelineTask } from "../pipeline/task.js";
import { createRunSpace, threadBudget } from "../runs/run.js";
import { type CutPart, Cutter } from "./cutter.js";
import type { MergeReport, MergeSetup } from "./input-merger.js";

/** A cut costs a search in every input, and the last part keeps the other threads waiting. */
const CHUNKS_PER_PART = 32;
const LEAST_PARTS_PER_THREAD = 8;

/** A place in an input where a record is known to start. */
export interface Place {
  offset: number;
  line: number;
}

/** Moves `places` past the parts that were merged. It stops at one that fails, for the stream to find out why. */
export async function mergeInParts(
  { job, program, add }: Execution,
  setup: MergeSetup,
  threads: number,
  places: Place[],
): Promise<MergeReport[]> {
  const { workspace } = job;
  const { inputs, chunkBytes } = setup.plan;
  const budgetBytes = threadBudget(workspace, threads);
  const totalBytes = inputs.reduce((sum, { start, end }) => sum + end - start, 0);
  const evenBytes = Math.min(chunkBytes * CHUNKS_PER_PART, totalBytes / threads / LEAST_PARTS_PER_THREAD);
  const wantedBytes = Math.max(evenBytes, chunkBytes, (inputs.length * chunkBytes) / 16);
  const partBytes = Math.ceil(Math.min(wantedBytes, Math.max(budgetBytes / 8, 4096)));
  const buffers = createBufferPool(threads + 2, partBytes * 3);
  const files = new OpenFiles(setup.descriptors);
  const reports: MergeReport[] = [];
  const underWay: CutPart[] = [];
  const delivered = new Change();
  let hasFailed = false;

  async function* parts(): AsyncGenerator<CutPart> {
    try {
      for (const part of new Cutter(program, inputs, files).parts(partBytes)) {
        while (underWay.length >= buffers.slots.length) await delivered.next();
        if (hasFailed) return;
        underWay.push(part);
        yield part;
      }
    } catch (error) {
      if (!(error instanceof MillraceError)) throw error;
      await workspace.checkSignal();
    }
  }

  const onResult = async ({ report, rows }: Outcome<MergeReport | undefined>): Promise<void> => {
    hasFailed ||= report === undefined;
    if (report && !hasFailed) {
      if (rows) await untilAborted(deliverBuffer(buffers, rows, add), workspace.signal);
      shiftLines(report.skipped, (input) => places[input].line);
      for (const [index, { input, end }] of underWay[0].ranges.entries())
        places[input] = { offset: end, line: places[input].line + report.lines[index] };
      reports.push({ ...report, lines: [] });
    }
    underWay.shift();
    delivered.notify();
  };
  workspace.progress = () => {
    const bytes = places.reduce((sum, { offset }, input) => sum + offset - inputs[input].start, 0);
    return { stage: "merging", bytes, totalBytes };
  };
  const space = createRunSpace(workspace);
  const shared: Stage = {
    program,
    source: { kind: "sorted", setup },
    sink: { kind: "write" },
    space,
    buffers,
    budgetBytes,
  };
  await workspace
    .executeTogether({ task: pipelineTask(), shared, parts: parts(), ordered: true, onResult })
    .finally(() => files.close());
  return reports;
}
