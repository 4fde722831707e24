// The constants that the kernel and its host share. Both compilers read this file, so it holds nothing else.

/** An ordinal is the number of a record's input, and in this many bits below that its offset there. */
export const ORDINAL_OFFSET_BITS = 46;
/** The most digits that a number may have on either side of its point. */
export const MAX_PLACES = 2000;
export const MAX_JSON_DEPTH = 512;
/** The longest record, and the longest text that an expression may make. */
export const MAX_RECORD_BYTES = 16 << 20;
/** The key of a missing number or time. It follows every other. */
export const MISSING_KEY = 0xff;
/** In place of an argument that an instruction does without, a column or a comment character. */
export const ABSENT = -1;
/** The field of a column that stands for a whole plain line. */
export const WHOLE_LINE = -1;

export enum Syntax {
  Delimited,
  JsonLines,
  Lines,
}

/** How a vector holds its values. Times and booleans are decimals: seconds since 1970, and 0 or 1. */
export enum Storage {
  Raw,
  Text,
  Decimal,
  Double,
}

/**
 * A program is a list of instructions, each an opcode, its arguments, some numbers and a text. An argument is the
 * place of a `Column` or `Call` among the earlier ones. Each comment gives arguments; numbers; text.
 */
export enum Opcode {
  /** None; storage. */
  Column,
  /** A column; for each key of the path its index in an array, or ABSENT; the keys, as sized bytes. */
  JsonPath,
  /** The routine's arguments; storage, whether it is constant, then the routine's own; the routine's name, a space, and its own. */
  Call,
  /** None; the NumberStyle of computed text. */
  TextStyle,
  /** A condition. */
  Filter,
  /** Value classes. Their counts are taken in the order of these instructions. */
  Tally,
  /** A value; whether spaces and composition count, decimal mark, whether it is ordered by value. */
  GroupKey,
  /** A value; whether it counts only true. */
  Counter,
  /** A decimal; MomentsKept. */
  Moments,
  /** A double. */
  DoubleSum,
  /** The value to give, the one that must not be missing, and the one to order by; 1 for the least or -1. */
  Pick,
  /** A text; the seed of its hash. */
  Distinct,
  /** A decimal; fractions in millionths. */
  Percentiles,
  /** A column; the place of an accumulator, a Statistic, the place of a fraction. */
  Result,
  /** A value, and a text for where it is missing; KeyKind, whether descending. */
  SortKey,
  /** A text that tells apart records whose keys are equal. */
  Spelling,
  /** None; RowSyntax, delimiter, JsonValues, whether records end in CRLF; the text that ends a row. */
  Writer,
  /** A text; CellKind; the text before it. */
  Cell,
  /** The columns that must hold all of a JSON record. */
  WholeRecord,
  /** None; bytes of a run, its most entries. */
  Runs,
  /** None; bytes of the table, the seed of its hash. */
  AggregateSink,
  /** None; Keep, bits for an input's number, bits for an offset. With no bits, ties go by the records' bytes. */
  SortSink,
  /** None; whether it notes where each row ends. */
  WriteSink,
  /** Values that are computed for their evidence alone. */
  SurveySink,
  /** The condition for whole log records; the window in nanoseconds, whether equal keys are out of order. */
  MergeSink,
  /** None; bytes that a cursor reads at a time, Keep. */
  Merger,
  /** None; whether it is the key to stop before; the key. */
  EmitBound,
}

export enum RecordError {
  FieldCount,
  TextAfterQuote,
  NotUtf8,
  NotNumber,
  AmbiguousNumber,
  OtherDecimalMark,
  NumberTooLarge,
  NotTime,
  NotDate,
  AmbiguousTime,
  AmbiguousDigits,
  NotBoolean,
  NotDuration,
  NotJson,
  JsonTooDeep,
  OutOfRange,
  TextTooLong,
}

export enum Parsed {
  Value,
  Missing,
  Invalid,
  TooLarge,
  /** A number whose mark may be of either kind, or a date whose day and month may be swapped. */
  Ambiguous,
  /** Twelve digits that may be a date and a clock, or milliseconds. */
  AmbiguousDigits,
  /** A number only with the other decimal mark. */
  OtherMark,
}

