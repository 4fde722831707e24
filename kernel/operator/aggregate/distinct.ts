import { Statistic, Storage } from "../../abi";
import { ByteList } from "../../memory/byte-list";
import { equalBytes } from "../../memory/bytes";
import { Entry } from "../../order/entry";
import { pushTextKey } from "../../order/keys";
import { Sorter } from "../../order/sorter";
import { Batch } from "../../vector/batch";
import { spanLength, spanOf, spanStart } from "../../vector/span";
import { Vector } from "../../vector/vector";
import { Accumulator, addTo, groupOfRow } from "./accumulator";
import { GROUP_HEADER_BYTES, Group, groupArena } from "./group";
import { GroupTable } from "./group-table";

/**
 * Counts different texts that are not missing. A second table holds each pair of a group's address and a value.
 * While saving, a group's state is the span of its encoded key; in a merge, it is the count of different details.
 */
export class Distinct extends Accumulator {
  private readonly pairs: GroupTable;
  private readonly pairKeys: Vector;
  private readonly bytes: ByteList = new ByteList();

  constructor(
    private readonly texts: Vector,
    seed: u64,
  ) {
    super();
    const template = new ByteList();
    template.pushRepeated(0, <i32>GROUP_HEADER_BYTES);
    this.pairs = new GroupTable(template, 0, seed);
    this.pairKeys = new Vector(Storage.Text, texts.arena, texts.numberStyle);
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

  update(batch: Batch, rowGroups: usize): void {
    const rowCount = batch.rowCount;
    const bytes = this.bytes;
    let total: usize = 0;
    for (let row: u32 = 0; row < rowCount; row++) total += 4 + spanLength(this.texts.at(row));
    bytes.clear();
    bytes.reserve(total);
    let pairCount: u32 = 0;
    for (let row: u32 = 0; row < rowCount; row++) {
      if (this.texts.isMissing(row)) continue;
      const start = bytes.end;
      const span = this.texts.at(row);
      bytes.push<Group>(groupOfRow(rowGroups, row));
      bytes.pushBytes(spanStart(span), spanLength(span));
      this.pairKeys.set(pairCount++, spanOf(start, bytes.end));
    }
    this.pairs.find(batch, this.pairKeys, pairCount);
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
      this.beginDetail(sorter, load<u64>(this.stateOf(load<Group>(spanStart(pair)))));
      pushTextKey(out, spanStart(pair) + 4, spanLength(pair) - 4);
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

  finish(group: Group, _statistic: Statistic, _detail: i32, result: Vector, row: u32): void {
    result.setScaled(row, load<i64>(this.stateOf(group)), 0);
  }
}
