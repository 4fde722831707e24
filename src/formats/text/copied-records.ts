// How the records of several inputs get into one output, whose shape the first input decides.
import { CR, LF } from "../../common/bytes.js";
import { MillraceError } from "../../common/errors.js";
import type { Source } from "../../io/input/source.js";
import { MAX_RECORD_BYTES, RecordMode } from "../../kernel/abi.js";
import { labelNameBeside } from "../../query/column-names.js";
import { formatRows } from "./row-format.js";
import { isProved } from "./sniff/decimal-marks.js";
import type { Layout } from "./sniff/layout.js";
import type { TextInput } from "./text-plan.js";

const LINE_SAMPLE_BYTES = [2 ** 12, 2 ** 16, 2 ** 20, MAX_RECORD_BYTES + 2];
const KINDS = { delimited: "a table", jsonl: "JSON Lines", lines: "plain lines" };

/** Records of another kind, or with other columns, could not be written under the first input's header. */
export function checkSameColumns(inputs: TextInput[]): void {
  const [first, ...others] = inputs.filter(({ isEmpty }) => !isEmpty);
  for (const { name, dialect } of others) {
    const { syntax, fieldCount } = first.dialect;
    if (dialect.syntax === syntax && dialect.fieldCount === fieldCount) continue;
    const difference =
      dialect.syntax === syntax
        ? `has ${dialect.fieldCount} columns and ${first.name} has ${fieldCount}`
        : `reads as ${KINDS[dialect.syntax]} and ${first.name} as ${KINDS[syntax]}: give --input-format`;
    throw new MillraceError("UNSUPPORTED_INPUT", `${name} ${difference}`, { position: { file: name } });
  }
}

/** Cells keep their text, and whoever read the output would take `1,234` from one of the inputs for a thousand times more. */
export function checkSameDecimalMarks(inputs: TextInput[], columns: number[]): void {
  for (const column of columns) {
    const [point, comma] = [".", ","].map((mark) =>
      inputs.find(({ styles }) => styles?.[column]?.mark === mark && (mark === "," || isProved(styles[column]))),
    );
    if (!point || !comma) continue;
    const message = `${comma.name} has decimal commas and ${point.name} has points, which one output cannot mix: save them alike`;
    throw new MillraceError("UNSUPPORTED_INPUT", message, { position: { file: comma.name } });
  }
}

/** Has each input's records keep as many of their bytes as they can. Returns the line end that they all get. */
export async function keepBytes(inputs: TextInput[], sources: Source[], model: Layout): Promise<string> {
  const { syntax, delimiter } = model.dialect;
  let isCrLf: boolean | undefined;
  for (const input of inputs) {
    const matters = !input.isEmpty && (syntax === "lines" || isCrLf === undefined);
    const hasCrLf = matters ? await endsLinesWithCrLf(sources[input.number]) : undefined;
    isCrLf ??= hasCrLf;
    input.mode = input.isLikeFirst
      ? RecordMode.Record
      : input.dialect.delimiter === delimiter
        ? RecordMode.Fields
        : RecordMode.Cells;
    input.keepsCr = syntax === "lines" && !hasCrLf && !input.dialect.bareCrEndsLine;
  }
  return isCrLf ? "\r\n" : "\n";
}

/** Judged by the first line; undefined when that has no line feed. */
async function endsLinesWithCrLf(source: Source): Promise<boolean | undefined> {
  for (const length of LINE_SAMPLE_BYTES) {
    const head = await source.head(length);
    if (head.includes(LF)) return head[head.indexOf(LF) - 1] === CR;
    if (head.length < length || head.subarray(0, -1).includes(CR)) break;
  }
  return undefined;
}

/** The model's header as it is written, with another line end. */
export function copiedHeader(model: Layout, isLabelled: boolean, lineEnd: string): Buffer {
  const { headerBytes, names } = model;
  if (!headerBytes) return Buffer.alloc(0);
  let end = headerBytes.length;
  while (headerBytes[end - 1] === LF || headerBytes[end - 1] === CR) end--;
  const label = isLabelled ? labelPrefix(labelNameBeside(names), model) : "";
  return Buffer.concat([Buffer.from(label), headerBytes.subarray(0, end), Buffer.from(lineEnd)]);
}

export function labelInputs(inputs: TextInput[], model: Layout): void {
  for (const input of inputs)
    input.label = input.mode === RecordMode.Record ? labelPrefix(input.name, model) : input.name;
}

/** What goes before a record's own bytes to label it. */
function labelPrefix(label: string, { dialect: { syntax, delimiter }, names }: Layout): string {
  if (syntax === "jsonl") return `{"${labelNameBeside(names)}":${JSON.stringify(label)}`;
  if (syntax === "lines") return `${label}: `;
  return formatRows({ style: "csv", names: [""], delimiter, lineEnd: delimiter }, [[label]]).toString();
}
