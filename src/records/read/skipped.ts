// A stray quote joins the lines up to the next quote into one bad record, so a count of records can hide what was lost.
import type { Address } from "../kernel/exports.js";
import type { Kernel } from "../kernel/kernel.js";
import type { PlannedInput } from "../plan.js";
import type { NotedProblem } from "./problems.js";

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
}

export function noneSkipped(): Skipped {
  return { recordCount: 0, lineCount: 0, spanCount: 0, spans: [] };
}

/** The problems lie in text that begins at `from.start` in the kernel's memory, on `from.line` of its input. */
export function addSkipped(
  skipped: Skipped,
  problems: NotedProblem[],
  { call }: Kernel,
  from: { input: number; start: Address; line: number },
): void {
  const { input, start, line } = from;
  skipped.recordCount += problems.length;
  for (const { recordStart, recordEnd } of problems) {
    const lineCount = call.countLines(recordStart, recordEnd) + 1;
    skipped.lineCount += lineCount;
    if (lineCount === 1) continue;
    skipped.spanCount++;
    const last = skipped.spans[LISTED_SPANS - 1];
    if (last && last.input <= input) continue;
    skipped.spans.push({ input, line: line + call.countLines(start, recordStart), lineCount });
    skipped.spans = firstSpans(skipped.spans);
  }
}

/** Says which lines were lost, where they outnumber the records; otherwise it is empty. */
export function describeSkippedLines(all: Skipped[], inputs: PlannedInput[]): string {
  const spans = firstSpans(all.flatMap(({ spans }) => spans));
  if (spans.length === 0) return "";
  const total = (key: "lineCount" | "spanCount"): number => all.reduce((sum, skipped) => sum + skipped[key], 0);
  const places = spans.map(({ input, line, lineCount }) => `${line}-${line + lineCount - 1} of ${inputs[input].name}`);
  const more = total("spanCount") > spans.length ? `, and ${total("spanCount") - spans.length} more` : "";
  return `: ${total("lineCount")} lines in all, as quotes join lines ${places.join(", ")}${more}`;
}

function firstSpans(spans: LineSpan[]): LineSpan[] {
  return spans.sort((a, b) => a.input - b.input || a.line - b.line).slice(0, LISTED_SPANS);
}
