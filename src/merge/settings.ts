import { invalidOption } from "../common/errors.js";
import { show } from "./errors.js";
import { directed } from "./order.js";
import type { BatchMergeOptions } from "./types.js";

export type Options = BatchMergeOptions<unknown> & { withSource?: boolean };

/** Its `compare` already runs in the direction of the merge. */
export interface Settings extends Options {
  /** Whether sources yield, and the merge hands out, batches. */
  batched: boolean;
  batchSize: number;
}

/** For each option, a value of its type. */
const SAMPLES: Record<string, unknown> = {
  compare: show,
  key: show,
  combine: show,
  onError: show,
  descending: true,
  assumeSorted: true,
  unique: true,
  withSource: true,
  reuse: true,
  prefetch: 1,
  batchSize: 1,
  signal: {},
} satisfies Record<keyof Options, unknown>;

export function toSettings(options: Options = {}, batched: boolean): Settings {
  if (typeof options !== "object" || !options) throw invalidOption(`options cannot be ${show(options)}`);
  const settings: Settings = { batched, batchSize: batched ? 4096 : 512 };
  for (const name in options) {
    const value = options[name as keyof Options];
    if (!SAMPLES[name]) throw invalidOption(`no option ${show(name)}`);
    if (value === undefined) continue;
    if (!accepts(name, value)) throw invalidOption(`${name} cannot be ${show(value)}`);
    settings[name as keyof Options] = value as never;
  }
  if (settings.unique && settings.combine) throw invalidOption("unique cannot be used with combine");
  settings.compare = directed(settings.compare, settings.descending);
  return settings;
}

function accepts(name: string, value: unknown): unknown {
  if (name === "unique" && (value === "first" || value === "last")) return true;
  if (name === "signal") return (value as AbortSignal | null)?.addEventListener;
  if (typeof value === "number" && !(value % 1 === 0 && value >= (name === "prefetch" ? 0 : 1))) return false;
  return typeof value === typeof SAMPLES[name];
}
