import type { RowFormat } from "../formats/text/row-format.js";
import type { TaskContext } from "../pool/executor.js";
import type { Range } from "../pool/split.js";
import { convertRows } from "./convert.js";
import { Random } from "./random.js";
import { TextBuilder } from "./text-builder.js";
import { type RowWriter, WORKLOADS, type WorkloadName } from "./workloads.js";

export interface Recipe {
  workload: WorkloadName;
  rows: number;
  seed: number;
  /** Set when the rows do not keep the workload's own format. */
  rowFormat: RowFormat | undefined;
}

export function generateRows(
  { start, end }: Range,
  context: TaskContext<Recipe, never, { writeRow: RowWriter }>,
): Uint8Array {
  const { workload, rows, seed, rowFormat } = context.shared;
  context.state.writeRow ??= WORKLOADS[workload].prepare(new Random(seed, -1), rows);
  const { writeRow } = context.state;
  const out = new TextBuilder((end - start) * WORKLOADS[workload].rowBytes);
  const random = new Random(seed, context.index);
  for (let row = start; row < end; row++) writeRow(out, random, row);
  const bytes = out.finish();
  if (rowFormat) return convertRows(bytes, WORKLOADS[workload], rowFormat);
  context.transfer(bytes.buffer as ArrayBuffer);
  return bytes;
}
