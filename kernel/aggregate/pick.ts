import { ByteList } from "../memory/byte-list";
import { Parsed } from "../number/parse";
import { pushOrdinalKey, pushTextKey, pushTimeKey, TIME_KEY_BYTES } from "../order/keys";
import { BLOCK_ROWS, block, Column } from "../records/block";
import { acceptsUtf8, cell } from "../records/cell";
import { readTime, time, timeProblem } from "../time/parse";
import { Accumulator, groupOfRow, Statistic } from "./accumulator";
import { Group, Kept, keepExtreme } from "./group";
import { Result } from "./result";

export enum PickBy {
  Position,
  Text,
  Time,
}

@unmanaged
class State {
  count: i64;
  kept: Kept | null;
}

/** The text of the cell that comes first or last by position, text or time. Empty cells do not take part. */
export class Pick extends Accumulator {
  /** For each row a key and then its text, with their lengths as two u32 in `lengths`. */
  private readonly offers: ByteList = new ByteList();
  private readonly lengths: usize = heap.alloc(BLOCK_ROWS << 3);

  /** With `lenient`, missing values and text that is no time do not take part either. */
  constructor(
    private readonly column: Column,
    private readonly by: PickBy,
    private readonly direction: i32,
    private readonly exact: bool,
    private readonly lenient: bool,
  ) {
    super();
  }

  pushInitialState(template: ByteList): void {
    template.pushRepeated(0, 16);
  }

  read(): void {
    const offers = this.offers;
    offers.clear();
    for (let row: u32 = 0; row < block.rowCount; row++) {
      const offset = offers.length;
      const takesPart = this.by === PickBy.Time ? this.pushTimeKey(row) : this.pushOtherKey(row);
      store<u32>(this.lengths + (row << 3), offers.length - offset);
      if (takesPart) offers.pushBytes(cell.start, cell.length);
      store<u32>(this.lengths + (row << 3), offers.length - offset, 4);
    }
  }

  private pushTimeKey(row: u32): bool {
    const parsed = readTime(this.column.at(row));
    if (parsed === Parsed.Value) {
      pushTimeKey(this.offers, time.seconds, time.nanoseconds);
      // One instant may be written in several ways; the earliest row decides between them.
      pushOrdinalKey(this.offers, block.ordinalOf(block.recordSpans().at(row)) ^ <u64>(<i64>this.direction >> 1));
    } else if (parsed !== Parsed.Missing && !this.lenient) {
      block.reject(row, timeProblem(parsed), this.column);
    }
    return parsed === Parsed.Value;
  }

  private pushOtherKey(row: u32): bool {
    if (!acceptsUtf8(this.column, row)) return false;
    if (this.by === PickBy.Text) cell.readKey(this.column.at(row), this.exact);
    else cell.read(this.column.at(row), this.exact);
    if (this.lenient ? cell.isMissing() : cell.length === 0) return false;
    if (this.by === PickBy.Text) pushTextKey(this.offers, cell.start, cell.length);
    else pushOrdinalKey(this.offers, block.ordinalOf(block.recordSpans().at(row)));
    return true;
  }

  update(rowGroups: usize): void {
    let offer = this.offers.start;
    for (let row: u32 = 0; row < block.rowCount; row++) {
      const length = load<u32>(this.lengths + (row << 3), 4);
      if (length > 0) this.offer(groupOfRow(rowGroups, row), 1, offer, load<u32>(this.lengths + (row << 3)), length);
      offer += length;
    }
  }

  save(group: Group, payload: ByteList): void {
    const state = changetype<State>(this.stateOf(group));
    const kept = state.kept;
    payload.push<i64>(state.count);
    if (!kept) return;
    payload.push<u32>(kept.keyLength);
    payload.pushSized(kept.key, kept.length);
  }

  merge(group: Group, saved: usize): usize {
    const count = load<i64>(saved);
    if (count === 0) return saved + 8;
    const length = load<u32>(saved, 12);
    this.offer(group, count, saved + 16, load<u32>(saved, 8), length);
    return saved + 16 + length;
  }

  finish(group: Group, statistic: Statistic, _detail: i32, result: Result): void {
    const state = changetype<State>(this.stateOf(group));
    const kept = state.kept;
    if (statistic === Statistic.Count) {
      result.setScaled(state.count, 0);
    } else if (kept) {
      const text = kept.key + kept.keyLength;
      result.beginText().pushBytes(text, kept.length - kept.keyLength);
      if (this.by === PickBy.Text) result.orderBy(kept.key, text, true);
      if (this.by === PickBy.Time) result.orderBy(kept.key, kept.key + TIME_KEY_BYTES, false);
    } else {
      result.setMissing();
    }
  }

  private offer(group: Group, count: i64, key: usize, keyLength: usize, length: usize): void {
    const state = changetype<State>(this.stateOf(group));
    state.count += count;
    state.kept = keepExtreme(state.kept, this.direction, key, keyLength, length);
  }
}
