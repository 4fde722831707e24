// A stray quote joins the lines up to the next quote into one bad record, so a count of records can hide what was lost.
import type { Address, Kernel } from "../../kernel/kernel.js";
import type { TextInput } from "../text/text-plan.js";
import { type BadRecord, diagnose, type Failure } from "./record-errors.js";

const LISTED_SPANS = 5;

/** The lines of a bad record that has several. */
interface LineSpan {
  input: number;
  line: number;
  lineCount: number;
}

/** The bad records that one reader left out. */
export interface Skipped {
  recordCount: number;
  lineCount: number;
  spanCount: number;
  /** The first few. */
  spans: LineSpan[];
  first?: Failure;
}

export function noneSkipped(): Skipped {
  return { recordCount: 0, lineCount: 0, spanCount: 0, spans: [] };
}

/** The records lie in text that begins at `from.start` in the kernel's memory, on `from.line` of the input. */
export function addSkipped(
  skipped: Skipped,
  records: BadRecord[],
  kernel: Kernel,
  { number: input, dialect }: TextInput,
  from: { start: Address; line: number },
): void {
  const lineOf = ({ start }: BadRecord): number => from.line + kernel.call.linesBetween(from.start, start);
  skipped.first ??= { ...diagnose(records[0], kernel, dialect), input, line: lineOf(records[0]) };
  skipped.recordCount += records.length;
  for (const record of records) {
    const lineCount = kernel.call.linesBetween(record.start, record.end) + 1;
    skipped.lineCount += lineCount;
    if (lineCount === 1) continue;
    skipped.spanCount++;
    const last = skipped.spans[LISTED_SPANS - 1];
    if (last && last.input <= input) continue;
    skipped.spans = firstOf([...skipped.spans, { input, line: lineOf(record), lineCount }]);
  }
}

/** For a reader that counted lines from 0, once it is known where in each input it began. */
export function shiftLines({ spans, first }: Skipped, firstLineOf: (input: number) => number): void {
  for (const place of first ? [...spans, first] : spans) place.line += firstLineOf(place.input);
}

export function firstSkipped(all: Skipped[]): Failure {
  return firstOf(all.flatMap(({ first }) => first ?? []))[0];
}

/** Says which lines were lost, where they outnumber the records; otherwise it is empty. */
export function describeSkippedLines(all: Skipped[], inputs: { name: string }[]): string {
  const spans = firstOf(all.flatMap(({ spans }) => spans));
  if (spans.length === 0) return "";
  const total = (key: "lineCount" | "spanCount"): number => all.reduce((sum, skipped) => sum + skipped[key], 0);
  const places = spans.map(({ input, line, lineCount }) => `${line}-${line + lineCount - 1} of ${inputs[input].name}`);
  const more = total("spanCount") > spans.length ? `, and ${total("spanCount") - spans.length} more` : "";
  return `: ${total("lineCount")} lines in all, as quotes join lines ${places.join(", ")}${more}`;
}

function firstOf<Place extends { input: number; line: number }>(places: Place[]): Place[] {
  return places.sort((a, b) => a.input - b.input || a.line - b.line).slice(0, LISTED_SPANS);
}
