import { invalidOption } from "../common/errors.js";
import { parseDuration } from "../common/units.js";
import { checkReadOptions, type Input } from "../records/options.js";
import type { MergeRules } from "./input-merger.js";
import { type MergeFilesOptions, type OrderSummary, parseTerms, type Terms } from "./options.js";
import { writeOrdered } from "./ordered-output.js";
import { runMerge } from "./run-merge.js";
import { parseTimeBound } from "./time-bound.js";

/** Its nanoseconds fit in 64 bits. */
const WIDEST_WINDOW_MS = 9e12;

/** Merges inputs that are each sorted by the same keys. Of equal keys, those of an earlier input come first. */
export async function mergeFiles(inputs: Input | readonly Input[], options: MergeFilesOptions): Promise<OrderSummary> {
  if (!options) throw invalidOption("mergeFiles needs an output");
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
  const rules: MergeRules = {
    isStrict: false,
    windowMs: window === undefined ? 0 : Math.min(parseDuration(window, "--window"), WIDEST_WINDOW_MS),
    since: since === undefined ? undefined : parseTimeBound(since, "--since", settings),
    until: until === undefined ? undefined : parseTimeBound(until, "--until", settings),
  };
  return writeOrdered(inputs, options, terms, (job, arranged, add) => runMerge(job, arranged, terms, rules, add));
}
