import { setImmediate } from "node:timers/promises";
import { nowMs } from "../../common/clock.js";
import { throwIfAborted } from "../../common/errors.js";
import { YIELD_EVERY_MS } from "../../common/limits.js";
import { untilAborted } from "../../common/until-aborted.js";
import { TextCursor } from "../../formats/text/cursor/cursor.js";
import { FileText, OpenFiles, StreamText } from "../../formats/text/cursor/input-text.js";
import type { TextInput } from "../../formats/text/text-plan.js";
import { Kernel } from "../../kernel/kernel.js";
import type { Execution } from "../execute.js";
import { InputMerger, type MergeReport, type MergeSetup } from "./input-merger.js";
import type { Place } from "./merge-in-parts.js";

const WRITE_BYTES = 2 ** 20;

/** Merges what is left of the inputs, from `places` on, on the calling thread. */
export async function mergeInStream(
  { job, program, add }: Execution,
  setup: MergeSetup,
  places: Place[],
): Promise<MergeReport> {
  const { workspace, sources } = job;
  const { inputs } = setup.plan;
  const files = new OpenFiles(setup.descriptors);
  const cursors = inputs.map((input, place) => {
    const { offset, line } = places[place];
    const text =
      input.path === undefined
        ? new StreamText(sources[place], input, workspace.signal)
        : new FileText(files, input, offset, input.end);
    return new TextCursor(input, text, line, setup.pieceBytes);
  });
  const sizeOf = ({ path, number, start, end }: TextInput): number =>
    path === undefined ? (sources[number].stats?.size ?? Number.NaN) : end - start;
  const doneOf = ({ input, text }: TextCursor): number =>
    input.path === undefined ? sources[input.number].rawBytesRead : Math.min(text.offset, input.end) - input.start;
  const totalBytes = inputs.reduce((sum, input) => sum + sizeOf(input), 0) || undefined;
  workspace.progress = () => ({
    stage: "merging",
    bytes: cursors.reduce((sum, cursor) => sum + doneOf(cursor), 0),
    totalBytes,
  });

  // One buffer fills while the other is being written.
  const buffers = [Buffer.allocUnsafe(2 * WRITE_BYTES), Buffer.allocUnsafe(2 * WRITE_BYTES)];
  let [length, nextYield] = [0, 0];
  let writing: Promise<void> | undefined;
  const flush = async (): Promise<void> => {
    await writing;
    writing = untilAborted(add(buffers[0].subarray(0, length)), workspace.signal);
    writing.catch(() => {});
    buffers.reverse();
    length = 0;
  };
  const collect = async (rows: Uint8Array): Promise<void> => {
    if (rows.length > WRITE_BYTES) {
      // A long record goes out from where it lies.
      await flush();
      await writing;
      await untilAborted(add(rows), workspace.signal);
    } else {
      buffers[0].set(rows, length);
      length += rows.length;
      if (length >= WRITE_BYTES) await flush();
    }
    if (nowMs() < nextYield) return;
    await setImmediate();
    throwIfAborted(workspace.signal);
    nextYield = nowMs() + YIELD_EVERY_MS;
  };
  try {
    const report = await new InputMerger(new Kernel(program), setup).merge(cursors, collect);
    await flush();
    return report;
  } finally {
    for (const { text } of cursors) if (text instanceof StreamText) text.close();
    await Promise.resolve(writing).finally(() => files.close());
  }
}
