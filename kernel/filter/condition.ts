import { block, newRowList, setRowAt } from "../records/block";

/** A test of one row of the block. A value that it cannot read rejects the row. */
export abstract class Condition {
  abstract matches(row: u32): bool;
}

/** `or` when `decisive` is true, else `and`. Later parts are not read once one has decided. */
export class Junction extends Condition {
  readonly parts: Condition[] = [];

  constructor(private readonly decisive: bool) {
    super();
  }

  matches(row: u32): bool {
    for (let index = 0; index < this.parts.length; index++) {
      if (this.parts[index].matches(row) === this.decisive) return this.decisive;
    }
    return !this.decisive;
  }
}

const matchingRows = newRowList();

export function applyFilter(condition: Condition): void {
  let count: u32 = 0;
  for (let row: u32 = 0; row < block.rowCount; row++) {
    setRowAt(matchingRows, count, row);
    count += u32(condition.matches(row)) & u32(!block.isRejected(row));
  }
  block.keep(matchingRows, count);
}
