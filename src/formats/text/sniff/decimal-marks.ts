// Each column of each input has its own decimal mark. The sample suggests it, and every number checks it.
import { invalidOption } from "../../../common/errors.js";
import { AmbiguousMarks, MarkEvidence } from "../../../kernel/abi.js";
import type { DecimalMark, NumberStyle } from "../text-plan.js";
import { POINT_STYLE } from "../use-input.js";
import type { Layout } from "./layout.js";
import type { Probe } from "./probe.js";

interface Votes {
  /** The mark of most of the numbers that can be read in only one way. */
  mark: DecimalMark | undefined;
  /** Whether there is a number such as `1.234`, which can be read in two. */
  isAmbiguous: boolean;
}

/** More votes than this would not change the outcome. */
const ENOUGH_VOTES = 32;
const DAY_AND_MONTH = /^(?:(?:[0-2]?\d|3[01])\.(?:0?\d|1[0-2])|(?:0?\d|1[0-2])\.(?:[0-2]?\d|3[01]))\.?$/;

export function provedStyle(mark: DecimalMark): NumberStyle {
  return { ...POINT_STYLE, mark, isGuess: true };
}

/** Until a number proves a mark. Semicolons are the delimiter where a point marks thousands, so there `1.234` is unclear too. */
export function unprovedStyle({ dialect }: Layout): NumberStyle {
  const ambiguousMarks = dialect.delimiter === ";" ? AmbiguousMarks.Both : AmbiguousMarks.Comma;
  return { mark: ".", isGuess: true, ambiguousMarks, evidence: MarkEvidence.None };
}

export function isProved({ evidence }: NumberStyle): boolean {
  return (evidence & MarkEvidence.Own) !== 0;
}

/** The mark that all of a column's numbers have proved, if they were not read so. */
export function revisedMark(style: NumberStyle, evidence: MarkEvidence): DecimalMark | undefined {
  if (isProved(style)) return undefined;
  if ((evidence & ~MarkEvidence.Ambiguous) === MarkEvidence.Other) return style.mark === "." ? "," : ".";
  return evidence === (MarkEvidence.Own | MarkEvidence.Ambiguous) ? style.mark : undefined;
}

/** The style of numbers that needs no guess. */
export function givenStyle({ file, json }: Layout, decimal: DecimalMark | undefined): NumberStyle | undefined {
  if (json && decimal === ",")
    throw invalidOption(`--decimal , does not apply to ${file}: JSON numbers have a decimal point`);
  if (decimal) return { ...POINT_STYLE, mark: decimal };
  // Its strings may still hold numbers as people write them.
  return json && { ...POINT_STYLE, ambiguousMarks: AmbiguousMarks.Comma, evidence: MarkEvidence.None };
}

/** The styles of those of an input's columns that are read as numbers. Each has its sample, and any mark that is known. */
export function findNumberStyles(
  probe: Probe,
  layout: Layout,
  columns: { cells: string[]; known: DecimalMark | undefined }[],
): NumberStyle[] {
  const votes = columns.map(({ cells, known }) =>
    known ? { mark: known, isAmbiguous: false } : countVotes(probe, cells),
  );
  const unproved = unprovedStyle(layout);
  const hasSemicolons = layout.dialect.delimiter === ";";
  const used = marksOf(votes);
  let borrowed: NumberStyle | undefined;
  const borrow = (isAmbiguous: boolean): NumberStyle => {
    if (used.length === 0 && !isAmbiguous && !hasSemicolons) return unproved;
    const marks = used.length > 0 ? used : marksOf(otherAmounts(layout).map((cells) => countVotes(probe, cells)));
    // Unless the job reads it as a number, `38,40` may be a list. It is then enough to make `1,234` ambiguous, and no more.
    const isContested = marks.length > 1 || (marks[0] === "," && used.length === 0 && !hasSemicolons);
    if (isContested) borrowed = { ...unproved, ambiguousMarks: AmbiguousMarks.Both };
    else
      borrowed = marks.length === 0 ? unproved : { ...unproved, mark: marks[0], ambiguousMarks: AmbiguousMarks.None };
    return borrowed;
  };
  return votes.map(({ mark, isAmbiguous }) => (mark ? provedStyle(mark) : (borrowed ?? borrow(isAmbiguous))));
}

function marksOf(votes: Votes[]): DecimalMark[] {
  return [...new Set(votes.flatMap(({ mark }) => mark ?? []))];
}

/** Every column but those that may be dates with no year. */
function otherAmounts({ rows, dialect }: Layout): string[][] {
  const columns = Array.from({ length: dialect.fieldCount }, (_, field) => rows().map((row) => row[field] ?? ""));
  return columns.filter((cells) => !cells.every((cell) => cell === "" || DAY_AND_MONTH.test(cell)));
}

function countVotes(probe: Probe, cells: string[]): Votes {
  const counts = { ".": 0, ",": 0 };
  let isAmbiguous = false;
  for (const cell of cells) {
    if (!/[.,]/.test(cell)) continue;
    const marks = ([".", ","] as const).filter((mark) => probe.isNumber(cell, mark));
    isAmbiguous ||= marks.length === 2;
    if (marks.length === 1 && ++counts[marks[0]] === ENOUGH_VOTES) break;
  }
  return { mark: counts["."] + counts[","] === 0 ? undefined : counts[","] > counts["."] ? "," : ".", isAmbiguous };
}
