import { ByteList } from "../memory/byte-list";
import { equalBytes } from "../memory/bytes";
import { Entry } from "../order/entry";
import { pushTextKey } from "../order/keys";
import { Sorter } from "../order/sorter";
import { block, Column, NO_COLUMN } from "../records/block";
import { acceptsUtf8, readKeyText } from "../records/cell";
import { spanEnd, spanLength, spanOf, spanStart } from "../records/span";
import { Accumulator, addTo, beginGroupEntry, groupOfRow, Statistic } from "./accumulator";
import { GROUP_HEADER_BYTES, Group, groupArena } from "./group";
import { GroupTable } from "./group-table";
import { Result } from "./result";

/**
 * Counts different values, other than the empty one. A second table holds each pair of a group's address and a value.
 * While saving, a group's state is the span of its encoded key; in a merge, it is the count of different details.
 */
export class Distinct extends Accumulator {
  private readonly pairs: GroupTable;
  private readonly pairKeys: Column = new Column(NO_COLUMN);
  private readonly bytes: ByteList = new ByteList();

  constructor(
    private readonly column: Column,
    private readonly exact: bool,
    seed: u64,
  ) {
    super();
    const template = new ByteList();
    template.pushRepeated(0, <i32>GROUP_HEADER_BYTES);
    this.pairs = new GroupTable(template, 0, seed);
    this.pairKeys.useOwnSpans();
  }

  pushInitialState(template: ByteList): void {
    template.push<i64>(0);
  }

  extraBytes(): usize {
    // Its lists grow by doubling, and leave their old places unused.
    return this.pairs.usedBytes << 1;
  }

  clear(): void {
    this.pairs.clear();
  }

  read(): void {
    for (let row: u32 = 0; row < block.rowCount; row++) acceptsUtf8(this.column, row);
  }

  update(rowGroups: usize): void {
    const rowCount = block.rowCount;
    const bytes = this.bytes;
    let total: usize = 0;
    for (let row: u32 = 0; row < rowCount; row++) total += 4 + spanLength(this.column.at(row));
    bytes.clear();
    bytes.reserve(total);
    for (let row: u32 = 0; row < rowCount; row++) {
      const start = bytes.end;
      const span = this.column.at(row);
      bytes.push<Group>(groupOfRow(rowGroups, row));
      bytes.pushBytes(spanStart(span), spanLength(span));
      this.pairKeys.set(row, spanOf(start, bytes.end));
    }
    this.pairs.find(this.pairKeys, rowCount);
  }

  save(_group: Group, _payload: ByteList): void {}

  saveDetails(group: Group, key: u64, _sorter: Sorter): void {
    const length = spanLength(key);
    const copy = groupArena.allocate(length);
    memory.copy(copy, spanStart(key), length);
    store<u64>(this.stateOf(group), spanOf(copy, copy + length));
  }

  /** Goes through the pairs in the order of their memory, which is far faster than group by group. */
  endDetails(sorter: Sorter): void {
    const all = this.pairs.groups;
    const out = sorter.out;
    for (let at = all.start; at < all.end; at += 4) {
      const pair = this.pairs.keyOf(load<Group>(at));
      const value = readKeyText(spanOf(spanStart(pair) + 4, spanEnd(pair)), this.exact);
      if (spanLength(value) === 0) continue;
      beginGroupEntry(sorter, load<u64>(this.stateOf(load<Group>(spanStart(pair)))), this.detailTag);
      pushTextKey(out, spanStart(value), spanLength(value));
      sorter.endKey();
      sorter.commit();
    }
  }

  merge(_group: Group, saved: usize): usize {
    return saved;
  }

  mergeDetail(group: Group, entry: Entry): void {
    const previous = this.bytes;
    if (previous.length === entry.keyLength && equalBytes(previous.start, entry.key, entry.keyLength)) return;
    previous.clear();
    previous.pushBytes(entry.key, entry.keyLength);
    addTo(this.stateOf(group), 1);
  }

  finish(group: Group, _statistic: Statistic, _detail: i32, result: Result): void {
    result.setScaled(load<i64>(this.stateOf(group)), 0);
  }
}
