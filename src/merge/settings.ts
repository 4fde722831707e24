import { invalidOption } from "../common/errors.js";
import { show } from "./errors.js";
import type { BatchMergeOptions, Compare } from "./types.js";

export type Options = BatchMergeOptions<unknown>;

/** The options of one merge, checked and in one shape. */
export interface Settings {
  /** Whether sources yield, and the merge hands out, batches. */
  batched: boolean;
  compare: Compare<unknown> | undefined;
  key: Options["key"];
  descending: boolean;
  checksOrder: boolean;
  unique: Options["unique"];
  combine: Options["combine"];
  withSource: boolean;
  onError: Options["onError"];
  prefetch: number;
  signal: AbortSignal | undefined;
  batchSize: number;
  reuse: boolean;
}

const isFunction = (value: unknown): boolean => typeof value === "function";
const isBoolean = (value: unknown): boolean => typeof value === "boolean";
const isCount = (value: unknown): boolean => Number.isSafeInteger(value) && (value as number) >= 0;

type Rule = [accepts: (value: unknown) => boolean, expected: string];
const FUNCTION: Rule = [isFunction, "a function"];
const BOOLEAN: Rule = [isBoolean, "true or false"];
const RULES: Record<string, Rule | undefined> = {
  compare: FUNCTION,
  key: FUNCTION,
  descending: BOOLEAN,
  assumeSorted: BOOLEAN,
  unique: [(value) => isBoolean(value) || value === "first" || value === "last", 'true, false, "first" or "last"'],
  combine: FUNCTION,
  withSource: BOOLEAN,
  onError: FUNCTION,
  prefetch: [isCount, "a whole number from 0 up"],
  signal: [(value) => isFunction((value as AbortSignal | null)?.addEventListener), "an AbortSignal"],
  batchSize: [(value) => isCount(value) && value !== 0, "a whole number from 1 up"],
  reuse: BOOLEAN,
} satisfies Record<keyof Options, Rule>;

export function toSettings(options: Options = {}, batched: boolean): Settings {
  if (typeof options !== "object" || !options || Symbol.iterator in options) {
    throw invalidOption("a merge takes a list of sources, then options such as { compare }");
  }
  for (const name of Object.keys(options)) {
    const value = options[name as keyof Options];
    const rule = RULES[name];
    if (!Array.isArray(rule)) throw invalidOption(`a merge has no option ${show(name)}`);
    if (value !== undefined && !rule[0](value)) throw invalidOption(`${name} takes ${rule[1]}, not ${show(value)}`);
  }
  if (options.unique && options.combine) throw invalidOption("give unique or combine, not both");
  return {
    batched,
    compare: options.compare,
    key: options.key,
    descending: !!options.descending,
    checksOrder: !options.assumeSorted,
    unique: options.unique,
    combine: options.unique === "last" ? (_, value) => value : options.combine,
    withSource: !!options.withSource,
    onError: options.onError,
    prefetch: options.prefetch ?? (batched ? 2 : 64),
    signal: options.signal,
    batchSize: options.batchSize ?? (batched ? 4096 : 512),
    reuse: batched && !!options.reuse,
  };
}
