import { checkCallbacks } from "../common/check-callbacks.js";
import { checkOptions } from "../common/check-options.js";
import { invalidOption } from "../common/errors.js";
import { LONGEST_TIMER_MS } from "../common/timers.js";
import { parseCount } from "../common/units.js";
import type { BatcherOptions } from "./types.js";

const CALLBACKS = ["sizeOf", "key", "deadLetter", "onError", "onInvalid"] as const;
/** Every option but `write`. */
export const TUNING_OPTIONS = [
  ...CALLBACKS,
  "name",
  "maxItems",
  "maxBytes",
  "maxWaitMs",
  "maxPending",
  "maxPendingBytes",
  "workers",
  "retry",
  "timeoutMs",
  "nackDelayMs",
  "closeTimeoutMs",
];

export type Limits = Readonly<ReturnType<typeof resolveLimits>>;
export type Settings<Row> = Limits & Pick<BatcherOptions<Row>, "write" | (typeof CALLBACKS)[number]>;

export function checkDelay(ms: number, option: string, least = 0): number {
  if (typeof ms === "number" && ms >= least && ms <= LONGEST_TIMER_MS) return ms;
  throw invalidOption(`${option} takes milliseconds from ${least} to ${LONGEST_TIMER_MS}, not "${ms}"`);
}

function countOrInfinity(count: number, option: string): number {
  return count === Infinity ? count : parseCount(count, option, 1);
}

/** Checks the numeric options and fills in their defaults. */
export function resolveLimits(options: Omit<BatcherOptions<never>, "write" | "key" | "deadLetter">) {
  const { workers = {}, retry = {} } = options;
  if (typeof retry !== "object") throw invalidOption("retry takes { attempts, minDelayMs, maxDelayMs }");
  const range = typeof workers === "object" ? workers : { min: workers, max: workers };
  const minWorkers = parseCount(range.min ?? 1, "workers.min", 1);
  const maxWorkers = parseCount(range.max ?? Math.max(minWorkers, 10), "workers.max", minWorkers);
  const maxItems = parseCount(options.maxItems ?? 1000, "maxItems", 1);
  const maxBytes = countOrInfinity(options.maxBytes ?? Infinity, "maxBytes");
  return {
    maxItems,
    maxBytes,
    maxWaitMs: checkDelay(options.maxWaitMs ?? 1000, "maxWaitMs"),
    maxPending: parseCount(options.maxPending ?? 2 * maxItems * maxWorkers, "maxPending", 1),
    maxPendingBytes: countOrInfinity(options.maxPendingBytes ?? 2 * maxBytes * maxWorkers, "maxPendingBytes"),
    minWorkers,
    maxWorkers,
    attempts: countOrInfinity(retry.attempts ?? 10, "retry.attempts"),
    minDelayMs: checkDelay(retry.minDelayMs ?? 100, "retry.minDelayMs"),
    maxDelayMs: checkDelay(retry.maxDelayMs ?? Math.max(retry.minDelayMs ?? 0, 10_000), "retry.maxDelayMs"),
    timeoutMs: checkDelay(options.timeoutMs ?? 30_000, "timeoutMs", 1),
    nackDelayMs: checkDelay(options.nackDelayMs ?? 30_000, "nackDelayMs"),
    closeTimeoutMs: checkDelay(options.closeTimeoutMs ?? 20_000, "closeTimeoutMs"),
  };
}

export function resolveSettings<Row>(options: BatcherOptions<Row>): Settings<Row> {
  if (typeof options?.write !== "function") throw invalidOption("write takes a function of an array of rows");
  checkOptions(options, ["write", ...TUNING_OPTIONS]);
  checkCallbacks(options, CALLBACKS);
  const limits = resolveLimits(options);
  const measures = limits.maxBytes < Infinity || limits.maxPendingBytes < Infinity;
  const { write, sizeOf = byteSize, key, deadLetter, onError, onInvalid } = options;
  return { ...limits, write, sizeOf: measures ? sizeOf : undefined, key, deadLetter, onError, onInvalid };
}

function byteSize(row: unknown): number {
  if (typeof row === "string") return Buffer.byteLength(row);
  const length = (row as Partial<ArrayBufferView> | null)?.byteLength;
  if (typeof length === "number") return length;
  return Buffer.byteLength(JSON.stringify(row, (_, value) => (typeof value === "bigint" ? `${value}` : value)) ?? "");
}
