import { JOB_OPTIONS } from "../../engine/job.js";
import type { ResourceOptions } from "../../engine/workspace.js";
import { checkChoice, type ReadOptions } from "../../formats/options.js";
import { Keep } from "../../kernel/abi.js";
import type { List, Select } from "../../query/items.js";
import type { Ordering } from "../../query/plan/records.js";
import { RESULT_OPTIONS, type ResultOptions } from "../../query/query.js";

/** What a sort and a merge both take. */
export interface OrderOptions<Selected extends Select | undefined = Select | undefined>
  extends ResultOptions<Selected>,
    ReadOptions,
    ResourceOptions {
  /** Columns or expressions, each with an optional `:num`, `:text` or `:time`, and `:desc`. With none, the whole record is the key. */
  by?: List;
  /** Turns every key's direction round. Records with equal keys keep their order. */
  reverse?: boolean;
  /** Gives one record for each key: the first, unless this or `keep` says `last`. */
  unique?: boolean | "first" | "last";
  /** Implies `unique`. */
  keep?: "first" | "last";
}

export const ORDER_OPTIONS = ["by", "reverse", "unique", "keep", ...RESULT_OPTIONS, ...JOB_OPTIONS];

export function parseOrdering({ unique = false, keep, reverse = false }: OrderOptions): Ordering {
  const kept = keep ?? (typeof unique === "boolean" ? undefined : unique);
  checkChoice(kept, "--keep", ["first", "last"]);
  return { reverse, keep: kept === "last" ? Keep.Last : kept || unique ? Keep.First : Keep.All };
}
