import { checkOptions } from "../common/check-options.js";
import { invalidOption } from "../common/errors.js";
import { pulled } from "../common/pulled.js";
import { chooseFormat, type OutputOptions } from "../output/choose-format.js";
import { RowOutput } from "../output/row-output.js";
import { isTerminal, writeOutput } from "../output/sink.js";
import { deferStreamErrors } from "../records/input/source.js";
import type { Input } from "../records/options.js";
import { JOB_OPTIONS, withInputs } from "../records/read/with-inputs.js";
import { parseRows } from "../records/row-format.js";
import { type AggregateOptions, headingsOf, type List, parseTerms, type Select } from "./options.js";
import type { AggregateRow } from "./row-type.js";
import { runAggregation, type Summary } from "./run-aggregation.js";

export interface RowOptions<Exact extends boolean> {
  /** Gives each number as its exact text, instead of the nearest `number`. */
  exactNumbers?: Exact;
}

export interface WriteAggregateOptions extends AggregateOptions, OutputOptions {
  /** Draws a bar for the first statistic beside each row; the format is then a table. */
  chart?: boolean;
}

const OPTIONS = ["by", "select", "where", "orderBy", "limit", "exactKeys", ...JOB_OPTIONS];

/** Groups the inputs' records, and returns a row for each group. */
export async function aggregate<
  const By extends List = [],
  const Selected extends Select = ["count()"],
  Exact extends boolean = false,
>(
  inputs: Input | readonly Input[],
  options: AggregateOptions<By, Selected> & RowOptions<Exact> = {},
): Promise<AggregateRow<By, Selected, Exact>[]> {
  const batches: AggregateRow<By, Selected, Exact>[][] = [];
  await forEachBatch(inputs, options, (rows) => void batches.push(rows as never));
  return batches.length === 1 ? batches[0] : (batches.flat() as never);
}

/** Like `aggregate`, for a result too big to hold. The job runs only a little ahead, and ends when the loop is left. */
export async function* aggregateBatches<
  const By extends List = [],
  const Selected extends Select = ["count()"],
  Exact extends boolean = false,
>(
  inputs: Input | readonly Input[],
  options: AggregateOptions<By, Selected> & RowOptions<Exact> = {},
): AsyncGenerator<AggregateRow<By, Selected, Exact>[]> {
  yield* pulled((take, signal) => forEachBatch(inputs, { ...options, signal }, take as never), options.signal);
}

/** Groups the inputs' records, and writes the result as `millrace agg` does. */
export async function writeAggregate(
  inputs: Input | readonly Input[],
  options: WriteAggregateOptions,
): Promise<Summary> {
  checkOptions(options, ["output", "format", "chart", ...OPTIONS]);
  const terms = parseTerms(options);
  const format = chooseFormat(options) ?? (options.chart || isTerminal(options.output) ? "table" : "csv");
  if (options.chart && (format !== "table" || terms.statistics.length === 0))
    throw invalidOption("--chart needs a table with a statistic");
  deferStreamErrors(inputs);
  return writeOutput(options.output, (write) =>
    withInputs(inputs, options, async (job) => {
      const chartColumn = options.chart ? terms.keys.length : undefined;
      const output = new RowOutput(format, headingsOf(terms), write, { chartColumn });
      const summary = await runAggregation(job, terms, output);
      await output.end();
      return summary;
    }),
  );
}

async function forEachBatch(
  inputs: Input | readonly Input[],
  options: AggregateOptions & RowOptions<boolean>,
  take: (rows: object[]) => void | Promise<void>,
): Promise<void> {
  checkOptions(options, ["exactNumbers", ...OPTIONS]);
  const terms = parseTerms(options);
  const rowFormat = { style: "objects", names: headingsOf(terms), quoteNumbers: options.exactNumbers } as const;
  const add = (bytes: Uint8Array): void | Promise<void> => (bytes.length > 0 ? take(parseRows(bytes)) : undefined);
  await withInputs(inputs, options, (job) => runAggregation(job, terms, { rowFormat, add }));
}
