import { Statistic, Storage } from "../../abi";
import { ByteList } from "../../memory/byte-list";
import { Entry } from "../../order/entry";
import { Sorter } from "../../order/sorter";
import { Batch } from "../../vector/batch";
import { batchRows, newRowList } from "../../vector/row-list";
import { spanEnd, spanLength, spanOf, spanStart } from "../../vector/span";
import { Vector } from "../../vector/vector";
import { Accumulator, addTo, groupOfRow } from "./accumulator";
import { GROUP_HEADER_BYTES, Group, groupArena } from "./group";
import { GroupTable } from "./group-table";
import { KeyDigests } from "./key-digests";
import { PARTITION_COUNT, PairPartitions } from "./pair-partitions";
import { PAIR_HEADER_BYTES, Pair, PairSet, pairHead } from "./pair-set";

/** A table of more pairs than this no longer fits the cache. */
const MOST_TABLE_PAIRS: usize = 1 << 16;
const DETAIL_BYTES: usize = 1 << 13;

/** In a merge, only its first eight bytes are used, for the count. */
@unmanaged
class State {
  /** While saving: the span of the group's encoded key, and its last pair in the partition at hand. */
  key: u64;
  lastPair: usize;
  padding: u32;
}

/**
 * Counts different texts that are not missing. Pairs of a group and a text go into a table while they are few, and then
 * into partitions. A detail is the texts that a group has in one partition, so a merge compares only those.
 */
export class Distinct extends Accumulator {
  private readonly table: GroupTable;
  private readonly set: PairSet = new PairSet();
  private readonly partitions: PairPartitions = new PairPartitions(this.set);
  private isPartitioned: bool = false;
  private readonly digests: KeyDigests;
  private readonly spans: Vector;
  private readonly bytes: ByteList = new ByteList();
  private readonly drainedGroups: usize = newRowList();
  private mergedPartition: u8 = 0;

  /** All kernels that read a job's records must have the same seed, so that a text has one partition. */
  constructor(
    private readonly texts: Vector,
    seed: u64,
  ) {
    super();
    const template = new ByteList();
    template.pushRepeated(0, <i32>GROUP_HEADER_BYTES);
    this.table = new GroupTable(template, 0, seed);
    this.digests = new KeyDigests(seed);
    this.spans = new Vector(Storage.Text, texts.arena, texts.numberStyle);
  }

  pushInitialState(template: ByteList): void {
    template.pushRepeated(0, <i32>offsetof<State>());
  }

  extraBytes(): usize {
    // Its lists grow by doubling, and leave their old places unused.
    return this.table.usedBytes << 1;
  }

  clear(): void {
    this.table.clear();
    this.partitions.clear();
    this.isPartitioned = false;
  }

  update(batch: Batch, rowGroups: usize): void {
    if (this.isPartitioned) {
      this.partition(this.texts, rowGroups, batch.rowCount);
      this.partitions.compactIfGrown();
      return;
    }
    this.addToTable(batch, rowGroups);
    if (this.table.groups.length > MOST_TABLE_PAIRS << 2) this.drainTable();
  }

  private addToTable(batch: Batch, rowGroups: usize): void {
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
      this.spans.set(pairCount++, spanOf(start, bytes.end));
    }
    this.table.find(batch, this.spans, pairCount);
  }

  private drainTable(): void {
    const all = this.table.groups;
    for (let at = all.start; at < all.end; ) {
      let count: u32 = 0;
      for (; count < batchRows && at < all.end; count++, at += 4) {
        const key = this.table.keyOf(load<Group>(at));
        store<Group>(this.drainedGroups + (count << 2), load<Group>(spanStart(key)));
        this.spans.set(count, spanOf(spanStart(key) + 4, spanEnd(key)));
      }
      this.partition(this.spans, this.drainedGroups, count);
    }
    this.table.clear();
    this.isPartitioned = true;
  }

  private partition(texts: Vector, rowGroups: usize, rowCount: u32): void {
    this.digests.read(texts, rowCount);
    const hashes = this.digests.hashes;
    const partitions = this.partitions;
    for (let row: u32 = 0; row < rowCount; row++) {
      if (texts.isMissing(row)) continue;
      const span = texts.at(row);
      const head = pairHead(load<usize>(rowGroups + (row << 2)), load<u32>(hashes + (row << 2)));
      partitions.add(head, spanStart(span), spanLength(span));
    }
  }

  save(_group: Group, _payload: ByteList): void {}

  saveDetails(group: Group, key: u64, _sorter: Sorter): void {
    const length = spanLength(key);
    const copy = groupArena.allocate(length);
    memory.copy(copy, spanStart(key), length);
    changetype<State>(this.stateOf(group)).key = spanOf(copy, copy + length);
  }

  endDetails(sorter: Sorter): void {
    this.drainTable();
    const states = this.bytes;
    for (let index: u32 = 0; index < PARTITION_COUNT; index++) {
      this.partitions.moveToSet(index);
      states.clear();
      // Each pair's group makes way for a link to that group's pair before it.
      for (let at = this.set.pairs.start, end = this.set.pairs.end; at < end; ) {
        const pair = changetype<Pair>(at);
        const state = changetype<State>(pair.group + this.offset);
        if (state.lastPair === 0) states.push<State>(state);
        pair.group = state.lastPair;
        state.lastPair = at;
        at = pair.text + pair.length;
      }
      for (let at = states.start; at < states.end; at += 4) this.savePairs(load<State>(at), <u8>index, sorter);
    }
  }

  /** A detail's payload is a u32 count, and then pairs with no group. */
  private savePairs(state: State, partition: u8, sorter: Sorter): void {
    const out = sorter.out;
    for (let at = state.lastPair; at !== 0; ) {
      this.beginDetail(sorter, state.key);
      out.push<u8>(partition);
      sorter.endKey();
      out.push<u32>(0);
      let count: u32 = 0;
      for (let bytes: usize = 0; at !== 0 && bytes < DETAIL_BYTES; count++) {
        const pair = changetype<Pair>(at);
        const size = PAIR_HEADER_BYTES + pair.length;
        at = pair.group;
        pair.group = 0;
        out.pushBytes(changetype<usize>(pair), size);
        bytes += size;
      }
      store<u32>(sorter.entry.payload, count);
      sorter.commit();
    }
    state.lastPair = 0;
  }

  merge(_group: Group, saved: usize): usize {
    return saved;
  }

  mergeDetail(group: Group, entry: Entry): void {
    const set = this.set;
    const partition = load<u8>(entry.payload - 1);
    if (partition !== this.mergedPartition || load<i64>(this.stateOf(group)) === 0) set.clear();
    this.mergedPartition = partition;
    const countBefore = set.count;
    set.expect(load<u32>(entry.payload));
    set.addAll(entry.payload + 4, entry.end);
    addTo(this.stateOf(group), set.count - countBefore);
  }

  finish(group: Group, _statistic: Statistic, _detail: i32, result: Vector, row: u32): void {
    result.setScaled(row, load<i64>(this.stateOf(group)), 0);
  }
}
