import { type InvalidRow, InvalidRowsError } from "../batch/invalid-rows-error.js";
import { messageOf } from "../common/errors.js";

/** Calls `encode` for each row, and returns the rows for which it threw. */
export function encodeEach<Row>(rows: readonly Row[], encode: (row: Row, index: number) => void): InvalidRow[] {
  const refused: InvalidRow[] = [];
  for (let index = 0; index < rows.length; index++) {
    try {
      encode(rows[index], index);
    } catch (error) {
      refused.push({ index, reason: messageOf(error) });
    }
  }
  return refused;
}

/** Ends a write that has kept every row but these. */
export function throwIfRefused(rows: readonly InvalidRow[]): void {
  if (rows.length === 0) return;
  throw new InvalidRowsError(`invalid rows: ${rows.length}; the first: ${rows[0].reason}`, {
    rows,
    othersWritten: true,
  });
}
