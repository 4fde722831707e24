import { checkOptions } from "../common/check-options.js";
import { invalidOption } from "../common/errors.js";
import { pulled } from "../common/pulled.js";
import { scanRequestOf } from "../engine/compile.js";
import { JOB_OPTIONS, type Job, withInputs } from "../engine/job.js";
import { runPlan, type Summary } from "../engine/run-plan.js";
import type { ResourceOptions } from "../engine/workspace.js";
import { chooseFormat, type OutputOptions } from "../formats/choose-format.js";
import { openDataset } from "../formats/open-dataset.js";
import type { ReadOptions } from "../formats/options.js";
import { objectOutput, type RowOutput, textOutput } from "../formats/row-output.js";
import { deferStreamErrors, type Input } from "../io/input/source.js";
import { isTerminal, writeOutput } from "../io/output/write-output.js";
import { type List, parseNamedItems, parseOrderedItems, type Select } from "../query/items.js";
import { planAggregate, statisticsOf } from "../query/plan/aggregate.js";
import {
  nameHintsOf,
  parseConditions,
  parseQuery,
  type Query,
  RESULT_OPTIONS,
  type ResultOptions,
} from "../query/query.js";
import type { AggregateRow, RowOptions } from "./row-type.js";

export interface AggregateOptions<By extends List = List, Selected extends Select = Select>
  extends ResultOptions<Selected>,
    ReadOptions,
    ResourceOptions {
  /** The keys: columns or expressions. With none, the whole input is one group. */
  by?: By;
  /** Keeps the rows of the result for which it is true. Several must all be. */
  having?: List;
  /** Result columns or expressions, each with an optional `:desc`. Ties, and by default all rows, are in key order. */
  orderBy?: List;
  /** Tells keys apart that differ only in outer spaces or Unicode composition. */
  exactKeys?: boolean;
}

export interface WriteAggregateOptions extends AggregateOptions, OutputOptions {
  /** Draws a bar for the first statistic beside each row; the format is then a table. */
  chart?: boolean;
}

const OPTIONS = ["by", "having", "orderBy", "exactKeys", ...RESULT_OPTIONS, ...JOB_OPTIONS];

/** Groups the inputs' records, and returns a row for each group. `select` defaults to `count()`. */
export async function aggregate<
  const By extends List = [],
  const Selected extends Select = ["count()"],
  Exact extends boolean = false,
  Infers extends boolean = false,
>(
  inputs: Input | readonly Input[],
  options: AggregateOptions<By, Selected> & RowOptions<Exact, Infers> = {},
): Promise<AggregateRow<By, Selected, Exact, Infers>[]> {
  const batches: AggregateRow<By, Selected, Exact, Infers>[][] = [];
  await forEachBatch(inputs, options, (rows) => void batches.push(rows as never));
  return batches.length === 1 ? batches[0] : (batches.flat() as never);
}

/** Like `aggregate`, for a result too big to hold. The job runs only a little ahead, and ends when the loop is left. */
export async function* aggregateBatches<
  const By extends List = [],
  const Selected extends Select = ["count()"],
  Exact extends boolean = false,
  Infers extends boolean = false,
>(
  inputs: Input | readonly Input[],
  options: AggregateOptions<By, Selected> & RowOptions<Exact, Infers> = {},
): AsyncGenerator<AggregateRow<By, Selected, Exact, Infers>[]> {
  yield* pulled((take, signal) => forEachBatch(inputs, { ...options, signal }, take as never), options.signal);
}

/** Groups the inputs' records, and writes the result as `millrace agg` does. */
export async function writeAggregate(
  inputs: Input | readonly Input[],
  options: WriteAggregateOptions,
): Promise<Summary> {
  checkOptions(options, ["output", "format", "chart", ...OPTIONS]);
  const query = parseAggregateQuery(options);
  const format = chooseFormat(options) ?? (options.chart || isTerminal(options.output) ? "table" : "csv");
  if (options.chart && (format !== "table" || statisticsOf(query).length === 0))
    throw invalidOption("--chart needs a table with a statistic");
  const chartColumn = options.chart ? query.groupBy.length : undefined;
  deferStreamErrors(inputs);
  return writeOutput(
    options.output,
    (write) =>
      withInputs(inputs, options, (job) =>
        run(job, query, format === "jsonl", (names) => textOutput(format, names, write, { chartColumn })),
      ),
    { signal: options.signal },
  );
}

async function forEachBatch(
  inputs: Input | readonly Input[],
  options: AggregateOptions & RowOptions<boolean, boolean>,
  take: (rows: object[]) => void | Promise<void>,
): Promise<void> {
  checkOptions(options, ["exactNumbers", ...OPTIONS]);
  const query = parseAggregateQuery(options);
  await withInputs(inputs, options, (job) =>
    run(job, query, true, (names) => objectOutput(names, options.exactNumbers ?? false, take)),
  );
}

function parseAggregateQuery(options: AggregateOptions): Query {
  const query = {
    ...parseQuery({ ...options, select: options.select ?? "count()" }),
    groupBy: parseNamedItems(options.by, "--by"),
    having: parseConditions(options.having, "--having"),
    orderBy: parseOrderedItems(options.orderBy, "--order-by"),
    isExact: options.exactKeys ?? false,
  };
  statisticsOf(query);
  return query;
}

async function run(
  job: Job,
  query: Query,
  isJsonOutput: boolean,
  open: (names: string[]) => RowOutput,
): Promise<Summary> {
  const dataset = await openDataset(job.sources, job.settings, {
    hints: nameHintsOf(query, true),
    signal: job.workspace.signal,
  });
  return runPlan(job, {
    dataset,
    query,
    isJsonOutput,
    async prepare(context) {
      const plan = planAggregate(query, context);
      return { plan, scan: await dataset.scan(scanRequestOf(plan)), output: open(plan.projection?.names ?? []) };
    },
  });
}
