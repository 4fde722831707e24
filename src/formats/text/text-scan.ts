import { MillraceError } from "../../common/errors.js";
import type { Source } from "../../io/input/source.js";
import { Opcode, RecordMode } from "../../kernel/abi.js";
import type { Evidence } from "../../kernel/evidence.js";
import type { Expression } from "../../kernel/expression.js";
import type { Assembler } from "../../kernel/program.js";
import { unknownColumn } from "../../query/column-names.js";
import type { OwnFormat, RecordUse, Scan, ScanRequest, SplitOptions, Splits, Spread } from "../format.js";
import type { ReadSettings } from "../options.js";
import { checkSameColumns, checkSameDecimalMarks, copiedHeader, keepBytes, labelInputs } from "./copied-records.js";
import { splitIntoChunks } from "./scan/splits.js";
import type { TextSchema } from "./schema.js";
import { givenStyle, isProved, provedStyle, revisedMark, unprovedStyle } from "./sniff/decimal-marks.js";
import type { Layout } from "./sniff/layout.js";
import { findLogStyle } from "./sniff/log-style.js";
import type { Probe } from "./sniff/probe.js";
import type { DecimalMark, NumberStyle, TextInput, TextPlan } from "./text-plan.js";
import { declareColumn, styleNumbers } from "./use-input.js";

interface Owner {
  sources: Source[];
  settings: ReadSettings;
  model: Layout;
  schema: TextSchema;
  provedMarks: Map<string, DecimalMark>;
  probe: Probe;
  releaseProbe(): void;
}

const COMPUTED_TEXT = "computed";

export function markKey(input: number, column: Expression): string {
  return `${input} ${column.text}`;
}

export class TextScan implements Scan {
  readonly columns: Expression[];
  readonly columnNames: string[];
  readonly bytes: number;
  readonly inputs: TextInput[];
  readonly text: TextPlan;
  readonly hasGuesses: boolean;
  readonly #dataset: Owner;
  readonly #jsonPaths: string[][][];
  readonly #computedStyle: NumberStyle;

