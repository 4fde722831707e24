import { spells } from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { Batch } from "../vector/batch";
import { Vector } from "../vector/vector";

/** Fills `call.result` for every row of the batch. It gets null wherever an argument has an error. */
export type Routine = (call: Expression, batch: Batch) => void;

/** A routine under the name by which the host's table of functions calls it. */
export class Definition {
  /** A routine that `choosesErrors` passes on only the errors of the arguments that it takes. */
  constructor(
    readonly name: string,
    readonly routine: Routine,
    readonly choosesErrors: bool,
  ) {}
}

const definitions: Definition[] = [];

export function define(name: string, routine: Routine, choosesErrors: bool = false): void {
  definitions.push(new Definition(name, routine, choosesErrors));
}

export function definitionOf(start: usize, end: usize): Definition {
  let index = 0;
  while (<usize>definitions[index].name.length !== end - start || !spells(start, end, definitions[index].name)) {
    if (++index === definitions.length) unreachable();
  }
  return definitions[index];
}

/** A column, or a call of a routine. Each is computed once for a batch's rows, however many use it. */
export class Expression {
  readonly args: Expression[] = [];
  /** The routine's own settings, and whatever it keeps from one batch to the next. */
  readonly numbers: f64[] = [];
  readonly text: ByteList = new ByteList(0);
  state: usize = 0;
  isConstant: bool = false;
  private version: u64 = u64.MAX_VALUE;

  constructor(
    readonly result: Vector,
    private readonly definition: Definition | null,
  ) {}

  @inline arg(index: i32): Vector {
    return this.args[index].result;
  }

  @inline setting(index: i32): i32 {
    return <i32>this.numbers[index];
  }

  evaluate(batch: Batch): Vector {
    const result = this.result;
    const definition = this.definition;
    if (!definition || this.isConstant || this.version === batch.version) return result;
    this.version = batch.version;
    const args = this.args;
    for (let index = 0; index < args.length; index++) args[index].evaluate(batch);
    result.clear();
    definition.routine(this, batch);
    for (let index = 0; !definition.choosesErrors && index < args.length; index++) {
      const arg = this.arg(index);
      if (arg.hasErrors) for (let row: u32 = 0; row < batch.rowCount; row++) result.inheritError(arg, row);
    }
    return result;
  }

  /** Computes it once and for all, in a batch of one row that is never filled again. */
  makeConstant(constants: Batch): void {
    this.evaluate(constants).broadcast();
    this.isConstant = true;
  }
}

/** Evaluates what an operator uses, and rejects the rows where that fails. */
export function evaluateAll(expressions: Expression[], batch: Batch): void {
  for (let index = 0; index < expressions.length; index++) batch.rejectErrors(expressions[index].evaluate(batch));
}

/** For a routine that has set its rows without `setNull` and `setScaled`. */
export function noteDecimals(result: Vector, bound: f64, hasNulls: bool): void {
  result.bound = bound;
  result.hasNulls = hasNulls;
}

/** Scratch for a routine that makes a text. `Vector.takeText` leaves it empty. */
export const builder = new ByteList();
