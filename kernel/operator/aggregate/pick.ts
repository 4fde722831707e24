import { Statistic, Storage } from "../../abi";
import { ByteList } from "../../memory/byte-list";
import { compareBytes } from "../../memory/bytes";
import { numeral } from "../../number/numeral";
import { readNumberKey } from "../../order/keys";
import { Batch } from "../../vector/batch";
import { orderPrefix, pushDecimalKey, textPrefix } from "../../vector/order";
import { leftRows, rowAt, setRowAt } from "../../vector/row-list";
import { spanLength, spanStart } from "../../vector/span";
import { Vector } from "../../vector/vector";
import { Accumulator, groupOfRow } from "./accumulator";
import { GREATEST, Group, Kept, keepBytes } from "./group";

const offered = new ByteList();

@unmanaged
class State {
  /** The order prefix of the best row so far, inverted when the greatest is wanted. It turns most rows away. */
  rank: i64;
  ordinal: u64;
  /** That row's whole key, and then its value, which is empty for null. */
  kept: Kept | null;
}

/** The value of the row that comes first or last in some order. Of rows that tie, the earliest wins. */
export class Pick extends Accumulator {
  /** Rows where `presence` or `order` is missing take no part. With no `order`, rows go by their place in the inputs. */
  constructor(
    private readonly values: Vector,
    private readonly presence: Vector,
    private readonly order: Vector | null,
    private readonly direction: i32,
  ) {
    super();
  }

  pushInitialState(template: ByteList): void {
    template.push<i64>(i64.MAX_VALUE);
    template.pushRepeated(0, 16);
  }

  update(batch: Batch, rowGroups: usize): void {
    const order = this.order;
    if (order) this.updateByOrder(batch, rowGroups, order);
    else this.updateByPlace(batch, rowGroups);
  }

  private updateByOrder(batch: Batch, rowGroups: usize, order: Vector): void {
    const flip = <i64>this.direction >> 1;
    const offset = this.offset;
    const rows = leftRows;
    let count: u32 = 0;
    for (let row: u32 = 0, rowCount = batch.rowCount; row < rowCount; row++) {
      const state = changetype<State>(changetype<usize>(groupOfRow(rowGroups, row)) + offset);
      const span = order.at(row);
      const isText = order.storage === Storage.Text;
      setRowAt(rows, count, row);
      count += u32(!isText || (inline.always(textPrefix(span)) ^ flip) <= state.rank);
    }
    // From the end where the wanted values are likely, so that few rows win.
    for (let index: u32 = this.direction === GREATEST ? count - 1 : 0; index < count; index += this.direction) {
      const row = rowAt(rows, index);
      if (order.isMissing(row)) continue;
      const state = changetype<State>(this.stateOf(groupOfRow(rowGroups, row)));
      const rank = inline.always(orderPrefix(order, row)) ^ flip;
      if (rank <= state.rank && !this.presence.isMissing(row))
        this.offerRow(state, rank, batch.ordinalOf(batch.recordSpans().at(row)), row);
    }
  }

  private updateByPlace(batch: Batch, rowGroups: usize): void {
    const records = batch.recordSpans();
    const rowCount = batch.rowCount;
    const flip = <i64>this.direction >> 1;
    let decided: Group | null = null;
    for (let row: u32 = this.direction === GREATEST ? rowCount - 1 : 0; row < rowCount; row += this.direction) {
      const group = groupOfRow(rowGroups, row);
      if (group === decided || this.presence.isMissing(row)) continue;
      decided = group;
      const state = changetype<State>(this.stateOf(group));
      const ordinal = batch.ordinalOf(records.at(row));
      const rank = <i64>ordinal ^ i64.MIN_VALUE ^ flip;
      if (rank <= state.rank) this.offerRow(state, rank, ordinal, row);
    }
  }

  private offerRow(state: State, rank: i64, ordinal: u64, row: u32): void {
    const order = this.order;
    const values = this.values;
    // Texts that share their first bytes with the best are common, and most of them lose.
    const text = order && order.storage === Storage.Text ? order.at(row) : 0;
    if (text !== 0 && !this.wins(state, rank, ordinal, spanStart(text), spanLength(text))) return;
    offered.clear();
    if (order) pushValue(order, row);
    const keyLength = offered.length;
    if (!this.wins(state, rank, ordinal, offered.start, keyLength)) return;
    if (values.at(row) !== values.nullValue) {
      offered.push<u8>(0);
      pushValue(values, row);
    }
    keep(state, rank, ordinal, offered.start, keyLength, offered.length);
  }

  @inline private wins(state: State, rank: i64, ordinal: u64, key: usize, keyLength: usize): bool {
    const kept = state.kept;
    if (!kept || rank !== state.rank) return rank <= state.rank;
    const order = compareBytes(key, keyLength, kept.key, kept.keyLength) * this.direction;
    return order === 0 ? ordinal < state.ordinal : order < 0;
  }

  /** 0 for no row; or 1, the rank, the ordinal, the key's length, and what is kept as sized bytes. */
  save(group: Group, payload: ByteList): void {
    const state = changetype<State>(this.stateOf(group));
    const kept = state.kept;
    payload.push<u8>(u8(kept !== null));
    if (!kept) return;
    payload.push<i64>(state.rank);
    payload.push<u64>(state.ordinal);
    payload.push<u32>(kept.keyLength);
    payload.pushSized(kept.key, kept.length);
  }

  merge(group: Group, saved: usize): usize {
    if (load<u8>(saved++) === 0) return saved;
    const state = changetype<State>(this.stateOf(group));
    const rank = load<i64>(saved);
    const ordinal = load<u64>(saved, 8);
    const keyLength = load<u32>(saved, 16);
    const length = load<u32>(saved, 20);
    if (this.wins(state, rank, ordinal, saved + 24, keyLength))
      keep(state, rank, ordinal, saved + 24, keyLength, length);
    return saved + 24 + length;
  }

  finish(group: Group, _statistic: Statistic, _detail: i32, result: Vector, row: u32): void {
    const kept = changetype<State>(this.stateOf(group)).kept;
    if (!kept || kept.length === kept.keyLength) {
      result.setNull(row);
      return;
    }
    const value = kept.key + kept.keyLength + 1;
    if (result.storage === Storage.Text) result.setText(row, value, kept.key + kept.length - value);
    else if (result.storage === Storage.Double) result.set(row, load<i64>(value));
    else {
      readNumberKey(value, numeral);
      result.setNumeral(row, numeral);
    }
  }
}

function pushValue(vector: Vector, row: u32): void {
  const value = vector.at(row);
  if (vector.storage === Storage.Text) offered.pushBytes(spanStart(value), spanLength(value));
  else if (vector.storage === Storage.Double) offered.push<i64>(value);
  else pushDecimalKey(offered, vector, row);
}

function keep(state: State, rank: i64, ordinal: u64, key: usize, keyLength: usize, length: usize): void {
  state.rank = rank;
  state.ordinal = ordinal;
  state.kept = keepBytes(state.kept, key, keyLength, length);
}
