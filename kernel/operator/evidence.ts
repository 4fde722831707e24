// What checks the host's guesses against every record.
import { ValueClass } from "../abi";
import { CLASS_BITS } from "../expr/classify";
import { Expression } from "../expr/expression";
import { ByteList } from "../memory/byte-list";
import { Batch } from "../vector/batch";
import { Sink, Step } from "./operator";

/** Counts the values of each class that pass it. */
export class Tally extends Step {
  private readonly counts: StaticArray<f64> = new StaticArray<f64>(ValueClass.Count);

  constructor(private readonly classes: Expression) {
    super();
  }

  apply(batch: Batch): void {
    const classes = this.classes.evaluate(batch);
    let fields: u64 = 0;
    for (let row: u32 = 0, rowCount = batch.rowCount; row < rowCount; row++) fields += classes.at(row);
    for (let index = 0; index < ValueClass.Count; index++, fields >>= CLASS_BITS) {
      this.counts[index] += <f64>(fields & ((1 << CLASS_BITS) - 1));
    }
  }

  /** Appends the counts, and starts them again. */
  take(out: ByteList): void {
    for (let index = 0; index < ValueClass.Count; index++) out.push<f64>(this.counts[index]);
    this.counts.fill(0);
  }
}

/** Reads the values that a job would read, and keeps none. */
export class SurveySink extends Sink {
  constructor(private readonly values: Expression[]) {
    super();
  }

  consume(batch: Batch): void {
    for (let index = 0; index < this.values.length; index++) this.values[index].evaluate(batch);
  }
}
