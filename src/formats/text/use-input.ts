import { MillraceError } from "../../common/errors.js";
import { ABSENT, AmbiguousMarks, List, MarkEvidence, Opcode, RecordMode, Syntax, TimePlace } from "../../kernel/abi.js";
import type { Expression } from "../../kernel/expression.js";
import type { Kernel } from "../../kernel/kernel.js";
import { Message, sizedTexts } from "../../kernel/message.js";
import type { Assembler } from "../../kernel/program.js";
import type { InputSetup, NumberStyle, TextInput } from "./text-plan.js";

const SYNTAXES = { delimited: Syntax.Delimited, jsonl: Syntax.JsonLines, lines: Syntax.Lines };

export const POINT_STYLE: NumberStyle = {
  mark: ".",
  isGuess: false,
  ambiguousMarks: AmbiguousMarks.None,
  evidence: MarkEvidence.Own,
};

export function styleNumbers({ mark, isGuess, ambiguousMarks, evidence }: NumberStyle): number[] {
  return [mark.charCodeAt(0), Number(isGuess), ambiguousMarks, evidence];
}

/** The message that `useInput` in kernel/exports/program.ts reads. */
export function describeInput(input: InputSetup): Uint8Array {
  const {
    dialect,
    number = 0,
    fields = [],
    styles = [],
    mode = RecordMode.Cells,
    keepsCr = false,
    label = "",
    logStyle,
  } = input;
  const { syntax, delimiter, quoting, bareCrEndsLine, comment, fieldCount, trailingDelimiter } = dialect;
  const message = new Message()
    .numbers([SYNTAXES[syntax], delimiter.charCodeAt(0), quoting, bareCrEndsLine])
    .numbers([comment?.charCodeAt(0) ?? ABSENT, fieldCount, trailingDelimiter])
    .sized(dialect.datePattern)
    .numbers([dialect.dayOrder, dialect.twelveDigits, dialect.latestMonth, number, mode, keepsCr])
    .sized(label)
    .numbers([logStyle?.place ?? TimePlace.None, logStyle?.hasOffsets ?? true]);
  for (const [column, field] of fields.entries())
    message.numbers([field, ...styleNumbers(styles[column] ?? POINT_STYLE)]);
  return message.toBytes();
}

export function useInput(kernel: Kernel, input: InputSetup): void {
  kernel.call.useInput(...kernel.put(describeInput(input)));
}

/** Each path is a list of keys that leads to the column in a JSON record. */
export function declareColumn(assembler: Assembler, column: Expression, jsonPaths: string[][]): void {
  assembler.declare(column);
  for (const keys of jsonPaths) {
    const indexes = keys.map((key) => (/^\d{1,9}$/.test(key) ? Number(key) : ABSENT));
    assembler.add(Opcode.JsonPath, [column], indexes, sizedTexts(keys));
  }
}

/** JSON records get the columns that the first ones show, and a value outside those must not be lost in silence. */
export function checkNoStrayKey(kernel: Kernel, { name: file, dialect }: TextInput): void {
  const key = dialect.syntax === "jsonl" ? kernel.take(List.StrayKey).toString("utf8", 0, 100) : "";
  if (key === "") return;
  const advice = "name the columns with --select, or write whole records as JSON Lines";
  const message = `${file} has a value under the key ${key} that fits none of the columns that its first records show: ${advice}`;
  throw new MillraceError("UNSUPPORTED_INPUT", message, { position: { file } });
}
