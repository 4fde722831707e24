import { type ErrorCode, MillraceError } from "../../common/errors.js";
import { List, MAX_JSON_DEPTH, MAX_PLACES, MAX_RECORD_BYTES, RecordError } from "../../kernel/abi.js";
import type { Address, Kernel } from "../../kernel/kernel.js";

/** A bad record, as the kernel noted it. For a wrong number of fields, `column` is that number. */
export interface BadRecord {
  error: RecordError;
  start: Address;
  end: Address;
  column: number;
  /** The start of what could not be read. */
  text: Buffer;
}

/** What is wrong, and what to do about it. Sent between threads, so it holds no functions. */
export interface Diagnosis {
  code: ErrorCode;
  text: string;
  advice?: string;
  column?: string;
  /** The sort of guess that would cause this error if it were wrong. */
  suspects?: "kind" | "mark";
}

export interface Failure extends Diagnosis {
  input: number;
  line: number;
}

const QUOTED_CHARACTERS = 60;
const SKIP = "fix it, or pass over such records with --on-error skip";
const LONGEST = `${MAX_RECORD_BYTES / 2 ** 20} MiB`;
const ASK_FOR_MARK = { code: "AMBIGUOUS_INPUT", advice: "give --decimal . or --decimal ,", suspects: "mark" } as const;

export const UNCLOSED_QUOTE: Diagnosis = {
  code: "BAD_RECORD",
  text: "a quote is never closed",
  advice: "close it, or give --no-quoting if quotes are ordinary text here",
};

/** It cannot be skipped, since it may be the header. */
export const FAULTY_FIRST_ROW: Diagnosis = {
  code: "BAD_RECORD",
  text: "text follows a closing quote",
  advice: "double the quotes inside a quoted field, or give --no-quoting or --skip",
};

export const RECORD_TOO_LONG: Diagnosis = {
  code: "LIMIT_EXCEEDED",
  text: `the record is longer than the limit of ${LONGEST}`,
  advice: "look for a quote that is never closed",
};

/** What follows a quoted value. */
const OF_VALUES: Partial<Record<RecordError, Partial<Diagnosis>>> = {
  [RecordError.NotUtf8]: {
    text: "is not UTF-8",
    advice: "name the file's encoding with --encoding, such as windows-1252",
  },
  [RecordError.NotNumber]: { text: "is not a number", advice: SKIP, suspects: "kind" },
  [RecordError.AmbiguousNumber]: { text: "may have a decimal or a thousands mark", ...ASK_FOR_MARK },
  [RecordError.OtherDecimalMark]: { text: "has another decimal mark than its column was read with", ...ASK_FOR_MARK },
  [RecordError.NumberTooLarge]: {
    code: "LIMIT_EXCEEDED",
    text: `has more than the limit of ${MAX_PLACES} digits before or after its point`,
    suspects: "kind",
  },
  [RecordError.NotTime]: {
    text: "is not a time",
    advice: `give its pattern with --date-format, or ${SKIP}`,
    suspects: "kind",
  },
  [RecordError.NotDate]: {
    text: "has a time of day, and only dates take + and - with no interval",
    advice: "write t + interval 7 day, date_diff('day', a, b), or t::date",
  },
  [RecordError.AmbiguousTime]: {
    code: "AMBIGUOUS_INPUT",
    text: "may have the day or the month first",
    advice: "give --date-format dmy or --date-format mdy",
    suspects: "kind",
  },
  [RecordError.AmbiguousDigits]: {
    code: "AMBIGUOUS_INPUT",
    text: "may be a date and a clock, or milliseconds since 1970",
    advice: "give --date-format %Y%m%d%H%M or --date-format %s",
  },
  [RecordError.NotBoolean]: { text: "is neither true nor false", advice: SKIP },
  [RecordError.NotDuration]: { text: "is not a duration such as 1.5s or 2h30m", advice: SKIP },
  [RecordError.OutOfRange]: { text: "is out of range", advice: SKIP },
  [RecordError.TextTooLong]: { code: "LIMIT_EXCEEDED", text: `makes a text longer than the limit of ${LONGEST}` },
};

const suspicions = new WeakMap<object, Diagnosis["suspects"]>();

/** Takes those that the kernel has noted, in the order of the records. */
export function takeBadRecords(kernel: Kernel): BadRecord[] {
  const noted = kernel.take(List.Errors);
  const list = noted.length > 0 ? Buffer.from(noted) : noted;
  const records: BadRecord[] = [];
  for (let at = 0; at < list.length; at += 20 + list.readUInt32LE(at + 16)) {
    const [start, end, error, column, length] = [0, 4, 8, 12, 16].map((offset) => list.readUInt32LE(at + offset));
    records.push({ error, start, end, column, text: list.subarray(at + 20, at + 20 + length) });
  }
  return records.sort((a, b) => a.start - b.start);
}

/** The first that ends the job. An ambiguity is about how a whole column is read, so skipping it would hide a wrong result. */
export function findFatal(records: BadRecord[], skipsBadRecords: boolean): BadRecord | undefined {
  return records.find(({ error }) => !skipsBadRecords || OF_VALUES[error]?.code === "AMBIGUOUS_INPUT");
}

export function diagnose(
  record: BadRecord,
  { program }: Kernel,
  dialect?: { syntax: string; fieldCount: number },
): Diagnosis {
  const { error, column } = record;
  const whole = record.text.toString();
  const bare = /^".*"$/s.test(whole) && error !== RecordError.FieldCount ? whole.slice(1, -1) : whole;
  const quoted = `"${bare.length > QUOTED_CHARACTERS ? `${bare.slice(0, QUOTED_CHARACTERS)}…` : bare}"`;
  const code = "BAD_RECORD";
  switch (error) {
    case RecordError.FieldCount:
      return {
        code,
        text: `${quoted} has ${column} ${column === 1 ? "field" : "fields"}, not ${dialect?.fieldCount}`,
        advice: SKIP,
      };
    case RecordError.TextAfterQuote:
      return {
        code,
        text: `${quoted} follows a closing quote`,
        advice: "double the quotes inside a quoted field, or give --no-quoting",
      };
    case RecordError.NotJson:
      return {
        code,
        text: `not a JSON object, ${whole === "" ? "as it ends too soon" : `from ${quoted} on`}`,
        advice: SKIP,
      };
    case RecordError.JsonTooDeep:
      return { code: "LIMIT_EXCEEDED", text: `the JSON is nested deeper than the limit of ${MAX_JSON_DEPTH}` };
  }
  const known = OF_VALUES[error] as Diagnosis;
  const hasMark =
    error === RecordError.NotNumber && dialect?.syntax !== "jsonl" && /^[-+\d\s]*[.,][\d\s.,]+$/.test(bare);
  return {
    ...known,
    code: known.code ?? code,
    text: `${whole === "" ? "a result" : quoted} ${known.text}`,
    advice: hasMark ? `set the decimal mark with --decimal, or ${SKIP}` : known.advice,
    column: program.columnNames[column],
  };
}

export function failureError(failure: Diagnosis & { line: number }, file: string): MillraceError {
  const { code, text, advice, column, line, suspects } = failure;
  const place = `${file}, line ${line}${column === undefined ? "" : `, column ${column}`}`;
  const position = { file, line, ...(column === undefined ? {} : { column }) };
  const error = new MillraceError(code, `${place}: ${text}${advice ? `: ${advice}` : ""}`, { position });
  suspicions.set(error, suspects);
  return error;
}

/** The sort of guess that may be to blame for an error. */
export function suspectOf(error: unknown): Diagnosis["suspects"] {
  return suspicions.get(error as object);
}
