import { List, type MarkEvidence, ValueClass } from "./abi.js";
import type { Kernel } from "./kernel.js";

/** How many values there are of each ValueClass. */
export type ClassCounts = readonly number[];

/** What the records that one kernel has read show about the job's guesses. */
export interface Evidence {
  /** The records that were not bad. */
  acceptedCount: number;
  /** Of the numbers that were read from computed text. */
  textMarks: MarkEvidence;
  /** For each column, whether a JSON record had it. */
  seen: boolean[];
  tallies: ClassCounts[];
  marks: { input: number; column: number; evidence: MarkEvidence }[];
}

export function takeEvidence(kernel: Kernel): Evidence {
  const { columnNames, tallyCount } = kernel.program;
  kernel.call.takeEvidence();
  const numbers = kernel.takeNumbers(List.Answer);
  let at = 0;
  const next = (): number => numbers[at++];
  const evidence: Evidence = {
    acceptedCount: next(),
    textMarks: next(),
    seen: columnNames.map(() => next() !== 0),
    tallies: Array.from({ length: tallyCount }, () => Array.from({ length: ValueClass.Count }, next)),
    marks: [],
  };
  while (at < numbers.length) evidence.marks.push({ input: next(), column: next(), evidence: next() });
  return evidence;
}

export function addCounts(all: readonly ClassCounts[]): ClassCounts {
  return Array.from({ length: ValueClass.Count }, (_, place) => all.reduce((sum, counts) => sum + counts[place], 0));
}
