import type { TransferListItem } from "node:worker_threads";
import { checkCallbacks } from "../common/check-callbacks.js";
import { checkOptions } from "../common/check-options.js";
import { invalidOption } from "../common/errors.js";
import type { AnyIterable } from "../common/iterables.js";
import { parseCount } from "../common/units.js";

/** Cuts a job into parts, given how many can run at once. */
export type Splitter<Part> = (concurrency: number) => AnyIterable<Part>;

export interface CommonOptions<Part, Event> {
  /** Gets what a task emits, with the index of its part or item. */
  onEvent?: (event: Event, index: number) => void;
  /** The buffers of a part to move to its worker instead of copying them. */
  transfer?: (part: Part) => readonly TransferListItem[];
  /** `attempts` is the most runs of a part that fails, the first included. Defaults to 1. */
  retry?: { attempts?: number };
  /** The longest that one run of one part may take. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** `shared` goes to each worker once, and is required if the task's type asks for it. */
export type SharedOption<Shared> = undefined extends Shared ? { shared?: Shared } : { shared: Shared };

export interface RunOptions<Part, Event> extends CommonOptions<Part, Event> {
  parts: AnyIterable<Part> | Splitter<Part>;
  /** Whether results merge in part order, which is the default, or as they finish. */
  ordered?: boolean;
}

export interface FoldOptions<Result, Total> {
  initial: Total;
  /** Runs on the caller's thread, one call at a time. */
  merge: (total: Total, result: Result, index: number) => Total | Promise<Total>;
}

export function checkJobOptions<Part, Event>(
  options: CommonOptions<Part, Event> & { merge?: unknown },
  ownNames: string[] = [],
): void {
  checkOptions(options, [...ownNames, "shared", "onEvent", "transfer", "retry", "timeoutMs"]);
  const { retry = {}, timeoutMs = 1 } = options;
  if (typeof retry !== "object" || retry === null) throw invalidOption("retry takes { attempts }");
  const { attempts = 1 } = retry;
  if (typeof attempts !== "number") throw invalidOption("retry.attempts takes a number");
  parseCount(attempts, "retry.attempts", 1);
  if (typeof timeoutMs !== "number" || !(timeoutMs > 0)) throw invalidOption("timeoutMs takes a number above 0");
  checkCallbacks(options, ["onEvent", "transfer", "merge"]);
}
