import { checkOptions } from "../common/check-options.js";
import { invalidOption } from "../common/errors.js";
import { parseDuration } from "../common/units.js";
import { checkReadOptions, type Input } from "../records/options.js";
import type { MergeRules } from "./input-merger.js";
import { type MergeFilesOptions, ORDER_OPTIONS, type OrderSummary, parseTerms, type Terms } from "./options.js";
import { writeOrdered } from "./ordered-output.js";
import { runMerge } from "./run-merge.js";
import { parseTimeBound } from "./time-bound.js";

/** Its nanoseconds fit in 64 bits. */
const WIDEST_WINDOW_MS = 9e12;
/** MISSING_TAG of kernel/order/keys.ts. It follows every time, but lies in no range of them. */
const MISSING_KEY = Uint8Array.of(0xff);

/** Merges inputs that are each sorted by the same keys. Of equal keys, those of an earlier input come first. */
export async function mergeFiles(inputs: Input | readonly Input[], options: MergeFilesOptions): Promise<OrderSummary> {
  if (!options) throw invalidOption("mergeFiles needs an output");
  checkOptions(options, ["byTime", "label", "since", "until", "window", ...ORDER_OPTIONS]);
  const { byTime, label, since, until, window } = options;
  const terms: Terms = {
    ...parseTerms(options),
    isMerge: true,
    byTime,
    label,
    needsTime: (since ?? until ?? window) !== undefined,
  };
  if (byTime && (terms.keys.length > 0 || terms.reverse)) throw invalidOption("--by-time takes no --by or --reverse");
  const settings = checkReadOptions(options);
  const openEnd = since === undefined ? undefined : MISSING_KEY;
  const rules: MergeRules = {
    isStrict: false,
    windowMs: window === undefined ? 0 : Math.min(parseDuration(window, "--window"), WIDEST_WINDOW_MS),
    since: since === undefined ? undefined : parseTimeBound(since, "--since", settings),
    until: until === undefined ? openEnd : parseTimeBound(until, "--until", settings),
  };
  if (rules.since && rules.until && Buffer.compare(rules.since, rules.until) > 0)
    throw invalidOption("--since is later than --until");
  return writeOrdered(inputs, options, terms, (job, arranged, add) => runMerge(job, arranged, terms, rules, add));
}
