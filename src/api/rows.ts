import { checkOptions } from "../common/check-options.js";
import { JOB_OPTIONS } from "../engine/job.js";
import type { Summary } from "../engine/run-plan.js";
import type { ResourceOptions } from "../engine/workspace.js";
import type { OutputOptions } from "../formats/choose-format.js";
import type { ReadOptions } from "../formats/options.js";
import type { Input } from "../io/input/source.js";
import { isTerminal } from "../io/output/write-output.js";
import type { Select } from "../query/items.js";
import { parseQuery, RESULT_OPTIONS, type ResultOptions } from "../query/query.js";
import { collectRecords, recordBatches, writeRecords } from "./records/destinations.js";
import type { Row, RowOptions } from "./row-type.js";

export interface RowsOptions<Selected extends Select | undefined = Select | undefined>
  extends ResultOptions<Selected>,
    ReadOptions,
    ResourceOptions {}

export interface WriteRowsOptions extends RowsOptions, OutputOptions {}

const OPTIONS = [...RESULT_OPTIONS, ...JOB_OPTIONS];

/** Returns the inputs' records, or the columns that `select` makes of them, in input order. */
export async function rows<
  const Selected extends Select | undefined = undefined,
  Exact extends boolean = false,
  Infers extends boolean = false,
>(
  inputs: Input | readonly Input[],
  options: RowsOptions<Selected> & RowOptions<Exact, Infers> = {},
): Promise<Row<Selected, Exact, Infers>[]> {
  checkOptions(options, ["exactNumbers", ...OPTIONS]);
  return collectRecords(inputs, options, { query: parseQuery(options) });
}

/** Like `rows`, in constant memory. The job runs only a little ahead, and ends when the loop is left. */
export async function* rowBatches<
  const Selected extends Select | undefined = undefined,
  Exact extends boolean = false,
  Infers extends boolean = false,
>(
  inputs: Input | readonly Input[],
  options: RowsOptions<Selected> & RowOptions<Exact, Infers> = {},
): AsyncGenerator<Row<Selected, Exact, Infers>[]> {
  checkOptions(options, ["exactNumbers", ...OPTIONS]);
  yield* recordBatches<Row<Selected, Exact, Infers>>(inputs, options, { query: parseQuery(options) });
}

/** Writes the records as `millrace rows` does. */
export async function writeRows(inputs: Input | readonly Input[], options: WriteRowsOptions): Promise<Summary> {
  checkOptions(options, ["output", "format", ...OPTIONS]);
  const format = options.format ?? (isTerminal(options.output) ? "table" : undefined);
  return writeRecords(inputs, { ...options, format }, { query: parseQuery(options) });
}
