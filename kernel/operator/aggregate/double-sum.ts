import { Statistic } from "../../abi";
import { ByteList } from "../../memory/byte-list";
import { BinarySum } from "../../number/binary-sum";
import { Batch } from "../../vector/batch";
import { NULL_DOUBLE, Vector } from "../../vector/vector";
import { Accumulator, addTo, groupOfRow } from "./accumulator";
import { Group, groupArena } from "./group";

/** Counts doubles, and adds them exactly, so that their order cannot matter. Its state is an i64 and a BinarySum. */
export class DoubleSum extends Accumulator {
  constructor(private readonly values: Vector) {
    super();
  }

  pushInitialState(template: ByteList): void {
    template.pushRepeated(0, 24);
  }

  update(batch: Batch, rowGroups: usize): void {
    for (let row: u32 = 0; row < batch.rowCount; row++) {
      const bits = this.values.at(row);
      if (bits === NULL_DOUBLE) continue;
      const state = this.stateOf(groupOfRow(rowGroups, row));
      addTo(state, 1);
      changetype<BinarySum>(state + 8).add(bits, groupArena);
    }
  }

  save(group: Group, payload: ByteList): void {
    payload.push<i64>(load<i64>(this.stateOf(group)));
    changetype<BinarySum>(this.stateOf(group) + 8).save(payload);
  }

  merge(group: Group, saved: usize): usize {
    addTo(this.stateOf(group), load<i64>(saved));
    return changetype<BinarySum>(this.stateOf(group) + 8).addSaved(saved + 8, groupArena);
  }

  finish(group: Group, statistic: Statistic, _detail: i32, result: Vector, row: u32): void {
    const count = load<i64>(this.stateOf(group));
    const sum = count === 0 ? NaN : changetype<BinarySum>(this.stateOf(group) + 8).toDouble();
    result.setDouble(row, statistic === Statistic.Mean ? sum / <f64>count : sum);
  }
}
