import { Statistic } from "../../abi";
import { copyBytes } from "../../memory/bytes";
import { Entry } from "../../order/entry";
import { Merger } from "../../order/merger";
import { Batch, Source } from "../../vector/batch";
import { batchRows } from "../../vector/row-list";
import { spanOf } from "../../vector/span";
import { Vector } from "../../vector/vector";
import { Accumulator, STATES_TAG } from "./accumulator";
import { Group, groupArena } from "./group";
import { Grouping } from "./grouping";

/** A batch of long keys ends early. */
const BATCH_BYTES: usize = 1 << 20;

/** One statistic's column. */
export class GroupResult {
  constructor(
    readonly column: Vector,
    readonly accumulator: Accumulator,
    readonly statistic: Statistic,
    readonly detail: i32,
  ) {}
}

/** Merges the entries of each key into one group, and gives it as a row whose record is the encoded key. */
export class GroupSource extends Source {
  private readonly group: Group;
  private entry: Entry | null = null;
  private owesRow: bool = false;

  constructor(
    private readonly grouping: Grouping,
    private readonly results: GroupResult[],
    private readonly merger: Merger,
  ) {
    super();
    this.group = changetype<Group>(heap.alloc(grouping.template.length + 16));
  }

  /** Call once the merger is open. */
  begin(): GroupSource {
    this.entry = this.merger.next();
    // With no keys there is one row, even of no records.
    this.owesRow = this.grouping.keys.length === 0;
    return this;
  }

  next(batch: Batch): bool {
    batch.clear();
    while ((this.entry || this.owesRow) && batch.rowCount < batchRows && batch.arena.usedBytes < BATCH_BYTES) {
      this.addRow(batch);
      this.owesRow = false;
    }
    return batch.rowCount > 0;
  }

  private addRow(batch: Batch): void {
    const grouping = this.grouping;
    const group = this.group;
    const row = batch.rowCount;
    let entry = this.entry;
    const keyLength = entry ? entry.groupLength : 0;
    const key = batch.arena.allocate(keyLength);
    if (entry) copyBytes(key, entry.key, keyLength);
    groupArena.reset();
    copyBytes(changetype<usize>(group), grouping.template.start, grouping.template.length);
    for (; entry && entry.hasGroup(key, keyLength); entry = this.merger.next()) this.merge(entry);
    this.entry = entry;
    for (let index = 0, at = key; index < grouping.keys.length; index++) at = grouping.keys[index].decode(at, row);
    for (let index = 0; index < this.results.length; index++) {
      const result = this.results[index];
      result.accumulator.finish(group, result.statistic, result.detail, result.column, row);
    }
    batch.addRow(spanOf(key, key + keyLength));
  }

  @inline private merge(entry: Entry): void {
    const tag = entry.key + entry.groupLength;
    if (load<u8>(tag) !== STATES_TAG) {
      this.grouping.detailed[load<u16>(tag, 1)].mergeDetail(this.group, entry);
      return;
    }
    const accumulators = this.grouping.accumulators;
    let saved = entry.payload;
    for (let index = 0; index < accumulators.length; index++) saved = accumulators[index].merge(this.group, saved);
  }
}
