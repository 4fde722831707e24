import { writeRejects } from "../output/write-rejects.js";
import { unknownColumn } from "../records/columns.js";
import type { Planned } from "../records/plan.js";
import { readRejects } from "../records/read/rejects.js";
import type { OpenJob } from "../records/read/with-inputs.js";
import type { MergeOutcome } from "./input-merger.js";
import type { OrderSummary } from "./options.js";

/** Adds up a merge's parts, refuses a JSON path that no record had, and accounts for the bad records. */
export async function concludeMerge(
  job: OpenJob,
  { plan, model }: Planned,
  outcomes: MergeOutcome[],
  limit: number,
): Promise<OrderSummary> {
  const total = (count: keyof OrderSummary): number => outcomes.reduce((sum, outcome) => sum + outcome[count], 0);
  const unseen = plan.columns.find((_, column) => outcomes.every(({ seen }) => !seen[column]));
  // A merge that reached its limit has not seen every record.
  if (unseen && model.json?.names.length && total("rowCount") < limit)
    throw await unknownColumn(unseen.name, model.json.names, "the input");
  const count = total("skippedCount");
  const { rejects, onNotice } = job.settings;
  const message = `skipped ${count} bad record${count === 1 ? "" : "s"}${rejects ? `, kept in ${rejects}` : ""}`;
  if (count > 0) onNotice?.({ kind: "skipped-records", count, message });
  await writeRejects(
    job,
    readRejects(
      outcomes.flatMap((outcome) => outcome.rejects ?? []),
      plan,
    ),
  );
  return { rowCount: total("rowCount"), skippedCount: count };
}
