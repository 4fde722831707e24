// Routines that give, for each row, the value of one of their arguments.
import { Batch } from "../vector/batch";
import { compareRows } from "../vector/order";
import { define, Expression } from "./expression";

/** Its arguments are pairs of a condition and a value, and then the value for all other rows. */
define(
  "case",
  (call: Expression, batch: Batch): void => {
    const last = call.args.length - 1;
    const result = call.result;
    for (let row: u32 = 0; row < batch.rowCount; row++) {
      let index = 0;
      while (index < last && call.arg(index).at(row) !== 1 && !call.arg(index).errorAt(row)) index += 2;
      if (index < last && call.arg(index).at(row) !== 1) result.inheritError(call.arg(index), row);
      else result.copyFrom(call.arg(min(index + 1, last)), row);
    }
  },
  true,
);

define(
  "coalesce",
  (call: Expression, batch: Batch): void => {
    const last = call.args.length - 1;
    for (let row: u32 = 0; row < batch.rowCount; row++) {
      let index = 0;
      while (index < last && call.arg(index).isMissing(row) && !call.arg(index).errorAt(row)) index++;
      call.result.copyFrom(call.arg(index), row);
    }
  },
  true,
);

/** The least of the values that are not missing, or with a setting of -1 the greatest. */
define("least", (call: Expression, batch: Batch): void => {
  const direction = call.setting(0);
  for (let row: u32 = 0; row < batch.rowCount; row++) {
    let best = call.arg(0);
    for (let index = 1; index < call.args.length; index++) {
      const rival = call.arg(index);
      if (best.isMissing(row) || (!rival.isMissing(row) && compareRows(rival, best, row) * direction < 0)) best = rival;
    }
    call.result.copyFrom(best, row);
  }
});
