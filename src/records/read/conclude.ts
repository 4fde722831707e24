// What every job does once its records are read.
import { unknownColumn } from "../columns.js";
import type { Source } from "../input/source.js";
import type { ReadSettings } from "../options.js";
import type { Planned } from "../plan.js";
import { type RejectLog, readRejects } from "./rejects.js";
import { describeSkippedLines, type Skipped } from "./skipped.js";

export interface ReadOutcome {
  skippedCount: number;
  rejects: AsyncIterable<Uint8Array>;
}

/** A last line with no line end passes for a whole one, unless its file has gone on since. */
export function checkLastLines(sources: Source[], reports: { unended: number[] }[]): void {
  for (const input of reports.flatMap(({ unended }) => unended)) sources[input].hasUnendedLine = true;
  for (const source of sources) source.checkLastLine();
}

/** A JSON path that no record at all has is a slip of the pen. */
export async function checkPathsWereSeen({ plan, model }: Planned, reports: { seen: boolean[] }[]): Promise<void> {
  const hasOtherInput = plan.inputs.some(({ dialect, fields }) => dialect.syntax !== "jsonl" && fields.length > 0);
  const unseen = plan.columns.find((_, column) => !reports.some(({ seen }) => seen[column]));
  if (!unseen || hasOtherInput || !model.json?.names.length) return;
  throw await unknownColumn(
    unseen.name,
    model.json.names,
    plan.inputs.length === 1 ? plan.inputs[0].name : "the input",
  );
}

/** Tells the user how many records were skipped. */
export function accountForSkipped(
  { plan }: Planned,
  settings: ReadSettings,
  reports: { skipped: Skipped; rejects?: RejectLog }[],
): ReadOutcome {
  const skipped = reports.map((report) => report.skipped);
  const skippedCount = skipped.reduce((sum, { recordCount }) => sum + recordCount, 0);
  if (skippedCount > 0) {
    const where = settings.rejects === undefined ? "" : `, kept in ${settings.rejects}`;
    const lines = describeSkippedLines(skipped, plan.inputs);
    const message = `skipped ${skippedCount} bad ${skippedCount === 1 ? "record" : "records"}${where}${lines}`;
    settings.onNotice?.({ kind: "skipped-records", count: skippedCount, message });
  }
  const logs = reports.flatMap((report) => report.rejects ?? []);
  return { skippedCount, rejects: readRejects(logs, plan) };
}
