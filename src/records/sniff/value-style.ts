// How numbers and dates are written, as far as a sample of them shows.
import type { DayOrder } from "../kernel/exports.js";
import type { Probe } from "./probe.js";

type DecimalMark = "." | ",";

const AMOUNT = /^[-(]?[$€£¥₹] ?-?\d[\d.,]*\)?$|^-?\d[\d.,]*\s?[$€£¥₹%]$/;

/** What some cells hold. */
export interface Profile {
  presentCount: number;
  numberCount: number;
  timeCount: number;
  /** Such as `$5` or `12%`, which are no numbers, but would be in the wrong order as text. */
  amountCount: number;
}

export function profileOf(probe: Probe, cells: string[], datePattern: string): Profile {
  const present = cells.filter((cell) => !probe.isMissing(cell));
  return {
    presentCount: present.length,
    numberCount: present.filter((cell) => probe.isNumber(cell)).length,
    timeCount: probe.countTimes(present, datePattern, "unknown"),
    amountCount: present.filter((cell) => AMOUNT.test(cell)).length,
  };
}

export interface DecimalEvidence {
  /** The mark of most of the numbers that can be read in only one way. */
  mark: DecimalMark | undefined;
  isUnanimous: boolean;
  /** A number such as `1.234`, which can be read in two. */
  doubtful: string | undefined;
}

// More votes than this would not change the outcome.
const ENOUGH_VOTES = 32;

export function weighDecimalMarks(probe: Probe, cells: Iterable<string>): DecimalEvidence {
  const votes = { ".": 0, ",": 0 };
  let doubtful: string | undefined;
  for (const cell of cells) {
    if (!/[.,]/.test(cell)) continue;
    const marks = ([".", ","] as const).filter((mark) => probe.number(cell, mark) === "value");
    if (marks.length === 2) doubtful ??= cell;
    if (marks.length === 1 && ++votes[marks[0]] === ENOUGH_VOTES) break;
  }
  const mark = votes["."] + votes[","] === 0 ? undefined : votes[","] > votes["."] ? "," : ".";
  return { mark, isUnanimous: votes["."] === 0 || votes[","] === 0, doubtful };
}

export function findDayOrder(probe: Probe, cells: string[]): DayOrder {
  const dates = cells.filter((cell) => /^\s*\d\d?[-/.]\d/.test(cell));
  const lead = probe.countTimes(dates, "", "dayFirst") - probe.countTimes(dates, "", "monthFirst");
  return lead === 0 ? "unknown" : lead > 0 ? "dayFirst" : "monthFirst";
}
