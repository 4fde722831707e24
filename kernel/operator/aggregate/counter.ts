import { Statistic } from "../../abi";
import { ByteList } from "../../memory/byte-list";
import { Batch } from "../../vector/batch";
import { Vector } from "../../vector/vector";
import { Accumulator, addTo, groupOfRow } from "./accumulator";
import { Group } from "./group";

/** Counts rows; with a vector, those in which it is not missing, or with `countsTrue` those in which it is true. */
export class Counter extends Accumulator {
  constructor(
    private readonly values: Vector | null,
    private readonly countsTrue: bool,
  ) {
    super();
  }

  pushInitialState(template: ByteList): void {
    template.push<i64>(0);
  }

  update(batch: Batch, rowGroups: usize): void {
    const values = this.values;
    const offset = this.offset;
    const rowCount = batch.rowCount;
    if (!values) {
      for (let row: u32 = 0; row < rowCount; row++) addTo(changetype<usize>(groupOfRow(rowGroups, row)) + offset, 1);
      return;
    }
    for (let row: u32 = 0; row < rowCount; row++) {
      addTo(
        this.stateOf(groupOfRow(rowGroups, row)),
        this.countsTrue ? values.at(row) & 1 : i64(!values.isMissing(row)),
      );
    }
  }

  save(group: Group, payload: ByteList): void {
    payload.push<i64>(load<i64>(this.stateOf(group)));
  }

  merge(group: Group, saved: usize): usize {
    addTo(this.stateOf(group), load<i64>(saved));
    return saved + 8;
  }

  finish(group: Group, _statistic: Statistic, _detail: i32, result: Vector, row: u32): void {
    result.setScaled(row, load<i64>(this.stateOf(group)), 0);
  }
}
