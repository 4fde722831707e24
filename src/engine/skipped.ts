import { failureError } from "../formats/bad-records/record-errors.js";
import { readRejects } from "../formats/bad-records/rejects.js";
import { describeSkippedLines, firstSkipped } from "../formats/bad-records/skipped.js";
import type { Scan, ScanReport } from "../formats/format.js";
import { widestModeFor } from "../io/output/permissions.js";
import { type Write, writeOutput } from "../io/output/write-output.js";
import type { Job } from "./job.js";

/** Writes out the bad records if they are wanted, and tells the user how many there were. Returns that number. */
export async function accountForSkipped(
  { settings, sources, workspace }: Job,
  scan: Scan,
  reports: ScanReport[],
): Promise<number> {
  const { rejects, onNotice } = settings;
  const skipped = reports.map((report) => report.skipped);
  const count = skipped.reduce((sum, { recordCount }) => sum + recordCount, 0);
  const areAllBad = count > 0 && reports.every(({ evidence }) => evidence.acceptedCount === 0);
  const copy = async (write: Write): Promise<void> => {
    for (const bytes of readRejects(
      reports.flatMap((report) => report.rejects ?? []),
      scan.inputs,
    ))
      await write(bytes);
  };
  const widestMode = widestModeFor(sources.map(({ stats }) => stats));
  if (rejects !== undefined) await writeOutput(rejects, copy, { signal: workspace.signal, widestMode });
  if (count > 0 && !areAllBad) {
    const where = rejects === undefined ? "" : `, kept in ${rejects}`;
    const message = `skipped ${count} bad ${count === 1 ? "record" : "records"}${where}${describeSkippedLines(skipped, sources)}`;
    onNotice?.({ kind: "skipped-records", count, message });
  }
  if (!areAllBad) return count;
  const first = firstSkipped(skipped);
  const advice = count === 1 ? "it is the only record" : `all ${count} records are bad, so none is left to work on`;
  throw failureError({ ...first, advice }, sources[first.input].name);
}
