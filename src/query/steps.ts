import { type CastMode, Storage, ValueClass } from "../kernel/abi.js";
import { addCounts, type ClassCounts } from "../kernel/evidence.js";
import { call, type Expression, Interner } from "../kernel/expression.js";
import type { Rule } from "./kinds.js";
import type { Step } from "./plan/plan.js";
import { allOf, firstWhere } from "./routines.js";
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
  /** Whether it rests on a sample that had no value. */
  isBlind: boolean;
}

export type Guard = (condition: Expression) => void;

/** Past these, a long chain of conditions narrows a tally no further, so that the plan grows only with the chain's length. */
const MOST_GUARDS = 32;

/** The steps of a scan, as they are planned: filters, and before each the tallies for the guesses that it makes. */
export class Steps {
  readonly list: Step[] = [];
  readonly guesses: Guess[] = [];
  /** By their keys. */
  readonly #tallies = new Map<string, Step>();
  readonly #findings: Findings;
  #filterCount = 0;
  /** The conditions under which the expression being bound is computed. */
  #guards: Expression[] = [];

  constructor(findings: Findings) {
    this.#findings = findings;
  }

  /** In the order of the steps. */
  get tallyKeys(): string[] {
    const keys = new Map([...this.#tallies].map(([key, step]) => [step, key]));
    return this.list.flatMap((step) => keys.get(step) ?? []);
  }

  get #firstFilter(): number {
    return this.#filterCount === 0 ? this.list.length : this.list.findIndex(({ kind }) => kind === "filter");
  }

  filter(condition: Expression): void {
    this.list.push({ kind: "filter", expression: condition });
    this.#filterCount++;
  }

  guarded<Result>(bind: (guard: Guard) => Result): Result {
    return this.#behind([...this.#guards], () =>
      bind((condition) => void (this.#guards.length < MOST_GUARDS && this.#guards.push(condition))),
    );
  }

  unguarded<Result>(bind: () => Result): Result {
    return this.#behind([], bind);
  }

  #behind<Result>(guards: Expression[], bind: () => Result): Result {
    const outer = this.#guards;
    this.#guards = guards;
    const result = bind();
    this.#guards = outer;
    return result;
  }

  /** The kind of the values that get this far. With `mode`, they will be read so, which saves the tally most of its work. */
  guess(values: Untyped[], rule: Rule, mode?: CastMode): Kind {
    const { counts, interner } = this.#findings;
    const guard = rule.isFinal || this.#guards.length === 0 ? undefined : allOf([...this.#guards]);
    const place = rule.isFinal ? "all" : `${this.#filterCount} ${guard && interner.idOf(guard)}`;
    const keyOf = ({ cell }: Origin): string => `${place} ${interner.idOf(cell)}`;
    const reached = (value: Expression): Expression => (guard ? firstWhere([guard], [value]) : value);
    const origins = values.flatMap((value) => value.origins);
    const tallies = origins.map(keyOf);
    const known = addCounts(origins.map((origin) => counts.get(keyOf(origin)) ?? origin.sample()));
    const decided = rule.decide(known);
    const kind = decided ?? rule.fallback;
    const isFromSample = !tallies.every((key) => counts.has(key));
    if (rule.isFinal && (!isFromSample || rule.isFinal(known))) return kind;
    this.guesses.push({ name: origins[0].name, kind, rule, tallies, isBlind: isFromSample && !decided });
    for (const value of values) {
      for (const origin of value.origins.filter((one) => !this.#tallies.has(keyOf(one)))) {
        const isRead = mode !== undefined && kind !== "text" && origin.cell === value.cell;
        const read = isRead
          ? [value.read(kind === "time" ? "parse_time" : rule.isFinal ? "json_number" : "parse_decimal", mode)]
          : [];
        const likelyClass = { text: ValueClass.Text, time: ValueClass.Time, number: ValueClass.Number }[kind];
        const step: Step = {
          kind: "tally",
          expression: call("classify", Storage.Decimal, [origin.cell, ...read].map(reached), [likelyClass]),
        };
        this.#tallies.set(keyOf(origin), step);
        this.list.splice(rule.isFinal ? this.#firstFilter : this.list.length, 0, step);
      }
    }
    return kind;
  }
}

export function kindOf(value: Untyped, rule: Rule, mode?: CastMode): Kind {
  return value.hint ?? value.knownKind ?? value.steps.guess([value], rule, mode);
}