/** What a cast makes of text that it cannot read. */
export enum CastMode {
  Strict,
  /** A missing value, unless the text could be read in two ways. */
  Lenient,
  /** A missing value in every case. */
  Silent,
}

/** As bits: the marks that make a number such as `1,234` ambiguous. */
export enum AmbiguousMarks {
  None = 0,
  Comma = 1,
  Both = 3,
}

/** As bits: which decimal marks a column's numbers have proved. */
export enum MarkEvidence {
  None = 0,
  Own = 1,
  Other = 2,
  /** A number could not be read until the mark is proved. */
  Ambiguous = 4,
}

/** As bits: how a field becomes text. */
export enum TextFlag {
  KeepsSpaces = 1,
  Composes = 2,
  /** `\N` is missing. */
  DropsNulls = 4,
  /** So are `NA` and the like. */
  DropsMissingWords = 8,
  /** A plain line may hold bytes that are not UTF-8. */
  AllowsBytes = 16,
}

/** What a cell that is not empty looks like. */
export enum ValueClass {
  Number,
  /** A number whose spelling matters, such as `007` or `+49 30`. */
  Code,
  /** Such as `$5` or `12%`. */
  Amount,
  Time,
  Text,
  MissingWord,
  Count,
}

export enum DayOrder {
  Unknown,
  DayFirst,
  MonthFirst,
}

/** What a time of twelve digits is. */
export enum TwelveDigits {
  Unknown,
  DateAndClock,
  Milliseconds,
}

export enum CalendarQuestion {
  /** From a month, counted from January of year 0, to its first day, counted from 1970. */
  FirstDayOfMonth,
  MonthOfDay,
  /** From a UTC day to the zone's offset in seconds at its start. */
  OffsetAtDay,
  /** From a UTC day on which the offset changes to the second when it does. */
  ChangeOnDay,
}

export enum TimePart {
  Year,
  Month,
  Day,
  Hour,
  Minute,
  Second,
  IsoWeekday,
}

/** Where the lines of one log have their time. Holding a log to one place keeps times in its messages from counting. */
export enum TimePlace {
  None,
  /** A date and a clock at the start. */
  Leading,
  /** Any time at the start, also a date alone or an epoch number. */
  Bare,
  /** The first date and clock in the line, or a number after a name such as `ts`. */
  Inner,
}

/** As bits: the outcomes that pass a comparison. */
export enum Outcome {
  Less = 1,
  Equal = 2,
  Greater = 4,
}

export enum Rounding {
  HalfAway,
  Floor,
  Ceiling,
}

export enum RegexJob {
  Test,
  Extract,
  Replace,
}

export enum Statistic {
  Count,
  Sum,
  Min,
  Max,
  Mean,
  Variance,
  Stddev,
  /** The one result of an accumulator that has no others. */
  Value,
}

/** How much a Moments accumulator keeps, as the size of its state. */
export enum MomentsKept {
  Sum = 16,
  Extremes = 32,
  Squares = 48,
}

export enum KeyKind {
  Text,
  Number,
  Time,
}

/** Which of the records with one key are given. */
export enum Keep {
  All,
  First,
  Last,
}

/** What `emit` returns, other than the number of an input that needs more entries. */
export enum Emitted {
  Done = -1,
  Full = -2,
}

export enum RowSyntax {
  Delimited,
  Excel,
  Json,
}

export enum CellKind {
  Text,
  /** Fields keep the spaces around them. */
  ExactText,
  Number,
  Boolean,
}

/** Which values of JSON output are strings. */
export enum JsonValues {
  Typed,
  ExactNumbers,
  AllText,
}

/** How an input's records get into the output. */
export enum RecordMode {
  /** Only their order is of interest. */
  None,
  /** As their own bytes. */
  Record,
  /** As their fields' own bytes, in the output's order. */
  Fields,
  /** As the text of their cells, in the output's format. */
  Cells,
}

/** The lists of bytes that the host takes from the kernel. */
export enum List {
  /** For each bad record: its start and end, a RecordError and a column, as u32; then some of its text, sized. */
  Errors,
  Rows,
  /** For each row, as two f64: where it ends among the rows, and its record's offset in the input. */
  RowEnds,
  /** A key of a JSON record that no column was there for. */
  StrayKey,
  /** What the last call that answers with bytes has answered. */
  Answer,
}
