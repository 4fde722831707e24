// The decimal mark is a guess, which every number of a column checks.
import { AmbiguousMarks, MarkEvidence, Parsed } from "../abi";
import { COMMA, isDigit, MINUS, PLUS, POINT, ZERO } from "../memory/ascii";
import { findByte } from "../memory/bytes";
import { parseNumber } from "./parse";

/** How one column of one input writes its numbers. */
export class NumberStyle {
  mark: u8 = POINT;
  /** Whether a number that has the other mark counts against this one. */
  isGuess: bool = false;
  /** Holds until the mark is proved. */
  ambiguousMarks: AmbiguousMarks = AmbiguousMarks.None;
  evidence: i32 = MarkEvidence.Own;

  set(mark: u8, isGuess: bool, ambiguousMarks: AmbiguousMarks, evidence: i32): void {
    this.mark = mark;
    this.isGuess = isGuess;
    this.ambiguousMarks = ambiguousMarks;
    this.evidence = evidence;
  }

  @inline get isProved(): bool {
    return (this.evidence & MarkEvidence.Own) !== 0;
  }

  /** Whether a number with a point can be read as it stands, and shows nothing new. */
  @inline get trustsPoints(): bool {
    return this.mark === POINT && (this.isProved || !this.isGuess);
  }

  /** Reads text into `numeral`, and notes what it shows about the mark. */
  parse(start: usize, end: usize): Parsed {
    const parsed = parseNumber(start, end, this.mark);
    if (parsed === Parsed.Value) return this.isProved ? parsed : this.weigh(start, end);
    if (parsed !== Parsed.Invalid || !this.isGuess) return parsed;
    if (parseNumber(start, end, this.mark ^ POINT ^ COMMA) !== Parsed.Value) return parsed;
    this.evidence |= MarkEvidence.Other;
    return Parsed.OtherMark;
  }

  private weigh(start: usize, end: usize): Parsed {
    if (readsBothWays(start, end)) {
      const marks = load<u8>(end - 4) === COMMA ? AmbiguousMarks.Comma : AmbiguousMarks.Both;
      if (this.ambiguousMarks < marks) return Parsed.Value;
      this.evidence |= MarkEvidence.Ambiguous;
      return Parsed.Ambiguous;
    }
    const hasMark = findByte(start, end, POINT) < end || findByte(start, end, COMMA) < end;
    if (hasMark && this.isGuess) this.evidence |= MarkEvidence.Own;
    return Parsed.Value;
  }
}

export const POINT_STYLE = new NumberStyle();

/** Whether a number is like `1,234` or `-12.345`, where the mark may be for decimals or for thousands. */
function readsBothWays(start: usize, end: usize): bool {
  if (load<u8>(start) === MINUS || load<u8>(start) === PLUS) start++;
  else if (load<u8>(start) >= 0x80) start += 3;
  if (end - start - 5 > 2 || load<u8>(start) === ZERO || (load<u8>(end - 4) | (POINT ^ COMMA)) !== POINT) return false;
  for (let at = start; at < end; at++) if (at !== end - 4 && !isDigit(load<u8>(at))) return false;
  return true;
}
