// Routines that give, for each row, the value of one of their arguments.

import { powerOfTen } from "../number/numeral";
import { Batch } from "../vector/batch";
import { compareRows } from "../vector/order";
import { NULL, SCALED_BOUND } from "../vector/vector";
import { define, Expression, noteDecimals } from "./expression";

/** Its arguments are pairs of a condition and a value, and then the value for all other rows. */
define(
  "case",
  (call: Expression, batch: Batch): void => {
    const last = call.args.length - 1;
    const result = call.result;
    if (selectAll(call, batch.rowCount)) return;
    for (let row: u32 = 0; row < batch.rowCount; row++) {
      let index = 0;
      while (index < last && call.arg(index).at(row) !== 1 && !call.arg(index).errorAt(row)) index += 2;
      if (index < last && call.arg(index).at(row) !== 1) result.inheritError(call.arg(index), row);
      else result.copyFrom(call.arg(min(index + 1, last)), row);
    }
  },
  true,
);

/** Computes a `case` one branch at a time, from the last. Returns false if any row needs more care than that. */
function selectAll(call: Expression, rowCount: u32): bool {
  const last = call.args.length - 1;
  const result = call.result;
  let scale = result.scale;
  for (let index = 0; index <= last; index++) {
    if (call.arg(index).hasErrors || call.arg(index).hasBigs) return false;
    scale = max(scale, call.arg(index).scale);
  }
  let bound: f64 = 0;
  for (let index = 0; index <= last; index++)
    bound = max(bound, call.arg(index).bound * <f64>powerOfTen(scale - call.arg(index).scale));
  if (bound >= SCALED_BOUND) return false;
  result.scale = scale;
  noteDecimals(result, bound, false);
  for (let index = last + 1; index > 0; index -= 2) {
    const source = call.arg(min(index, last));
    const conditions = index > last ? 0 : call.arg(index - 1).values;
    const factor = powerOfTen(scale - source.scale);
    if (source.hasNulls) result.hasNulls = true;
    for (let row: u32 = 0, values = source.values, stride = source.stride; row < rowCount; row++) {
      const value = load<i64>(values + row * stride);
      const taken = conditions === 0 ? -1 : -(load<i64>(conditions + (row << 3)) & 1);
      result.set(row, (((value * factor) | (value & -i64(value === NULL))) & taken) | (result.at(row) & ~taken));
    }
  }
  return true;
}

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
