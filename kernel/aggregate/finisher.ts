import { ByteList } from "../memory/byte-list";
import { copyBytes } from "../memory/bytes";
import { Entry } from "../order/entry";
import { Merger } from "../order/merger";
import { Sorter } from "../order/sorter";
import { RowWriter } from "../output/row-writer";
import { Accumulator, STATES_TAG, Statistic } from "./accumulator";
import { Group, groupArena } from "./group";
import { query } from "./query";
import { Result } from "./result";

class Output {
  constructor(
    readonly accumulator: Accumulator,
    readonly statistic: Statistic,
    readonly detail: i32,
  ) {}
}

class OrderTerm {
  constructor(
    readonly result: Result,
    readonly descending: bool,
  ) {}
}

/** Merges the entries of each key into one group, and writes its row: as text, or with an order of its own, to a sorter. */
export class Finisher {
  /** The keys, then the outputs. */
  private readonly results: Result[] = [];
  private readonly outputs: Output[] = [];
  private readonly order: OrderTerm[] = [];
  private readonly key: ByteList = new ByteList();
  private readonly group: Group = changetype<Group>(heap.alloc(query.template.length + 16));

  constructor(
    private readonly writer: RowWriter,
    private readonly sorter: Sorter | null,
  ) {
    if (sorter) writer.out = sorter.out;
    for (let index = 0; index < query.keys.length; index++) this.results.push(new Result());
  }

  addOutput(accumulator: Accumulator, statistic: Statistic, detail: i32): void {
    this.outputs.push(new Output(accumulator, statistic, detail));
    this.results.push(new Result());
  }

  orderBy(resultIndex: i32, descending: bool): void {
    this.order.push(new OrderTerm(this.results[resultIndex], descending));
  }

  /** Writes at most `limit` rows, and returns how many. */
  finish(merger: Merger, limit: f64): f64 {
    let rowCount: f64 = 0;
    let entry = merger.next();
    // With no keys there is one row, even of no records.
    let mustWrite = query.keys.length === 0;
    for (; (entry || mustWrite) && rowCount < limit; rowCount++) {
      this.beginGroup(entry);
      for (; entry && entry.hasGroup(this.key.start, this.key.length); entry = merger.next()) this.merge(entry);
      this.writeRow();
      mustWrite = false;
    }
    return rowCount;
  }

  private beginGroup(entry: Entry | null): void {
    groupArena.reset();
    copyBytes(changetype<usize>(this.group), query.template.start, query.template.length);
    this.key.clear();
    if (entry) this.key.pushBytes(entry.key, entry.groupLength);
  }

  private merge(entry: Entry): void {
    const tag = load<u8>(entry.key + entry.groupLength);
    if (tag !== STATES_TAG) {
      query.detailed[tag - 1].mergeDetail(this.group, entry);
      return;
    }
    const accumulators = query.accumulators;
    let saved = entry.payload;
    for (let index = 0; index < accumulators.length; index++) saved = accumulators[index].merge(this.group, saved);
  }

  private writeRow(): void {
    const results = this.results;
    const keyCount = query.keys.length;
    // Without an order of its own, a row's keys can go out as they are read.
    const writtenCount = this.sorter ? 0 : keyCount;
    for (let index = 0, at = this.key.start; index < keyCount; index++) {
      const key = query.keys[index];
      at = writtenCount ? key.write(at, results[index], this.writer) : key.decode(at, results[index]);
    }
    for (let index = 0; index < this.outputs.length; index++) {
      const output = this.outputs[index];
      output.accumulator.finish(this.group, output.statistic, output.detail, results[keyCount + index]);
    }
    const sorter = this.sorter;
    if (sorter && !this.beginOrderedEntry(sorter)) return;
    for (let index = writtenCount; index < results.length; index++) results[index].write(this.writer);
    this.writer.endRow();
    if (sorter) sorter.commit();
  }

  private beginOrderedEntry(sorter: Sorter): bool {
    sorter.begin();
    for (let index = 0; index < this.order.length; index++) {
      this.order[index].result.pushOrderKey(sorter.out, this.order[index].descending);
    }
    sorter.out.pushBytes(this.key.start, this.key.length);
    sorter.endGroup();
    sorter.endKey();
    if (sorter.isWanted()) return true;
    sorter.discard();
    return false;
  }
}