  constructor(dataset: Owner, request: ScanRequest, inputs: TextInput[], jsonPaths: string[][][], bytes: number) {
    const { settings, model, schema, provedMarks } = dataset;
    const { chunkBytes, skipsBadRecords, encoding, decimal } = settings;
    [this.#dataset, this.columns, this.#jsonPaths, this.bytes] = [dataset, request.columns, jsonPaths, bytes];
    this.columnNames = request.columns.map(({ text }) => schema.byKey(text as string).name);
    this.inputs = inputs;
    this.text = { inputs, chunkBytes, skipsBadRecords, encoding };
    const known = provedMarks.get(COMPUTED_TEXT);
    this.#computedStyle =
      (decimal && givenStyle(model, decimal)) || (known ? provedStyle(known) : unprovedStyle(model));
    const isOpen = (style: NumberStyle | undefined): boolean => style?.isGuess === true && !isProved(style);
    this.hasGuesses =
      (request.readsComputedNumbers && isOpen(this.#computedStyle)) ||
      inputs.some(({ styles }) => styles?.some(isOpen));
  }

  get decimalMarks(): DecimalMark[] {
    const { decimal } = this.#dataset.settings;
    return decimal ? [decimal] : this.#marksOf(() => true);
  }

  get areAlike(): boolean {
    return this.inputs.every(({ isLikeFirst }) => isLikeFirst);
  }

  checkSameColumns(): void {
    checkSameColumns(this.inputs);
  }

  async prepareRecords({ mode, written, isLabelled, findsLogTimes }: RecordUse): Promise<OwnFormat> {
    const { inputs } = this;
    const { sources, model } = this.#dataset;
    checkSameDecimalMarks(inputs, written);
    const lineEnd = await keepBytes(inputs, sources, model);
    for (const input of inputs) {
      if (mode !== "bytes") input.mode = mode === "none" ? RecordMode.None : RecordMode.Cells;
      if (findsLogTimes) input.logStyle = await findLogStyle(this.#dataset.probe, sources[input.number], input);
    }
    this.#dataset.releaseProbe();
    if (isLabelled) labelInputs(inputs, model);
    const { syntax, delimiter } = model.dialect;
    return {
      style: syntax === "jsonl" ? "jsonl" : "csv",
      delimiter: syntax === "delimited" ? delimiter : undefined,
      lineEnd,
      header: () => copiedHeader(model, isLabelled, lineEnd),
    };
  }

  declare(assembler: Assembler): void {
    assembler.add(Opcode.TextStyle, [], styleNumbers(this.#computedStyle));
    for (const [place, column] of this.columns.entries()) declareColumn(assembler, column, this.#jsonPaths[place]);
  }

  rereading(numbers: Set<string>, times: Set<string>): ReturnType<Scan["rereading"]> {
    this.#checkOneReading(numbers, ":num", "decimal marks", ({ styles }, column) => styles?.[column]?.mark);
    this.#checkOneReading(times, ":time", "orders of day and month", ({ dialect }) => dialect.dayOrder || undefined);
    this.#checkOneReading(times, ":time", "units", ({ dialect }) => dialect.twelveDigits || undefined);
    const reread = this.#marksOf((column) => numbers.has(column.text as string));
    const [mark, ...others] = reread.length > 0 ? reread : this.#marksOf(() => true);
    const style = this.#computedStyle.isGuess && mark && others.length === 0 ? provedStyle(mark) : this.#computedStyle;
    const { dialect } = this.inputs.find(({ isEmpty }) => !isEmpty) ?? this.inputs[0];
    return { numberStyle: style, input: { dialect } };
  }

  /** A group does not know which input its cells came from. */
  #checkOneReading(
    keys: Set<string>,
    hint: string,
    what: string,
    readingOf: (input: TextInput, column: number) => unknown,
  ): void {
    const columns = this.columns.flatMap(({ text }, column) => (keys.has(text as string) ? column : []));
    const filled = this.inputs.filter(({ isEmpty }) => !isEmpty);
    if (new Set(filled.flatMap((input) => columns.flatMap((column) => readingOf(input, column) ?? []))).size < 2)
      return;
    const names = columns.map((column) => this.columnNames[column]);
    const advice = `put ${hint} after the name, as in first(${names[0]}${hint})`;
    throw new MillraceError(
      "AMBIGUOUS_INPUT",
      `the values of ${names.join(" and ")} have different ${what}, so they must be read before they are grouped: ${advice}`,
    );
  }

  /** The decimal marks that some of the columns are known to have, in any input. */
  #marksOf(isWanted: (column: Expression) => boolean): DecimalMark[] {
    const styles = this.inputs.flatMap(({ styles = [] }) => styles.filter((_, place) => isWanted(this.columns[place])));
    return [
      ...new Set(styles.flatMap((style) => (style && (isProved(style) || style.mark === ",") ? style.mark : []))),
    ];
  }

  split(options: SplitOptions, spread: Spread): Splits {
    return splitIntoChunks(this.text, this.#dataset.sources, options, spread);
  }

  revise(all: Evidence[]): boolean {
    const shown = new Map<string, { style: NumberStyle | undefined; evidence: number }>();
    const add = (key: string, style: NumberStyle | undefined, evidence: number): void => {
      shown.set(key, { style, evidence: evidence | (shown.get(key)?.evidence ?? 0) });
    };
    for (const { textMarks, marks } of all) {
      add(COMPUTED_TEXT, this.#computedStyle, textMarks);
      for (const { input, column, evidence } of marks)
        add(markKey(input, this.columns[column]), this.inputs[input].styles?.[column], evidence);
    }
    const { provedMarks } = this.#dataset;
    const knownCount = provedMarks.size;
    for (const [key, { style, evidence }] of shown) {
      const mark = style && revisedMark(style, evidence);
      if (mark) provedMarks.set(key, mark);
    }
    return provedMarks.size > knownCount;
  }

  unseenError(column: number): MillraceError | undefined {
    const { inputs } = this;
    const names = this.#dataset.model.json?.names ?? [];
    if (names.length === 0 || inputs.some(({ dialect, isEmpty }) => dialect.syntax !== "jsonl" && !isEmpty))
      return undefined;
    return unknownColumn(this.columnNames[column], names, inputs.length === 1 ? inputs[0].name : "the input");
  }
}
