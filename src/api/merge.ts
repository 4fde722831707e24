import { checkOptions } from "../common/check-options.js";
import { invalidOption } from "../common/errors.js";
import { parseDuration } from "../common/units.js";
import type { Summary } from "../engine/run-plan.js";
import type { OutputOptions } from "../formats/choose-format.js";
import { checkReadOptions } from "../formats/options.js";
import { parseTimeBound } from "../formats/text/time-literal.js";
import type { Input } from "../io/input/source.js";
import { MISSING_KEY } from "../kernel/abi.js";
import type { Select } from "../query/items.js";
import type { MergeRules } from "../query/plan/plan.js";
import { parseSortedQuery } from "../query/query.js";
import { recordBatches, writeRecords } from "./records/destinations.js";
import { ORDER_OPTIONS, type OrderOptions, parseOrdering } from "./records/order-options.js";
import type { RecordsJob } from "./records/run-records.js";
import type { Row, RowOptions } from "./row-type.js";

export interface MergeFileBatchesOptions<Selected extends Select | undefined = Select | undefined>
  extends OrderOptions<Selected> {
  /** Orders the lines of logs by the time found in each. Lines with none stay with the record above. */
  byTime?: boolean;
  /** Marks each record with its file. */
  label?: boolean;
  /** A time, or a duration before now such as `2h`. `since` is included and `until` is not. */
  since?: string | Date;
  until?: string | Date;
  /** How late a record may come in its input, such as `5s`. */
  window?: string;
}

export interface MergeFilesOptions extends MergeFileBatchesOptions, OutputOptions {}

const OPTIONS = ["byTime", "label", "since", "until", "window", ...ORDER_OPTIONS];
/** Its nanoseconds fit in 64 bits. */
const WIDEST_WINDOW_MS = 9e12;

/** Merges inputs that are each sorted by the same keys. Of equal keys, those of an earlier input come first. */
export async function mergeFiles(inputs: Input | readonly Input[], options: MergeFilesOptions): Promise<Summary> {
  if (!options) throw invalidOption("mergeFiles needs an output");
  checkOptions(options, ["output", "format", ...OPTIONS]);
  return writeRecords(inputs, options, parseMerge(options));
}

/** Gives the merged records as arrays of objects. The job runs only a little ahead, and ends when the loop is left. */
export async function* mergeFileBatches<
  const Selected extends Select | undefined = undefined,
  Exact extends boolean = false,
  Infers extends boolean = false,
>(
  inputs: Input | readonly Input[],
  options: MergeFileBatchesOptions<Selected> & RowOptions<Exact, Infers> = {},
): AsyncGenerator<Row<Selected, Exact, Infers>[]> {
  checkOptions(options, ["exactNumbers", ...OPTIONS]);
  yield* recordBatches<Row<Selected, Exact, Infers>>(inputs, options, parseMerge(options));
}

function parseMerge(options: MergeFileBatchesOptions): RecordsJob {
  const { byTime, label, since, until, window } = options;
  const [query, ordering] = [parseSortedQuery(options), parseOrdering(options)];
  if (byTime && (query.orderBy.length > 0 || ordering.reverse))
    throw invalidOption("--by-time takes no --by or --reverse");
  const settings = checkReadOptions(options);
  // A missing time follows every other, but lies in no range of them.
  const openEnd = since === undefined ? undefined : Uint8Array.of(MISSING_KEY);
  const merge: MergeRules = {
    isStrict: false,
    windowMs: window === undefined ? 0 : Math.min(parseDuration(window, "--window"), WIDEST_WINDOW_MS),
    since: since === undefined ? undefined : parseTimeBound(since, "--since", settings),
    until: until === undefined ? openEnd : parseTimeBound(until, "--until", settings),
  };
  if (merge.since && merge.until && Buffer.compare(merge.since, merge.until) > 0)
    throw invalidOption("--since is later than --until");
  return {
    query,
    ordering: { ...ordering, merge, byTime, needsTime: (since ?? until ?? window) !== undefined },
    isLabelled: label,
  };
}
