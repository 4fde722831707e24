// The one rule for what a column of text holds. Each use of it is a guess, which `Steps` has every record check.
import { ValueClass } from "../kernel/abi.js";
import type { ClassCounts } from "../kernel/evidence.js";
import type { Kind } from "./value.js";

export interface Rule {
  /** Undefined when there is no value to go by. */
  decide(counts: ClassCounts): Kind | undefined;
  /** What to try in that case. */
  fallback: Kind;
  /** Where this says no, every kind gives the same result. */
  matters?(counts: ClassCounts): boolean;
  /**
   * Set for a rule about the type of a whole column, whatever a filter keeps of it. Says whether no further values could
   * change the decision.
   */
  isFinal?(counts: ClassCounts): boolean;
}

export function presentCount(counts: ClassCounts): number {
  return counts.reduce((sum, count) => sum + count, 0) - counts[ValueClass.MissingWord];
}

/** Amounts count as numbers, so that `$9` is refused rather than put above `$10`. */
function majority(counts: ClassCounts): Kind | undefined {
  const present = presentCount(counts);
  if (present === 0) return counts[ValueClass.MissingWord] > 0 ? "number" : undefined;
  if (2 * (counts[ValueClass.Number] + counts[ValueClass.Code] + counts[ValueClass.Amount]) >= present) return "number";
  return 2 * counts[ValueClass.Time] >= present ? "time" : "text";
}

function unlessText(counts: ClassCounts, kind: Kind): Kind | undefined {
  const usual = majority(counts);
  return usual === undefined || usual === "text" ? usual : kind;
}

/** How values are ordered: as numbers or times if at least half are such. */
export const ORDER: Rule = { decide: majority, fallback: "number" };

/** Whether cells are compared with a date as times. Numbers may count from 1970. */
export const BESIDE_TIME: Rule = { decide: (counts) => unlessText(counts, "time"), fallback: "time" };

/** Whether `NA` and the like are missing, as they are in all but text. */
export const MISSING_WORDS: Rule = {
  decide: (counts) => unlessText(counts, "number"),
  fallback: "text",
  matters: (counts) => counts[ValueClass.MissingWord] > 0,
};

/** Whether every value can be given as a number with nothing lost. */
export const ONLY_NUMBERS: Rule = {
  decide(counts) {
    const numberCount = counts[ValueClass.Number];
    return numberCount > 0 && numberCount === presentCount(counts) ? "number" : "text";
  },
  fallback: "text",
  isFinal: (counts) => counts[ValueClass.Number] < presentCount(counts),
};

/** Whether all values are numbers or all are times. */
export const ONE_KIND: Rule = {
  decide(counts) {
    const present = presentCount(counts);
    if (present === 0) return undefined;
    if (counts[ValueClass.Number] + counts[ValueClass.Code] === present) return "number";
    return counts[ValueClass.Time] === present ? "time" : "text";
  },
  fallback: "number",
  matters: (counts) => ONE_KIND.decide(counts) !== "text",
};
