import { ByteList } from "../memory/byte-list";
import { equalBytes } from "../memory/bytes";
import { Entry } from "../order/entry";
import { pushTextKey } from "../order/keys";
import { Sorter } from "../order/sorter";
import { block, Column, NO_COLUMN } from "../records/block";
import { acceptsUtf8, cell } from "../records/cell";
import { spanEnd, spanLength, spanOf, spanStart } from "../records/span";
import { Accumulator, addTo, beginGroupEntry, groupOfRow, Statistic } from "./accumulator";
import { GROUP_HEADER_BYTES, Group } from "./group";
import { GroupTable } from "./group-table";
import { Result } from "./result";

/**
 * Counts different values, other than the empty one. A second table holds each pair of a group's address and a value,
 * and a group's state heads the list of its pairs. In a merge, the state is the count of different details.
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
    template.pushRepeated(0, <i32>GROUP_HEADER_BYTES + 8);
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
    const all = this.pairs.groups;
    const oldLength = all.length;
    this.pairs.find(this.pairKeys, rowCount);
    for (let at = all.start + oldLength; at < all.end; at += 4) {
      const pair = load<usize>(at);
      const head = this.stateOf(load<Group>(spanStart(this.pairs.keyOf(changetype<Group>(pair)))));
      store<usize>(pair, load<usize>(head), GROUP_HEADER_BYTES);
      store<usize>(head, pair);
    }
  }

  save(_group: Group, _payload: ByteList): void {}

  saveDetails(group: Group, key: ByteList, sorter: Sorter): void {
    for (let pair = load<usize>(this.stateOf(group)); pair !== 0; pair = load<usize>(pair, GROUP_HEADER_BYTES)) {
      const pairKey = this.pairs.keyOf(changetype<Group>(pair));
      cell.readKey(spanOf(spanStart(pairKey) + 4, spanEnd(pairKey)), this.exact);
      if (cell.length === 0) continue;
      beginGroupEntry(sorter, key, this.detailTag);
      pushTextKey(sorter.out, cell.start, cell.length);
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
