import { ByteList } from "../memory/byte-list";
import { compareBytes, wordAt } from "../memory/bytes";
import { Parsed } from "../number/parse";
import { pushOrdinalKey, pushTextKey, pushTimeKey, TIME_KEY_BYTES } from "../order/keys";
import { BLOCK_ROWS, block, Column } from "../records/block";
import { cell } from "../records/cell";
import { spanLength, spanStart } from "../records/span";
import { TextVector } from "../records/text-vector";
import { readTime, time, timeProblem } from "../time/parse";
import { Accumulator, groupOfRow, Statistic } from "./accumulator";
import { Group, Kept, keepExtreme, LEAST } from "./group";
import { Result } from "./result";

const ORDINAL_BYTES: usize = 8;
const offered = new ByteList();

@unmanaged
class State {
  /** The cells that were offered, which only for times is all that take part. */
  count: i64;
  kept: Kept | null;
}

/** The text of the cell that comes first or last in some order. Empty cells do not take part. */
abstract class Pick extends Accumulator {
  /** With `lenient`, missing values and text that is no time do not take part either. */
  constructor(
    protected readonly direction: i32,
    protected readonly lenient: bool,
  ) {
    super();
  }

  pushInitialState(template: ByteList): void {
    template.pushRepeated(0, 16);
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
      result.beginText().pushBytes(kept.key + kept.keyLength, kept.length - kept.keyLength);
      this.setOrder(kept, result);
    } else {
      result.setMissing();
    }
  }

  /** Says how results compare, where that is not as their text would suggest. */
  protected setOrder(_kept: Kept, _result: Result): void {}

  @inline protected keptBy(group: Group): Kept | null {
    return changetype<State>(this.stateOf(group)).kept;
  }

  protected offer(group: Group, count: i64, key: usize, keyLength: usize, length: usize): void {
    const state = changetype<State>(this.stateOf(group));
    state.count += count;
    state.kept = keepExtreme(state.kept, this.direction, key, keyLength, length);
  }
}

/** A pick among cells that are taken as text. */
abstract class CellPick extends Pick {
  constructor(
    protected readonly source: TextVector,
    direction: i32,
    lenient: bool,
  ) {
    super(direction, lenient);
  }

  /** Offers the cell under the key that is in `offered`. */
  protected offerCell(group: Group): void {
    if (this.lenient ? cell.isMissing() : cell.length === 0) return;
    const keyLength = offered.length;
    offered.pushBytes(cell.start, cell.length);
    this.offer(group, 1, offered.start, keyLength, offered.length);
  }
}

export class PositionPick extends CellPick {
  update(rowGroups: usize): void {
    const records = block.recordSpans();
    const rowCount = block.rowCount;
    const direction = this.direction;
    let settled: Group | null = null;
    // From the wanted end, so that few rows win.
    for (let row: u32 = direction === LEAST ? 0 : rowCount - 1; row < rowCount; row += direction) {
      const group = groupOfRow(rowGroups, row);
      if (group === settled) continue;
      const kept = this.keptBy(group);
      const ordinal = block.ordinalOf(records.at(row));
      if (kept && ordinal > bswap(load<u64>(kept.key)) === (direction === LEAST)) {
        settled = group;
        continue;
      }
      cell.read(this.source.column.at(row), this.source.exact);
      offered.clear();
      pushOrdinalKey(offered, ordinal);
      this.offerCell(group);
    }
  }
}

export class TextPick extends CellPick {
  update(rowGroups: usize): void {
    const texts = this.source.texts.own;
    const direction = this.direction;
    const flip = <u64>(<i64>direction >> 1);
    let lastGroup: Group | null = null;
    // Within a run of one group, the first bytes of its text settle most rows.
    let bound: u64 = 0;
    for (let row: u32 = 0, rowCount = block.rowCount; row < rowCount; row++) {
      const group = groupOfRow(rowGroups, row);
      const span = load<u64>(texts + (row << 3));
      const start = spanStart(span);
      const length = spanLength(span);
      if (group === lastGroup && (inline.always(wordAt(start, <u32>length)) ^ flip) > bound) continue;
      const kept = this.keptBy(group);
      if (kept) {
        const keptText = kept.key + kept.keyLength;
        const keptLength = kept.length - kept.keyLength;
        lastGroup = group;
        bound = inline.always(wordAt(keptText, keptLength)) ^ flip;
        if (length === 0 || inline.always(compareBytes(start, length, keptText, keptLength)) * direction >= 0) continue;
      }
      cell.set(start, start + length);
      offered.clear();
      pushTextKey(offered, start, length);
      this.offerCell(group);
    }
  }

  protected setOrder(kept: Kept, result: Result): void {
    result.orderBy(kept.key, kept.key + kept.keyLength, true);
  }
}

export class TimePick extends Pick {
  /** For each row that has a time, a key and then its text; and where each row's part of that ends, as a u32. */
  private readonly offers: ByteList = new ByteList();
  private readonly ends: usize = heap.alloc(BLOCK_ROWS << 2);

  constructor(
    private readonly column: Column,
    direction: i32,
    lenient: bool,
  ) {
    super(direction, lenient);
  }

  read(): void {
    const offers = this.offers;
    offers.clear();
    for (let row: u32 = 0; row < block.rowCount; row++) {
      const parsed = readTime(this.column.at(row));
      if (parsed === Parsed.Value) {
        pushTimeKey(offers, time.seconds, time.nanoseconds);
        // One instant may be written in several ways; the earliest row decides between them.
        pushOrdinalKey(offers, block.ordinalOf(block.recordSpans().at(row)) ^ <u64>(<i64>this.direction >> 1));
        offers.pushBytes(cell.start, cell.length);
      } else if (parsed !== Parsed.Missing && !this.lenient) {
        block.reject(row, timeProblem(parsed), this.column);
      }
      store<u32>(this.ends + (row << 2), offers.length);
    }
  }

  update(rowGroups: usize): void {
    for (let row: u32 = 0, start: usize = 0; row < block.rowCount; row++) {
      const end = <usize>load<u32>(this.ends + (row << 2));
      if (end > start)
        this.offer(
          groupOfRow(rowGroups, row),
          1,
          this.offers.start + start,
          TIME_KEY_BYTES + ORDINAL_BYTES,
          end - start,
        );
      start = end;
    }
  }

  protected setOrder(kept: Kept, result: Result): void {
    result.orderBy(kept.key, kept.key + TIME_KEY_BYTES, false);
  }
}
