// How the output of a sort or merge is written, which the first input settles.

import { MillraceError } from "../common/errors.js";
import { CR, LF } from "../records/dialect.js";
import type { Source } from "../records/input/source.js";
import { MAX_RECORD_BYTES } from "../records/limits.js";
import type { PlannedInput } from "../records/plan.js";
import { formatRows } from "../records/row-format.js";
import type { Layout } from "../records/sniff/layout.js";

const LINE_HEAD_BYTES = [2 ** 12, 2 ** 16, 2 ** 20, MAX_RECORD_BYTES + 2];
const KINDS = { delimited: "a table", jsonl: "JSON Lines", lines: "plain lines" };

/** Records of another kind, or with other columns, could not be written under the first input's header. */
export function checkFits({ name, dialect }: PlannedInput, first: PlannedInput): void {
  const { syntax, fieldCount } = first.dialect;
  if (dialect.syntax === syntax && dialect.fieldCount === fieldCount) return;
  const complaint =
    dialect.syntax === syntax
      ? `has ${dialect.fieldCount} columns and ${first.name} has ${fieldCount}`
      : `reads as ${KINDS[dialect.syntax]} and ${first.name} as ${KINDS[syntax]}: give --input-format`;
  throw new MillraceError("UNSUPPORTED_INPUT", `${name} ${complaint}`, { position: { file: name } });
}

/** Cells keep their text, and whoever read the output would take `1,234` from one of the inputs for a thousand times more. */
export function checkOneDecimalMark(inputs: PlannedInput[]): void {
  const [point, comma] = [".", ","].map((mark) => inputs.find(({ dialect }) => dialect.decimalMark === mark));
  if (!point || !comma) return;
  const message = `${comma.name} has decimal commas and ${point.name} has points, which one output cannot mix: save them alike`;
  throw new MillraceError("UNSUPPORTED_INPUT", message, { position: { file: comma.name } });
}

/** Whether an input's records can go under the model's header as they are. */
export function isWrittenLike({ dialect, headerBytes }: PlannedInput, model: Layout): boolean {
  return (
    dialect.delimiter === model.dialect.delimiter &&
    dialect.trailingDelimiter === model.dialect.trailingDelimiter &&
    (!headerBytes || !model.headerBytes || withoutLineEnd(headerBytes).equals(withoutLineEnd(model.headerBytes)))
  );
}

export function withoutLineEnd(line: Uint8Array): Buffer {
  let end = line.length;
  while (line[end - 1] === LF || line[end - 1] === CR) end--;
  return Buffer.from(line.subarray(0, end));
}

/** Judged by the first line; undefined when that has no line feed. */
export async function endsLinesWithCrLf(source: Source): Promise<boolean | undefined> {
  for (const length of LINE_HEAD_BYTES) {
    const head = await source.head(length);
    if (head.includes(LF)) return head[head.indexOf(LF) - 1] === CR;
    if (head.length < length || head.subarray(0, -1).includes(CR)) break;
  }
  return undefined;
}

/** A name for the labels that no column has. */
export function labelNameOf({ names }: Layout): string {
  let name = "file";
  while (names?.includes(name)) name = `_${name}`;
  return name;
}

/** What goes before a record's own bytes to label it. */
export function labelPrefix(label: string, model: Layout): string {
  const { syntax, delimiter } = model.dialect;
  if (syntax === "jsonl") return `{"${labelNameOf(model)}":${JSON.stringify(label)}`;
  if (syntax === "lines") return `${label}: `;
  return formatRows({ style: "csv", names: [""], delimiter, lineEnd: delimiter }, [[label]]).toString();
}
