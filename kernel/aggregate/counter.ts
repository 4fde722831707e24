import { isDigit } from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { block, Column } from "../records/block";
import { cell } from "../records/cell";
import { spanLength, spanStart } from "../records/span";
import { Accumulator, addTo, groupOfRow, Statistic } from "./accumulator";
import { Group } from "./group";
import { Result } from "./result";

/** Counts rows, or with a column those in which it is not missing. */
export class Counter extends Accumulator {
  constructor(private readonly column: Column | null) {
    super();
  }

  pushInitialState(template: ByteList): void {
    template.push<i64>(0);
  }

  update(rowGroups: usize): void {
    const column = this.column;
    const offset = this.offset;
    const rowCount = block.rowCount;
    if (!column) {
      for (let row: u32 = 0; row < rowCount; row++) addTo(changetype<usize>(groupOfRow(rowGroups, row)) + offset, 1);
      return;
    }
    for (let row: u32 = 0; row < rowCount; row++) {
      const span = column.at(row);
      const isPresent = (spanLength(span) > 0 && isDigit(load<u8>(spanStart(span)))) || cell.readValue(span);
      addTo(this.stateOf(groupOfRow(rowGroups, row)), i64(isPresent));
    }
  }

  save(group: Group, payload: ByteList): void {
    payload.push<i64>(load<i64>(this.stateOf(group)));
  }

  merge(group: Group, saved: usize): usize {
    addTo(this.stateOf(group), load<i64>(saved));
    return saved + 8;
  }

  finish(group: Group, _statistic: Statistic, _detail: i32, result: Result): void {
    result.setScaled(load<i64>(this.stateOf(group)), 0);
  }
}
