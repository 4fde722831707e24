import { Expression } from "../expr/expression";
import { Batch } from "../vector/batch";
import { newRowList, setRowAt } from "../vector/row-list";
import { Step } from "./operator";

const passingRows = newRowList();

/** Keeps the rows for which a condition is true, so that later work sees a dense batch. */
export class Filter extends Step {
  constructor(private readonly condition: Expression) {
    super();
  }

  apply(batch: Batch): void {
    const verdicts = this.condition.evaluate(batch);
    const values = verdicts.values;
    const rows = passingRows;
    batch.rejectErrors(verdicts);
    let count: u32 = 0;
    for (let row: u32 = 0, rowCount = batch.rowCount; row < rowCount; row++) {
      setRowAt(rows, count, row);
      count += load<u32>(values + (row << 3));
    }
    batch.keep(rows, count);
  }
}
