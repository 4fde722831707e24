import { untilAborted } from "../../common/until-aborted.js";
import type { ScanReport } from "../../formats/format.js";
import { createBufferPool, deliverBuffer, type OutputBuffer } from "../buffer-pool.js";
import type { Execution } from "../execute.js";
import { createRunSpace } from "../runs/run.js";
import { createRowOrder, noteWritten, type SplitRows } from "./ordered-rows.js";
import { runScan } from "./scan-stage.js";

/** JSON Lines are often four times as long as the CSV that they are made from. A slot's unused pages cost nothing. */
const SLOT_BYTES_PER_CHUNK_BYTE = 8;
const SLOTS_PER_THREAD = 3;
/** Only for choosing how many threads to start. */
const LONG_RECORD_BYTES = 1024;

/** Writes rows as their records are read. The count includes the rows before an offset. */
export async function writeInOrder({
  job,
  plan,
  scan,
  program,
  add,
}: Execution): Promise<{ reports: ScanReport[]; rowCount: number }> {
  const { workspace, settings } = job;
  const order = createRowOrder(plan.offset, plan.limit);
  const slotBytes = Math.min(settings.chunkBytes, scan.bytes) * SLOT_BYTES_PER_CHUNK_BYTE;
  const buffers = createBufferPool(workspace.executor.concurrency * SLOTS_PER_THREAD, slotBytes);
  const waiting = new Map<number, OutputBuffer>();
  let next = 0;
  let writing = Promise.resolve();
  let onWriteError: (error: unknown) => void = () => {};
  const writeFailure = new Promise<never>((_, reject) => (onWriteError = reject));
  const onEvent = ({ sequence, rows }: SplitRows): void => {
    waiting.set(sequence, rows);
    for (let ready = waiting.get(next); ready; ready = waiting.get(next)) {
      const buffer = ready;
      waiting.delete(next++);
      writing = writing.then(() => deliverBuffer(buffers, buffer, add)).then(() => noteWritten(order));
      writing.catch(onWriteError);
    }
  };
  const likelyBytes = plan.steps.list.some(({ kind }) => kind === "filter") ? Infinity : order.end * LONG_RECORD_BYTES;
  const stage = {
    program,
    sink: { kind: "write", order } as const,
    space: createRunSpace(workspace),
    buffers,
    likelyBytes,
    onEvent,
  };
  // Whether the job can start again depends on what has been written, so that must be known before it goes on.
  const outcomes = await Promise.race([runScan(job, scan, stage), writeFailure]).finally(() =>
    untilAborted(writing, workspace.signal),
  );
  const rowCount = order.isCut ? order.counted[0] : outcomes.reduce((sum, outcome) => sum + outcome.rowCount, 0);
  return { reports: outcomes.map(({ report }) => report), rowCount };
}
