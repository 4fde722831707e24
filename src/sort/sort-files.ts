import { checkOptions } from "../common/check-options.js";
import { invalidOption } from "../common/errors.js";
import { writeRejects } from "../output/write-rejects.js";
import { ownTask } from "../pool/own-task.js";
import type { Input } from "../records/options.js";
import type { LaneReport } from "../records/read/lane.js";
import { readAll } from "../records/read/read-all.js";
import { type OpenJob, withInputs } from "../records/read/with-inputs.js";
import { totalBytes } from "../runs/merge-parts.js";
import { mergeRuns } from "../runs/merge-stage.js";
import { createRunSpace, type Run, sorterBytes, threadBudget } from "../runs/run.js";
import { type Arranged, arrange } from "./arrange.js";
import { ORDER_OPTIONS, type OrderSummary, parseTerms, type SortFilesOptions, type Terms } from "./options.js";
import { type AddRows, writeOrdered } from "./ordered-output.js";
import { runMerge } from "./run-merge.js";
import { createShelf, deliverParcel } from "./shelf.js";
import { type EmitSetup, type Emitted, emitSorted, type SortSetup, sortRecords } from "./tasks.js";

/** Runs that nearly fit the cache sort and gather fastest. */
const LARGEST_SORT_BYTES = 24 * 2 ** 20;
const SLOT_BYTES = 8 * 2 ** 20;

/** Sorts the inputs' records into one output. The sort is stable. */
export async function sortFiles(inputs: Input | readonly Input[], options: SortFilesOptions): Promise<OrderSummary> {
  if (!options) throw invalidOption("sortFiles needs an output");
  checkOptions(options, ["check", ...ORDER_OPTIONS]);
  const terms = parseTerms(options);
  if (!options.check)
    return writeOrdered(inputs, options, terms, (job, arranged, add) => runSort(job, arranged, terms, add));
  if (options.output !== undefined || terms.format || terms.limit !== Infinity)
    throw invalidOption("--check writes nothing, so it takes no --output, --format or --limit");
  const checking: Terms = { ...terms, isCheck: true, keep: "all" };
  const rules = { isStrict: terms.keep !== "all", windowMs: 0 };
  return withInputs(inputs, options, async (job) =>
    runMerge(job, await arrange(job, checking), checking, rules, async () => {}),
  );
}

/** Each thread sorts the records that it reads into runs; ranges of keys are then merged side by side. */
async function runSort(job: OpenJob, arranged: Arranged, { keep, limit }: Terms, add: AddRows): Promise<OrderSummary> {
  const { workspace } = job;
  const { plan, ...arrangement } = arranged.arrangement;
  const space = createRunSpace(workspace);
  const runs: Run[] = [];
  const { skippedCount, rejects } = await readAll<{ report: LaneReport; runs: Run[] }>({
    ...job,
    planned: arranged.planned,
    task: ownTask({ sortRecords }),
    share: (threads): SortSetup => {
      const sortBytes = sorterBytes(threadBudget(workspace, threads), LARGEST_SORT_BYTES);
      return { arrangement, space, sortBytes, keep, limit };
    },
    onResult: (result) => {
      for (const run of result.runs) runs.push(run);
    },
  });
  await writeRejects(job, rejects);

  const shelf = createShelf(workspace.executor.concurrency, Math.min(SLOT_BYTES, totalBytes(runs)));
  const shared: EmitSetup = { shelf, isUnique: keep !== "all" };
  const onResult = ({ parcel }: Emitted): Promise<void> => deliverParcel(shelf, parcel, add);
  const rowCount = await mergeRuns({
    workspace,
    space,
    runs,
    task: ownTask({ emitSorted }),
    isPausable: true,
    shared,
    limit,
    onResult,
  });
  return { rowCount, skippedCount };
}
