import { MillraceError } from "../common/errors.js";
import { suspectOf } from "../formats/bad-records/record-errors.js";
import type { Scan } from "../formats/format.js";
import type { Notice } from "../formats/options.js";
import { ValueClass } from "../kernel/abi.js";
import { addCounts, type ClassCounts, type Evidence } from "../kernel/evidence.js";
import type { Spot } from "../query/ast.js";
import { markedAt } from "../query/input-scope.js";
import { ONE_KIND, ONLY_NUMBERS, ORDER, presentCount } from "../query/kinds.js";
import type { Plan } from "../query/plan/plan.js";
import type { Findings, Guess } from "../query/steps.js";

/** A wide table must not bury its result in warnings. */
const MOST_NOTICES = 5;
const HINTS = { number: ":num", time: ":time", text: ":text" };

/** All that one attempt at a job has guessed, and the check of that against the records. */
export class Proof {
  readonly #plan: Plan;
  readonly #scan: Scan;
  readonly #findings: Findings;
  /** For each of the scan's columns that is there only to disprove a guess, the text that it would be named by. */
  readonly #possibleKeys: (string | undefined)[];

  constructor(plan: Plan, scan: Scan, findings: Findings) {
    [this.#plan, this.#scan, this.#findings] = [plan, scan, findings];
    const texts = new Map([...plan.possibleKeys].map(([text, column]) => [column.text, text]));
    this.#possibleKeys = scan.columns.map(({ text }) => texts.get(text));
  }

  get guessesKinds(): boolean {
    return this.#plan.steps.guesses.length > 0 || this.#plan.possibleKeys.size > 0;
  }

  /** Whether the records may yet show that rows made so far were wrong. */
  get isOpen(): boolean {
    return this.guessesKinds || this.#scan.hasGuesses || this.#plan.assumed.size > 0;
  }

  /** The types of the output's columns must be proved before any row goes out. */
  get guessesTypes(): boolean {
    return this.#plan.steps.guesses.some(({ rule }) => rule === ONLY_NUMBERS);
  }

  /** Whether some guess had nothing to go by, and so is as likely wrong as right. */
  get isBlind(): boolean {
    const { steps, possibleKeys, assumed } = this.#plan;
    return (
      steps.guesses.some(({ isBlind, rule }) => isBlind && !rule.matters) || (assumed.size > 0 && possibleKeys.size > 0)
    );
  }

  mayExplain(error: unknown): boolean {
    const suspect = suspectOf(error);
    return suspect === "kind" ? this.guessesKinds : suspect === "mark" && this.#scan.hasGuesses;
  }

  /** Takes what the records have shown. If that disproves a guess, it returns the error for a job that cannot start again. */
  revise(evidence: Evidence[]): MillraceError | undefined {
    const { steps } = this.#plan;
    for (const [place, key] of steps.tallyKeys.entries())
      this.#findings.counts.set(key, addCounts(evidence.map(({ tallies }) => tallies[place])));
    const keys = this.#possibleKeys.filter(
      (text, column): text is string => text !== undefined && evidence.some(({ seen }) => seen[column]),
    );
    for (const key of keys) this.#findings.keys.add(key);
    const hasOtherMarks = this.#scan.revise(evidence);
    if (keys.length > 0)
      return misread(
        `"${keys[0]}" was taken for something else, but a later record has that key: put it in double quotes`,
      );
    for (const guess of steps.guesses) {
      const counts = this.#countsOf(guess);
      const kind = guess.rule.matters?.(counts) === false ? undefined : guess.rule.decide(counts);
      if (kind && kind !== guess.kind)
        return misread(
          `column ${guess.name} holds other values than its first ones suggest: put ${HINTS[kind]} after its name`,
        );
    }
    return hasOtherMarks
      ? misread("the first numbers do not show the decimal mark: give --decimal . or --decimal ,")
      : undefined;
  }

  /** The places of the columns in use that no JSON record had. */
  unseenColumns(evidence: Evidence[]): number[] {
    return this.#scan.columns.flatMap(({ text }, column) =>
      this.#plan.assumed.has(text) && !evidence.some(({ seen }) => seen[column]) ? column : [],
    );
  }

  /** A JSON path that no record at all has is a slip of the pen. */
  checkSeen(evidence: Evidence[]): void {
    const [column] = this.unseenColumns(evidence);
    const error = column === undefined ? undefined : this.#scan.unseenError(column);
    if (error) throw markedAt(error, this.#plan.assumed.get(this.#scan.columns[column].text) as Spot);
  }

  /** Call it after `revise`. Amounts such as `$5` are no numbers, and as text they are in the wrong order. */
  notices(): Notice[] {
    const ordered = this.#plan.steps.guesses.filter(({ rule }) => rule === ORDER || rule === ONE_KIND);
    const notices = ordered.flatMap((guess): Notice[] => {
      const counts = this.#countsOf(guess);
      const count = counts[ValueClass.Amount];
      const message = `column ${guess.name} is taken as text, though most of its values are amounts: to order them by value, take their units off and cast, as in replace(x, '$', '')::decimal`;
      return count * 2 > presentCount(counts) ? [{ kind: "text-order", count, message }] : [];
    });
    return notices.slice(0, MOST_NOTICES);
  }

  #countsOf({ tallies }: Guess): ClassCounts {
    return addCounts(tallies.map((key) => this.#findings.counts.get(key) as ClassCounts));
  }
}

function misread(message: string): MillraceError {
  return new MillraceError("AMBIGUOUS_INPUT", message);
}
