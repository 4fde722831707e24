import { type ErrorCode, MillraceError } from "../../common/errors.js";
import type { Dialect } from "../dialect.js";
import { type Address, PROBLEMS, type Problem } from "../kernel/exports.js";
import type { Kernel } from "../kernel/kernel.js";
import { MAX_RECORD_BYTES } from "../limits.js";
import type { ReadPlan } from "../plan.js";

/** A bad record, as the kernel noted it. For a wrong number of fields, `column` is that number. */
export interface NotedProblem {
  problem: Problem;
  recordStart: Address;
  recordEnd: Address;
  column: number;
  textStart: Address;
  textEnd: Address;
}

/** What is wrong and what to do about it. It can be cloned. */
export interface Complaint {
  code: ErrorCode;
  text: string;
  column?: string;
}

export interface Failure extends Complaint {
  input: number;
  line: number;
}

const QUOTED_CHARACTERS = 60;
const SKIP = "fix it, or pass over such records with --on-error skip";

export const UNCLOSED_QUOTE: Complaint = {
  code: "BAD_RECORD",
  text: "a quote is never closed: close it, or give --no-quoting if quotes are ordinary text here",
};
/** It cannot be skipped, since it may be the header. */
export const FAULTY_FIRST_ROW: Complaint = {
  code: "BAD_RECORD",
  text: "text follows a closing quote: double the quotes inside a quoted field, or give --no-quoting or --skip",
};
export const RECORD_TOO_LONG: Complaint = {
  code: "LIMIT_EXCEEDED",
  text: `the record is longer than the limit of ${MAX_RECORD_BYTES / 2 ** 20} MiB: look for a quote that is never closed`,
};

/** Takes the problems that the kernel has noted, in the order of their records. */
export function takeProblems(kernel: Kernel): NotedProblem[] {
  const list = kernel.take(kernel.call.problemList());
  const problems: NotedProblem[] = [];
  for (let at = 0; at < list.length; at += 24) {
    const word = (index: number): number => list.readUInt32LE(at + index * 4);
    const [recordStart, recordEnd, column, textStart, textEnd] = [0, 1, 3, 4, 5].map(word);
    problems.push({ problem: PROBLEMS[word(2)], recordStart, recordEnd, column, textStart, textEnd });
  }
  return problems.sort((a, b) => a.recordStart - b.recordStart);
}

/** The first that ends the job. An ambiguity is about how the whole file is read, so skipping it would hide a wrong result. */
export function fatalProblem(problems: NotedProblem[], skipsBadRecords: boolean): NotedProblem | undefined {
  return problems.find(
    ({ problem }) => !skipsBadRecords || problem === "ambiguousNumber" || problem === "ambiguousTime",
  );
}

export function complaintOf(
  noted: NotedProblem,
  kernel: Kernel,
  columns: ReadPlan["columns"],
  dialect: Dialect,
): Complaint {
  const whole = kernel
    .view(noted.textStart, Math.min(noted.textEnd - noted.textStart, QUOTED_CHARACTERS * 4))
    .toString();
  const bare = /^".*"$/s.test(whole) && noted.problem !== "fieldCount" ? whole.slice(1, -1) : whole;
  const text = `"${bare.length > QUOTED_CHARACTERS ? `${bare.slice(0, QUOTED_CHARACTERS)}…` : bare}"`;
  const inRecord = (complaint: string, code: ErrorCode = "BAD_RECORD"): Complaint => ({ code, text: complaint });
  const inColumn = (complaint: string, code?: ErrorCode): Complaint => ({
    ...inRecord(`${text} ${complaint}`, code),
    column: columns[noted.column]?.name,
  });
  switch (noted.problem) {
    case "fieldCount":
      return inRecord(
        `${text} has ${noted.column} ${noted.column === 1 ? "field" : "fields"}, not ${dialect.fieldCount}: ${SKIP}`,
      );
    case "textAfterQuote":
      return inRecord(`${text} follows a closing quote: double the quotes inside a quoted field, or give --no-quoting`);
    case "notJson":
      return inRecord(`not a JSON object, ${whole === "" ? "as it ends too soon" : `from ${text} on`}: ${SKIP}`);
    case "jsonTooDeep":
      return inRecord("the JSON is nested deeper than the limit of 512", "LIMIT_EXCEEDED");
    case "notUtf8":
      return inColumn("is not UTF-8: name the file's encoding with --encoding, such as windows-1252");
    case "notNumber":
      return inColumn(
        `is not a number: ${dialect.syntax !== "jsonl" && /^[-+\d\s]*[.,][\d\s.,]+$/.test(bare) ? "set the decimal mark with --decimal, or " : ""}${SKIP}`,
      );
    case "ambiguousNumber":
      return inColumn("may have a decimal or a thousands mark: give --decimal . or --decimal ,", "AMBIGUOUS_INPUT");
    case "numberTooLarge":
      return inColumn("has more than the limit of 2000 digits before or after its point", "LIMIT_EXCEEDED");
    case "bucketTooLarge":
      return inColumn("would have a bucket of more than the limit of 18 digits", "LIMIT_EXCEEDED");
    case "notTime":
      return inColumn(`is not a time: give its pattern with --date-format, or ${SKIP}`);
    case "ambiguousTime":
      return inColumn(
        "may have the day or the month first: give --date-format dmy or --date-format mdy",
        "AMBIGUOUS_INPUT",
      );
  }
}

export function failureError({ code, text, column, line }: Complaint & { line: number }, file: string): MillraceError {
  const place = `${file}, line ${line}${column === undefined ? "" : `, column ${column}`}`;
  return new MillraceError(code, `${place}: ${text}`, {
    position: { file, line, ...(column === undefined ? {} : { column }) },
  });
}
