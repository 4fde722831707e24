// Turns a plan into the programs of its stages.
import type { Scan, ScanRequest } from "../formats/format.js";
import { addWriter, type RowFormat } from "../formats/text/row-format.js";
import { styleNumbers } from "../formats/text/use-input.js";
import { Opcode, Storage } from "../kernel/abi.js";
import { type Expression, partsOf } from "../kernel/expression.js";
import { Assembler, type Program } from "../kernel/program.js";
import {
  type AggregateSink,
  type Groups,
  type MergeSink,
  type Plan,
  type SortKey,
  type Step,
  sinkInputsOf,
} from "../query/plan/plan.js";
import { readsNumbers } from "../query/value.js";
import { hashSeed } from "./pipeline/loaded-pipeline.js";

/** What a plan reads from the inputs. */
export function scanRequestOf(plan: Plan): ScanRequest {
  const { steps, sink, possibleKeys } = plan;
  const parts = [
    ...partsOf([...steps.list.map(({ expression }) => expression), ...sinkInputsOf(plan), ...possibleKeys.values()]),
  ];
  const reread = sink.kind === "aggregate" ? sink.groups.reread : { numbers: [], times: [] };
  const numbers = parts.filter(({ routine }) => readsNumbers(routine)).map(({ args }) => args[0]);
  const times = parts.filter(({ routine }) => routine === "parse_time");
  return {
    columns: columnsAmong(parts),
    numbers: keysOf([...numbers, ...partsOf(reread.numbers)]),
    times: keysOf(partsOf([...times, ...reread.times])),
    readsComputedNumbers: numbers.some(({ routine }) => routine !== undefined),
  };
}

function columnsAmong(parts: Iterable<Expression>): Expression[] {
  return [
    ...new Map([...parts].filter(({ routine }) => routine === undefined).map((part) => [part.text, part])).values(),
  ];
}

function keysOf(parts: Iterable<Expression>): Set<string> {
  return new Set(columnsAmong(parts).map(({ text }) => text as string));
}

export class Compiler {
  readonly #plan: Plan;
  readonly #scan: Scan;
  readonly #rowFormat: RowFormat;
  readonly #timezone: string;

  constructor(plan: Plan, scan: Scan, rowFormat: RowFormat, timezone: string) {
    [this.#plan, this.#scan, this.#rowFormat, this.#timezone] = [plan, scan, rowFormat, timezone];
  }

  /** The pipeline that reads the records. */
  records(): Program {
    const { sink } = this.#plan;
    const assembler = this.#beginScan();
    if (sink.kind === "aggregate") {
      const { groups } = sink;
      addGrouping(
        assembler,
        groups,
        groups.keys.map(({ value }) => value),
        this.rereading(groups).numberStyle.mark,
        [],
      );
    } else this.#addOutput(assembler, sink.kind === "write" ? [] : sink.keys);
    if (sink.kind === "merge") addMerge(assembler, sink);
    return assembler.toProgram(this.#timezone, this.#scan.columnNames);
  }

  /** It reads the same values, only to check the guesses. */
  survey(): Program {
    return this.#beginScan()
      .add(Opcode.SurveySink, sinkInputsOf(this.#plan))
      .toProgram(this.#timezone, this.#scan.columnNames);
  }

  /** The pipeline that makes rows of finished groups. */
  groups({ groups, having }: AggregateSink, numericKeys: boolean[], order: SortKey[]): Program {
    const { numberStyle } = this.rereading(groups);
    const assembler = new Assembler().add(Opcode.TextStyle, [], styleNumbers(numberStyle));
    const accumulators = groups.accumulators.map((accumulator) => ({ ...accumulator, args: [] }));
    const keys = groups.keys.map(({ column }) => column);
    addGrouping(assembler, { ...groups, accumulators }, keys, numberStyle.mark, numericKeys);
    for (const { column, accumulator, statistic, detail } of groups.results)
      assembler.add(Opcode.Result, [column], [accumulator, statistic, detail]);
    addSteps(assembler, having);
    this.#addOutput(assembler, order);
    return assembler.toProgram(
      this.#timezone,
      assembler.columns.map(({ text }) => groups.names.get(text) ?? ""),
    );
  }

  rereading({ reread }: Groups): ReturnType<Scan["rereading"]> {
    return this.#scan.rereading(keysOf(partsOf(reread.numbers)), keysOf(partsOf(reread.times)));
  }

  #beginScan(): Assembler {
    const assembler = new Assembler();
    this.#scan.declare(assembler);
    addSteps(assembler, this.#plan.steps.list);
    return assembler;
  }

  #addOutput(assembler: Assembler, keys: SortKey[]): void {
    const { cells = [], wholeRecord = [] } = this.#plan.projection ?? {};
    for (const { value, other, kind, descending } of keys)
      assembler.add(Opcode.SortKey, [value, other], [kind, descending]);
    addWriter(assembler, this.#rowFormat, cells);
    assembler.add(Opcode.WholeRecord, wholeRecord);
  }
}

function addSteps(assembler: Assembler, steps: Step[]): void {
  for (const { kind, expression } of steps)
    assembler.add(kind === "filter" ? Opcode.Filter : Opcode.Tally, [expression]);
}

/** Until the data shows otherwise, every key is ordered by value. */
function addGrouping(
  assembler: Assembler,
  groups: Groups,
  keys: Expression[],
  decimalMark: string,
  numericKeys: boolean[],
): void {
  for (const [place, key] of keys.entries()) {
    const settings =
      key.storage === Storage.Decimal ? [] : [groups.isExact, decimalMark.charCodeAt(0), numericKeys[place] ?? true];
    assembler.add(Opcode.GroupKey, [key], settings);
  }
  for (const { opcode, args, numbers } of groups.accumulators)
    assembler.add(opcode, args, opcode === Opcode.Distinct ? [hashSeed()] : numbers);
}

function addMerge(
  assembler: Assembler,
  { spellings, logFilter, windowMs, isStrict, keep, since, until }: MergeSink,
): void {
  for (const spelling of spellings) assembler.add(Opcode.Spelling, [spelling]);
  assembler
    .add(Opcode.MergeSink, [logFilter], [Math.round(windowMs * 1e6), isStrict])
    .add(Opcode.Merger, [], [0, keep]);
  if (since) assembler.add(Opcode.EmitBound, [], [false], since);
  if (until) assembler.add(Opcode.EmitBound, [], [true], until);
}
