import { POINT } from "../memory/ascii";
export enum Syntax {
  Delimited,
  JsonLines,
  Lines,
}

export const NO_COMMENT = -1;

/** How one input is written. */
class Dialect {
  syntax: Syntax = Syntax.Delimited;
  /** A line feed where fields are not delimited. */
  delimiter: u8 = 0;
  quoting: bool = false;
  /** Whether a carriage return with no line feed ends a line. */
  bareCrEndsLine: bool = true;
  comment: i32 = NO_COMMENT;
  /** The fields of a record, not counting the empty one after a trailing delimiter. */
  fieldCount: i32 = 0;
  trailingDelimiter: bool = false;
  decimalMark: u8 = POINT;
  /** Unless the mark is settled, `1,234` is ambiguous. */
  decimalMarkSettled: bool = false;
}

/** The dialect of the input being read. */
export const dialect = new Dialect();
