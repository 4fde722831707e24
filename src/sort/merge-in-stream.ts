import { setImmediate } from "node:timers/promises";
import { nowMs } from "../common/clock.js";
import { throwIfAborted } from "../common/errors.js";
import { untilAborted } from "../common/until-aborted.js";
import { YIELD_EVERY_MS } from "../records/limits.js";
import type { OpenJob } from "../records/read/with-inputs.js";
import { recordsText } from "../records/totals-row.js";
import type { ArrangedInput } from "./arrange.js";
import { InputMerger, type MergeOutcome, type MergeSetup, type Place, type Reading } from "./input-merger.js";
import { FileText, OpenFiles, StreamText } from "./input-text.js";
import type { AddRows } from "./ordered-output.js";

const WRITE_BYTES = 2 ** 20;

/** Merges what is left of the inputs, from `places` on, on the calling thread. */
export async function mergeInStream(
  { workspace, sources }: OpenJob,
  setup: MergeSetup,
  places: Place[],
  add: AddRows,
): Promise<MergeOutcome> {
  const { inputs } = setup.arrangement.plan;
  const files = new OpenFiles(setup.descriptors);
  const readings = places.map(({ offset, line }, place): Reading => {
    const input = inputs[place];
    const text =
      input.path === undefined
        ? new StreamText(recordsText(sources[place], offset, input.totals), workspace.signal)
        : new FileText(files, input, offset, input.end);
    return { input: place, text, line };
  });
  const sizeOf = ({ path, start, end }: ArrangedInput, place: number): number =>
    path === undefined ? (sources[place].stats?.size ?? Number.NaN) : end - start;
  const doneOf = ({ input, text }: Reading): number =>
    inputs[input].path === undefined
      ? sources[input].rawBytesRead
      : Math.min(text.offset, inputs[input].end) - inputs[input].start;
  const totalBytes = inputs.reduce((sum, input, place) => sum + sizeOf(input, place), 0) || undefined;
  workspace.progress = () => ({
    stage: "merging",
    bytes: readings.reduce((sum, reading) => sum + doneOf(reading), 0),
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
    if (length + rows.length > buffers[0].length) buffers[0] = Buffer.concat([buffers[0]], length + rows.length);
    buffers[0].set(rows, length);
    length += rows.length;
    if (length >= WRITE_BYTES) await flush();
    if (nowMs() < nextYield) return;
    await setImmediate();
    throwIfAborted(workspace.signal);
    nextYield = nowMs() + YIELD_EVERY_MS;
  };
  try {
    const outcome = await new InputMerger(setup).merge(readings, collect);
    await flush();
    return outcome;
  } finally {
    for (const { text } of readings) if (text instanceof StreamText) text.close();
    await Promise.resolve(writing).finally(() => files.close());
  }
}
