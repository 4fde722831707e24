// What a job does, in the kernel's terms. A command builds one of these, and the engine runs it.
import type { CellKind, Keep, KeyKind, Opcode, Statistic } from "../../kernel/abi.js";
import type { Expression } from "../../kernel/expression.js";
import type { Spot } from "../ast.js";
import type { Steps } from "../steps.js";

export interface Step {
  kind: "filter" | "tally";
  expression: Expression;
}

export interface Cell {
  expression: Expression;
  kind: CellKind;
}

/** The columns of a result. */
export interface Projection {
  names: string[];
  cells: Cell[];
  /** Whether the names are more than the positions of columns that had none. */
  hasHeader: boolean;
  /** For `*` in JSON: the columns that must hold all of a record, or else a value would be lost. */
  wholeRecord: Expression[];
}

export interface SortKey {
  /** Undefined for the whole record. */
  value: Expression | undefined;
  /** Text that follows all values, where the value is missing. */
  other?: Expression;
  kind: KeyKind;
  descending: boolean;
}

export interface Accumulator {
  opcode: Opcode;
  args: (Expression | undefined)[];
  numbers: number[];
}

export interface Groups {
  /** Each with its column in the finished groups. */
  keys: { value: Expression; column: Expression }[];
  accumulators: Accumulator[];
  results: { column: Expression; accumulator: number; statistic: Statistic; detail: number }[];
  isExact: boolean;
  /** The inputs' cells that the finished groups hold and read as numbers or times. */
  reread: { numbers: Expression[]; times: Expression[] };
  /** The names of those columns of the groups, for messages. */
  names: Map<Expression["text"], string>;
}

export interface AggregateSink {
  kind: "aggregate";
  groups: Groups;
  having: Step[];
  /** None leaves the groups in key order. It is told which text keys turned out to hold only numbers. */
  orderBy(numericKeys: boolean[]): SortKey[];
}

export interface SortSink {
  kind: "sort";
  keys: SortKey[];
  keep: Keep;
}

export interface MergeRules {
  /** Whether equal keys in an input are out of order. */
  isStrict: boolean;
  /** How late a record may come in its input. */
  windowMs: number;
  /** The keys from the one up to, but not including, the other are wanted. */
  since?: Uint8Array;
  until?: Uint8Array;
}

export interface MergeSink extends MergeRules {
  kind: "merge";
  keys: SortKey[];
  keep: Keep;
  /** Texts that tell apart records whose keys are equal. */
  spellings: Expression[];
  /** For logs merged by time: the condition that keeps or drops a record with the lines below it. */
  logFilter: Expression | undefined;
}

export interface Plan {
  /** What each record passes on its way to the sink, and the guesses that those steps check. */
  steps: Steps;
  sink: AggregateSink | SortSink | MergeSink | { kind: "write" };
  /** Undefined when records go out as they are. */
  projection: Projection | undefined;
  offset: number;
  limit: number;
  /** Columns by a text that was taken for an expression. A record that has one disproves that. */
  possibleKeys: Map<string, Expression>;
  /** By their keys, where it names columns that the first records lack. */
  assumed: Map<Expression["text"], Spot>;
}

export function expressionsOfKeys(keys: SortKey[]): (Expression | undefined)[] {
  return keys.flatMap(({ value, other }) => [value, other]);
}

/** All that the sink and the output compute from each record. */
export function sinkInputsOf({ sink, projection }: Plan): Expression[] {
  const cells = projection?.cells.map(({ expression }) => expression) ?? [];
  const inputs =
    sink.kind === "aggregate"
      ? [...sink.groups.keys.map(({ value }) => value), ...sink.groups.accumulators.flatMap(({ args }) => args)]
      : [
          ...cells,
          ...(projection?.wholeRecord ?? []),
          ...(sink.kind === "write" ? [] : expressionsOfKeys(sink.keys)),
          ...(sink.kind === "merge" ? [...sink.spellings, sink.logFilter] : []),
        ];
  return inputs.filter((input) => input !== undefined);
}
