import { type CastMode, Storage, ValueClass } from "../kernel/abi.js";
import { addCounts, type ClassCounts } from "../kernel/evidence.js";
import { call, type Expression, Interner } from "../kernel/expression.js";
import type { Rule } from "./kinds.js";
import type { Step } from "./plan/plan.js";
import type { Kind, Origin, Untyped } from "./value.js";

/** What earlier readings of a job's inputs have shown, which takes the place of the sample. */
export class Findings {
  readonly interner = new Interner();
  /** By the key of a tally. */
  readonly counts = new Map<string, ClassCounts>();
  /** The JSON keys that look like expressions, and that some record has. */
  readonly keys = new Set<string>();
}

export interface Guess {
  /** Of its first column. */
  name: string;
  kind: Kind;
  rule: Rule;
  /** The keys of the tallies that check it. */
  tallies: string[];
  /** Whether it rests on the sample and not on all records, and whether that had no value either. */
  isFromSample: boolean;
  isBlind: boolean;
}

/** The steps of a scan, as they are planned: filters, and before each the tallies for the guesses that it makes. */
export class Steps {
  readonly list: Step[] = [];
  readonly guesses: Guess[] = [];
  /** The keys of the tallies, in the order of the steps. */
  readonly tallies = new Set<string>();
  readonly #findings: Findings;
  #filterCount = 0;

  constructor(findings: Findings) {
    this.#findings = findings;
  }

  filter(condition: Expression): void {
    this.list.push({ kind: "filter", expression: condition });
    this.#filterCount++;
  }

  /** The kind of the values that get this far. With `mode`, they will be read so, which saves the tally most of its work. */
  guess(values: Untyped[], rule: Rule, mode?: CastMode): Kind {
    const { counts, interner } = this.#findings;
    const keyOf = ({ cell }: Origin): string => `${this.#filterCount} ${interner.idOf(cell)} ${rule.tellsCodes}`;
    const origins = values.flatMap((value) => value.origins);
    const tallies = origins.map(keyOf);
    const decided = rule.decide(addCounts(origins.map((origin) => counts.get(keyOf(origin)) ?? origin.sample())));
    const kind = decided ?? rule.fallback;
    const isFromSample = !tallies.every((key) => counts.has(key));
    this.guesses.push({ name: origins[0].name, kind, rule, tallies, isFromSample, isBlind: isFromSample && !decided });
    for (const value of values) {
      for (const origin of value.origins) {
        if (this.tallies.has(keyOf(origin))) continue;
        const isRead = mode !== undefined && kind !== "text" && origin.cell === value.cell;
        const known = isRead ? [value.read(kind === "time" ? "parse_time" : "parse_decimal", mode)] : [];
        const knownClass = kind === "time" ? ValueClass.Time : ValueClass.Number;
        this.tallies.add(keyOf(origin));
        this.list.push({
          kind: "tally",
          expression: call("classify", Storage.Decimal, [origin.cell, ...known], [knownClass]),
        });
      }
    }
    return kind;
  }
}

export function kindOf(value: Untyped, rule: Rule, mode?: CastMode): Kind {
  return value.hint ?? value.knownKind ?? value.steps.guess([value], rule, mode);
}
