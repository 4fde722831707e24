import { Statistic } from "../../abi";
import { ByteList } from "../../memory/byte-list";
import { BigSum, newBigSum } from "../../number/big-sum";
import { numeral } from "../../number/numeral";
import { isInexact, unpack } from "../../number/packed";
import { Entry } from "../../order/entry";
import { pushNumberKey } from "../../order/keys";
import { Sorter } from "../../order/sorter";
import { Batch } from "../../vector/batch";
import { packDecimal } from "../../vector/order";
import { NULL, Vector } from "../../vector/vector";
import { Accumulator, DETAILS_TAG_BYTES, groupOfRow } from "./accumulator";
import { Group, groupArena } from "./group";
import { RankFinder } from "./rank-finder";
import { leastOf, selectNth } from "./select";

const FRACTION_DIGITS = 6;
const WHOLE: i64 = 1_000_000;
const FIRST_PAGE_BYTES: usize = 16;
const LARGEST_PAGE_BYTES: usize = 1024;
const BATCH_BYTES: usize = 16384;

/** Packed values follow; or, in the list of inexact values, one packed value and its number key. */
@unmanaged
class Page {
  previous: Page | null;
  bytes: u32;

  @inline get start(): usize {
    return changetype<usize>(this) + offsetof<Page>();
  }
}

@unmanaged
class State {
  /** The free part of the newest page. */
  next: usize;
  limit: usize;
  page: Page | null;
  inexact: Page | null;
  count: i64;
}

/** Keeps every value of a column, packed, and finds exact percentiles, interpolated between neighbours. */
export class Percentiles extends Accumulator {
  private readonly gathered: ByteList = new ByteList();
  private keptBytes: usize = 0;
  private readonly finder: RankFinder = new RankFinder();
  private hasRanks: bool = false;
  private readonly interpolated: BigSum = newBigSum();

  /** The fractions are in millionths. */
  constructor(
    private readonly numbers: Vector,
    private readonly fractions: f64[],
  ) {
    super();
  }

  pushInitialState(template: ByteList): void {
    template.pushRepeated(0, <i32>offsetof<State>());
  }

  /** To save, it gathers a group's values, and one group may hold them all. */
  extraBytes(): usize {
    return this.keptBytes;
  }

  clear(): void {
    this.keptBytes = 0;
  }

  update(batch: Batch, rowGroups: usize): void {
    const numbers = this.numbers;
    const offset = this.offset;
    for (let row: u32 = 0, rowCount = batch.rowCount; row < rowCount; row++) {
      if (numbers.at(row) === NULL) continue;
      const state = changetype<State>(changetype<usize>(groupOfRow(rowGroups, row)) + offset);
      const packed = inline.always(packDecimal(numbers, row));
      state.count++;
      if (isInexact(packed)) {
        this.keepInexact(state, packed);
        continue;
      }
      if (state.next === state.limit) this.addPage(state);
      const next = state.next;
      store<i64>(next, packed);
      state.next = next + 8;
    }
  }

  private keepInexact(state: State, packed: i64): void {
    const bytes = this.gathered;
    bytes.clear();
    bytes.push<i64>(packed);
    pushNumberKey(bytes, numeral);
    const page = newPage(state.inexact, bytes.length);
    memory.copy(page.start, bytes.start, bytes.length);
    state.inexact = page;
  }

  private addPage(state: State): void {
    const previous = state.page;
    const page = newPage(previous, previous ? min(previous.bytes << 1, LARGEST_PAGE_BYTES) : FIRST_PAGE_BYTES);
    state.page = page;
    state.next = page.start;
    state.limit = page.start + page.bytes;
    this.keptBytes += page.bytes;
  }

  save(group: Group, payload: ByteList): void {
    payload.push<i64>(changetype<State>(this.stateOf(group)).count);
  }

  saveDetails(group: Group, key: u64, sorter: Sorter): void {
    const state = changetype<State>(this.stateOf(group));
    const gathered = this.gathered;
    gathered.clear();
    gathered.reserve((<usize>state.count) << 3);
    let page = state.page;
    while (page) {
      gathered.pushBytes(page.start, page === state.page ? state.next - page.start : page.bytes);
      page = page.previous;
    }
    if (gathered.length > 0) this.saveBatches(gathered.start, gathered.end, key, sorter);
    page = state.inexact;
    while (page) {
      this.beginDetail(sorter, key);
      sorter.out.pushBytes(page.start + 8, page.bytes - 8);
      commitValues(sorter, page.start, 8);
      page = page.previous;
    }
  }

  /** Halves the values by size until they are batches, each keyed by its least value. */
  private saveBatches(start: usize, end: usize, key: u64, sorter: Sorter): void {
    if (end - start > BATCH_BYTES) {
      const middle = start + (((end - start) >> 4) << 3);
      selectNth(start, end, middle);
      this.saveBatches(start, middle, key, sorter);
      this.saveBatches(middle, end, key, sorter);
      return;
    }
    this.beginDetail(sorter, key);
    unpack(leastOf(start, end), numeral);
    pushNumberKey(sorter.out, numeral);
    commitValues(sorter, start, end - start);
  }

  merge(group: Group, saved: usize): usize {
    changetype<State>(this.stateOf(group)).count += load<i64>(saved);
    this.hasRanks = false;
    return saved + 8;
  }

  mergeDetail(group: Group, entry: Entry): void {
    if (!this.hasRanks) this.chooseRanks(changetype<State>(this.stateOf(group)).count);
    const leastKey = entry.key + entry.groupLength + DETAILS_TAG_BYTES;
    this.finder.add(leastKey, entry.payload - leastKey, entry.payload, entry.end - entry.payload);
  }

  private chooseRanks(count: i64): void {
    this.hasRanks = true;
    this.finder.reset();
    for (let index = 0; index < this.fractions.length; index++) {
      const position = (count - 1) * <i64>this.fractions[index];
      this.finder.want(position / WHOLE);
      this.finder.want((position + WHOLE - 1) / WHOLE);
    }
  }

  finish(group: Group, _statistic: Statistic, detail: i32, result: Vector, row: u32): void {
    const count = changetype<State>(this.stateOf(group)).count;
    if (count === 0) {
      result.setNull(row);
      return;
    }
    const position = (count - 1) * <i64>this.fractions[detail];
    const share = position % WHOLE;
    this.finder.read(position / WHOLE);
    if (share > 0) {
      const sum = this.interpolated;
      sum.clear();
      sum.add(numeral, WHOLE - share, groupArena);
      this.finder.read(position / WHOLE + 1);
      sum.add(numeral, share, groupArena);
      sum.toNumeral(numeral);
      if (numeral.count > 0) numeral.point -= FRACTION_DIGITS;
    }
    result.setNumeral(row, numeral);
  }
}

function newPage(previous: Page | null, bytes: usize): Page {
  const page = changetype<Page>(groupArena.allocate(offsetof<Page>() + bytes));
  page.previous = previous;
  page.bytes = <u32>bytes;
  return page;
}

function commitValues(sorter: Sorter, values: usize, bytes: usize): void {
  sorter.endKey();
  sorter.out.pushBytes(values, bytes);
  sorter.commit();
}
