// The stages of a group-by, as they run on each thread.

import type { TaskContext } from "../pool/executor.js";
import type { Dialect } from "../records/dialect.js";
import type { Address } from "../records/kernel/exports.js";
import type { ReadPlan } from "../records/plan.js";
import { Lane, type LanePart, type LaneReport, type LaneSetup, type RecordConsumer } from "../records/read/lane.js";
import { type RangePart, type RangeReport, type RangeSetup, readRange } from "../records/read/range-lane.js";
import { newRowWriter, type RowFormat } from "../records/row-format.js";
import { RunCollector } from "../runs/kernel-runs.js";
import { wholeRuns } from "../runs/merge-parts.js";
import type { LimitedPart } from "../runs/merge-stage.js";
import { PartMerger } from "../runs/part-merger.js";
import { type Rows, takeRows } from "../runs/rows.js";
import { privateRunSpace, type Run, type RunSpace, sorterBytes } from "../runs/run.js";
import type { Query } from "./query.js";
import { QueryKernel } from "./query-kernel.js";

const LARGEST_TABLE_BYTES = 768 * 2 ** 20;
const LARGEST_SORT_BYTES = 32 * 2 ** 20;

export interface StageSetup {
  query: Query;
  space: RunSpace;
  /** For each thread. */
  budgetBytes: number;
}

export interface FinishSetup extends StageSetup {
  plan: Pick<ReadPlan, "columns" | "timezone">;
  numericKeys: boolean[];
  rowFormat: RowFormat;
  limit: number;
}

export interface GroupRun extends Run {
  /** Which keys it orders by value. */
  numericKeys: boolean[];
}

export interface Grouped<Report = LaneReport> {
  report: Report;
  runs: GroupRun[];
}

export interface FinishedPart extends Rows {
  /** In place of rows, when the query has an order of its own. */
  runs: Run[];
}

function sortBytesOf({ budgetBytes }: StageSetup): number {
  return sorterBytes(budgetBytes / 4, LARGEST_SORT_BYTES);
}

/** Reads records into groups, and returns those as sorted runs. */
export function groupRecords(part: LanePart, { shared }: TaskContext<LaneSetup & StageSetup>): Promise<Grouped> {
  return group(shared, (kernel, consumer) => new Lane(kernel, shared).run(part, consumer));
}

/** The same for one range of a file, on a cluster. */
export function groupRange(
  part: RangePart,
  { shared, emit }: TaskContext<RangeSetup & StageSetup, number>,
): Promise<Grouped<RangeReport>> {
  const space = privateRunSpace(shared.space.folder, part.inlineBytes);
  return group({ ...shared, space }, (kernel, consumer) => readRange(kernel, part, shared, consumer, emit));
}

async function group<Report extends LaneReport>(
  shared: StageSetup & Pick<FinishSetup, "plan">,
  read: (kernel: QueryKernel, consumer: RecordConsumer) => Promise<Report>,
): Promise<Grouped<Report>> {
  const kernel = new QueryKernel(shared.plan, shared.query);
  const { call } = kernel;
  const collector = new RunCollector(kernel, shared.space, () => ({ numericKeys: kernel.numericKeys }));
  const sorter = call.newSorter(sortBytesOf(shared), Infinity);
  const tableBytes = Math.max(Math.min(shared.budgetBytes - sortBytesOf(shared), LARGEST_TABLE_BYTES), 0);
  const aggregator = call.newAggregator(sorter, tableBytes, kernel.seed);
  const report = await read(kernel, {
    beforeInput(next, previous) {
      // The table holds keys as they are written, which only their own dialect can read.
      if (previous && !writesKeysAlike(next.dialect, previous.dialect)) call.saveGroups(aggregator);
    },
    consume: () => call.aggregateRecords(aggregator),
  });
  if (!report.failure) {
    call.saveGroups(aggregator);
    call.flushSorter(sorter);
  }
  kernel.release();
  return { report, runs: collector.take() };
}

function writesKeysAlike(one: Dialect, other: Dialect): boolean {
  return one.syntax === other.syntax && one.quoting === other.quoting;
}

/** Sorts a run again, when a key that it orders by value turned out to hold text. */
export function rekeyRun(run: GroupRun, { shared }: TaskContext<FinishSetup>): Run[] {
  const kernel = new QueryKernel(shared.plan, shared.query, shared.numericKeys);
  const collector = new RunCollector(kernel, shared.space);
  const sorter = kernel.call.newSorter(sortBytesOf(shared), Infinity);
  new PartMerger(kernel).merge(wholeRuns([run]), (merger) => {
    kernel.call.rekey(merger, kernel.put(Uint8Array.from(run.numericKeys, Number))[0], sorter);
  });
  kernel.call.flushSorter(sorter);
  kernel.release();
  return collector.take();
}

class GroupFinisher {
  readonly #kernel: QueryKernel;
  readonly #merger: PartMerger;
  readonly #collector: RunCollector;
  readonly #writer: Address;
  readonly #sorter: Address;
  readonly #finisher: Address;

  constructor(setup: FinishSetup) {
    const kernel = new QueryKernel(setup.plan, setup.query, setup.numericKeys);
    const { call } = kernel;
    this.#kernel = kernel;
    this.#sorter = setup.query.order.length > 0 ? call.newSorter(sortBytesOf(setup), setup.limit) : 0;
    this.#merger = new PartMerger(kernel);
    this.#collector = new RunCollector(kernel, setup.space);
    this.#writer = newRowWriter(kernel, setup.rowFormat);
    this.#finisher = call.newFinisher(this.#writer, this.#sorter);
    for (const { accumulator, statistic, detail } of kernel.outputs)
      call.addOutput(this.#finisher, accumulator, statistic, detail);
    for (const { result, descending } of setup.query.order) call.orderResultsBy(this.#finisher, result, descending);
  }

  async finish(part: LimitedPart, context: Pick<TaskContext, "transfer">): Promise<FinishedPart> {
    const { call } = this.#kernel;
    const rowCount = await this.#merger.merge(part, (merger) => call.finishGroups(this.#finisher, merger, part.limit));
    if (this.#sorter) call.flushSorter(this.#sorter);
    return {
      ...takeRows(this.#kernel, call.writtenRows(this.#writer), rowCount, context),
      runs: this.#collector.take(),
    };
  }
}

/** Merges one range of keys into finished rows. */
export function finishGroups(
  part: LimitedPart,
  context: TaskContext<FinishSetup, never, { finisher: GroupFinisher }>,
): Promise<FinishedPart> {
  context.state.finisher ??= new GroupFinisher(context.shared);
  return context.state.finisher.finish(part, context);
}
