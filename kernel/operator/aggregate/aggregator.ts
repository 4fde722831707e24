import { Storage } from "../../abi";
import { Expression, evaluateAll } from "../../expr/expression";
import { ByteList } from "../../memory/byte-list";
import { Sorter } from "../../order/sorter";
import { Batch } from "../../vector/batch";
import { spanEnd, spanOf } from "../../vector/span";
import { Sink } from "../operator";
import { STATES_TAG } from "./accumulator";
import { CompositeKeys, firstPart } from "./composite-keys";
import { Group, groupArena } from "./group";
import { TextKey } from "./group-key";
import { GroupTable } from "./group-table";
import { Grouping } from "./grouping";

// Few enough that no BigSum's limbs can overflow.
const MAX_TABLE_ROWS: u64 = 1 << 30;
const TRIAL_GROUPS: u64 = 1 << 16;

/** Adds batches to a table of groups, and saves the table as sorted runs when it is full and at the end. */
export class AggregateSink extends Sink {
  private readonly table: GroupTable;
  private readonly compositeKeys: CompositeKeys;
  private readonly key: ByteList = new ByteList();
  private tableRows: u64 = 0;

  /** `inputs` are what the keys and the accumulators read from `batch`. */
  constructor(
    batch: Batch,
    private readonly grouping: Grouping,
    private readonly inputs: Expression[],
    private readonly sorter: Sorter,
    private readonly budgetBytes: usize,
    seed: u64,
  ) {
    super();
    this.table = new GroupTable(grouping.template, budgetBytes, seed);
    this.compositeKeys = new CompositeKeys(batch.newVector(Storage.Text));
    for (let index = 0; index < grouping.keys.length; index++) {
      const raw = grouping.keys[index].raw;
      this.compositeKeys.parts.push(raw);
      if (raw.storage === Storage.Raw) this.table.fields.push(raw);
    }
  }

  consume(batch: Batch): void {
    // Nothing is updated until every row has passed every check.
    do {
      if (batch.rowCount === 0) return;
      evaluateAll(this.inputs, batch);
      if (!batch.hasRejects) this.findGroups(batch);
    } while (batch.dropRejected());

    const accumulators = this.grouping.accumulators;
    let usedBytes = this.table.usedBytes;
    for (let index = 0; index < accumulators.length; index++) {
      accumulators[index].update(batch, this.table.rowGroups);
      usedBytes += accumulators[index].extraBytes();
    }
    this.tableRows += batch.rowCount;
    if (usedBytes + groupArena.usedBytes > this.budgetBytes || this.tableRows > MAX_TABLE_ROWS) this.saveGroups();
    else if (this.findsNoRepeats()) {
      this.table.repeats.endSample();
      this.saveGroups();
    }
  }

  /** While nearly every row starts a group, a table too large for the cache only costs time. */
  private findsNoRepeats(): bool {
    const groupCount = <u64>(this.table.groups.length >> 2);
    return (
      groupCount >= TRIAL_GROUPS && this.tableRows - groupCount < groupCount >> 11 && !this.table.repeats.sawRepeats
    );
  }

  leaveDialect(): void {
    this.saveGroups();
  }

  flush(): void {
    this.saveGroups();
    this.sorter.flush();
  }

  /** Empties the table into the sorter. */
  private saveGroups(): void {
    const groups = this.table.groups;
    if (groups.length === 0) return;
    for (let at = groups.start; at < groups.end; at += 4) this.saveGroup(load<Group>(at));
    if (this.grouping.detailed.length > 0) this.saveDetails();
    this.table.clear();
    this.tableRows = 0;
    groupArena.reset();
    for (let index = 0; index < this.grouping.accumulators.length; index++) this.grouping.accumulators[index].clear();
  }

  /** All keys and states in a table share their vectors' scales. */
  private changesScale(): bool {
    const grouping = this.grouping;
    for (let index = 0; index < grouping.keys.length; index++) if (grouping.keys[index].changesScale()) return true;
    for (let index = 0; index < grouping.accumulators.length; index++)
      if (grouping.accumulators[index].changesScale()) return true;
    return false;
  }

  private findGroups(batch: Batch): void {
    const table = this.table;
    const keys = this.grouping.keys;
    if (this.changesScale()) this.saveGroups();
    for (let index = 0; index < keys.length; index++) keys[index].read(batch);
    const keyedRows: u32 = keys.length === 0 ? 1 : batch.rowCount;
    table.find(batch, this.compositeKeys.combine(keyedRows), keyedRows);
    for (let row = keyedRows; row < batch.rowCount; row++) {
      store<usize>(table.rowGroups + (row << 2), load<usize>(table.rowGroups));
    }
  }

  private saveGroup(group: Group): void {
    const sorter = this.sorter;
    const out = sorter.out;
    while (!this.beginEntry(group));
    const accumulators = this.grouping.accumulators;
    for (let index = 0, count = accumulators.length; index < count; index++) accumulators[index].save(group, out);
    sorter.commit();
  }

  /** Only once every key has been seen is it known how they are encoded. */
  private saveDetails(): void {
    const sorter = this.sorter;
    const groups = this.table.groups;
    const detailed = this.grouping.detailed;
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
    const keys = this.grouping.keys;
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
