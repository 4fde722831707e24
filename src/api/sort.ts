import { checkOptions } from "../common/check-options.js";
import { invalidOption } from "../common/errors.js";
import type { Summary } from "../engine/run-plan.js";
import type { OutputFormat } from "../formats/choose-format.js";
import type { Input } from "../io/input/source.js";
import type { Output } from "../io/output/write-output.js";
import { Keep } from "../kernel/abi.js";
import type { Select } from "../query/items.js";
import { parseSortedQuery } from "../query/query.js";
import { recordBatches, withLocalInputs, writeRecords } from "./records/destinations.js";
import { ORDER_OPTIONS, type OrderOptions, parseOrdering } from "./records/order-options.js";
import { openRecords, runRecords } from "./records/run-records.js";
import type { Row, RowOptions } from "./row-type.js";

export type SortFilesOptions = OrderOptions & {
  /** By default, the format that the output's extension names. Without one, records keep their bytes. */
  format?: OutputFormat;
} & (
    | { output: Output; check?: false }
    /** `check` only verifies that each input is in order, and with `unique` that it repeats no key. */
    | { output?: undefined; check: true }
  );

/** Sorts the inputs' records into one output. The sort is stable. */
export async function sortFiles(inputs: Input | readonly Input[], options: SortFilesOptions): Promise<Summary> {
  if (!options) throw invalidOption("sortFiles needs an output");
  checkOptions(options, ["check", "output", "format", ...ORDER_OPTIONS]);
  const [query, ordering] = [parseSortedQuery(options), parseOrdering(options)];
  if (!options.check) return writeRecords(inputs, options, { query, ordering });
  if (
    [options.output, options.format, options.select, options.offset, options.limit].some(
      (option) => option !== undefined,
    )
  )
    throw invalidOption("--check writes nothing, so it takes no --output, --format, --select, --offset or --limit");
  const merge = { isStrict: ordering.keep !== Keep.All, windowMs: 0 };
  const request = { query, ordering: { ...ordering, keep: Keep.All, merge } };
  return withLocalInputs(inputs, options, async (job) =>
    runRecords(job, await openRecords(job, request, false), request, { kind: "none" }),
  );
}

/** Gives the sorted records as arrays of objects. The job runs only a little ahead, and ends when the loop is left. */
export async function* sortBatches<
  const Selected extends Select | undefined = undefined,
  Exact extends boolean = false,
  Infers extends boolean = false,
>(
  inputs: Input | readonly Input[],
  options: OrderOptions<Selected> & RowOptions<Exact, Infers> = {},
): AsyncGenerator<Row<Selected, Exact, Infers>[]> {
  checkOptions(options, ["exactNumbers", ...ORDER_OPTIONS]);
  yield* recordBatches<Row<Selected, Exact, Infers>>(inputs, options, {
    query: parseSortedQuery(options),
    ordering: parseOrdering(options),
  });
}
