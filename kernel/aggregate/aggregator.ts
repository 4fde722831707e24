import { applyFilter } from "../filter/condition";
import { ByteList } from "../memory/byte-list";
import { Sorter } from "../order/sorter";
import { block } from "../records/block";
import { spanEnd, spanOf } from "../records/span";
import { rewrittenTexts } from "../records/text-vector";
import { STATES_TAG } from "./accumulator";
import { Group, groupArena } from "./group";
import { TextKey } from "./group-key";
import { GroupTable } from "./group-table";
import { firstPart, JoinedKeys } from "./joined-keys";
import { query } from "./query";

// Few enough that no WideSum's limbs can overflow.
const MAX_TABLE_ROWS: u64 = 1 << 32;
const TRIAL_GROUPS: u64 = 1 << 16;

/** Adds blocks to a table of groups, and saves the table as sorted runs when it is full and at the end. */
export class Aggregator {
  private readonly table: GroupTable;
  private readonly joinedKeys: JoinedKeys = new JoinedKeys();
  private readonly key: ByteList = new ByteList();
  private tableRows: u64 = 0;

  constructor(
    private readonly sorter: Sorter,
    private readonly budgetBytes: usize,
    seed: u64,
  ) {
    this.table = new GroupTable(query.template, budgetBytes, seed);
    for (let index = 0; index < query.keys.length; index++) {
      const key = query.keys[index];
      this.joinedKeys.parts.push(key.raw);
      if (key instanceof TextKey) this.table.textColumns.push(key.raw);
    }
  }

  addBlock(): void {
    const filter = query.filter;
    if (filter) applyFilter(filter);
    // Nothing is updated until every row has passed every check.
    do {
      this.read();
      if (!block.hasRejects) this.findGroups();
    } while (block.dropRejected());

    const accumulators = query.accumulators;
    let usedBytes = this.table.usedBytes;
    for (let index = 0; index < accumulators.length; index++) {
      accumulators[index].update(this.table.rowGroups);
      usedBytes += accumulators[index].extraBytes();
    }
    this.tableRows += block.rowCount;
    if (usedBytes + groupArena.usedBytes > this.budgetBytes || this.tableRows > MAX_TABLE_ROWS) this.saveGroups();
    else if (this.joinsNothing()) {
      this.table.repeats.endSample();
      this.saveGroups();
    }
  }

  /** While nearly every row starts a group, a table too large for the cache only costs time. */
  private joinsNothing(): bool {
    const groupCount = <u64>(this.table.groups.length >> 2);
    return (
      groupCount >= TRIAL_GROUPS && this.tableRows - groupCount < groupCount >> 11 && !this.table.repeats.sawRepeats
    );
  }

  /** Empties the table into the sorter. */
  saveGroups(): void {
    const groups = this.table.groups;
    if (groups.length === 0) return;
    for (let at = groups.start; at < groups.end; at += 4) this.saveGroup(load<Group>(at));
    if (query.detailed.length > 0) this.saveDetails();
    this.table.clear();
    this.tableRows = 0;
    groupArena.reset();
    for (let index = 0; index < query.accumulators.length; index++) query.accumulators[index].clear();
  }

  private read(): void {
    for (let index = 0; index < query.vectors.length; index++) {
      const vector = query.vectors[index];
      const scale = vector.scale;
      vector.read();
      // All states in a table share one scale.
      if (vector.scale !== scale) this.saveGroups();
    }
    rewrittenTexts.reset();
    for (let index = 0; index < query.texts.length; index++) query.texts[index].read();
    for (let index = 0; index < query.accumulators.length; index++) query.accumulators[index].read();
    for (let index = 0; index < query.keys.length; index++) query.keys[index].read();
  }

  private findGroups(): void {
    const table = this.table;
    const keyedRows = query.keys.length === 0 ? min(block.rowCount, 1) : block.rowCount;
    table.find(this.joinedKeys.join(keyedRows), keyedRows);
    for (let row = keyedRows; row < block.rowCount; row++) {
      store<usize>(table.rowGroups + (row << 2), load<usize>(table.rowGroups));
    }
  }

  private saveGroup(group: Group): void {
    const sorter = this.sorter;
    const out = sorter.out;
    while (!this.beginEntry(group));
    const accumulators = query.accumulators;
    for (let index = 0, count = accumulators.length; index < count; index++) accumulators[index].save(group, out);
    sorter.commit();
  }

  /** Only once every key has been seen is it settled how they are encoded. */
  private saveDetails(): void {
    const sorter = this.sorter;
    const groups = this.table.groups;
    const detailed = query.detailed;
    const key = this.key;
    for (let at = groups.start; at < groups.end; at += 4) {
      const group = load<Group>(at);
      this.beginEntry(group);
      key.clear();
      key.pushBytes(sorter.entry.key, sorter.entry.groupLength);
      sorter.discard();
      for (let index = 0; index < detailed.length; index++)
        detailed[index].saveDetails(group, spanOf(key.start, key.end), sorter);
    }
    for (let index = 0; index < detailed.length; index++) detailed[index].endDetails(sorter);
  }

  /** Fails on a column's first key that is no number. The run so far ends there, as a run has one order. */
  private beginEntry(group: Group): bool {
    const sorter = this.sorter;
    const out = sorter.out;
    const keys = query.keys;
    let rest = this.table.keyOf(group);
    sorter.begin();
    for (let index = 0, count = keys.length; index < count; index++) {
      const part = count === 1 ? rest : firstPart(rest);
      if (!keys[index].encode(part, out)) {
        sorter.discard();
        sorter.flush();
        changetype<TextKey>(keys[index]).isNumeric = false;
        return false;
      }
      rest = spanOf(spanEnd(part), spanEnd(rest));
    }
    sorter.endGroup();
    out.push<u8>(STATES_TAG);
    sorter.endKey();
    return true;
  }
}
