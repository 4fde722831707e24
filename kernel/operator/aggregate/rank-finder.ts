import { ByteList, skipSized } from "../../memory/byte-list";
import { numeral } from "../../number/numeral";
import { isInexact, pack, unpack } from "../../number/packed";
import { pushNumberKey, readNumberKey } from "../../order/keys";
import { partitionThrough, selectNth } from "./select";

const LEAST_RESOLVED_BYTES: usize = 1 << 20;

/**
 * Finds the values at given ranks among any number of packed values, in bounded memory. The values come in batches,
 * in order of their least values, so all that is not above the latest such value has its final rank and can go.
 */
export class RankFinder {
  /** i64 ranks from 0, rising. */
  readonly ranks: ByteList = new ByteList();
  /** A sized number key for each rank found so far. */
  private readonly found: ByteList = new ByteList();
  private foundCount: u32 = 0;
  private readonly values: ByteList = new ByteList();
  /** Sized number keys of the inexact values, which come one to a batch and so in order. */
  private readonly exactForms: ByteList = new ByteList();
  private passedCount: i64 = 0;
  private resolveAtBytes: usize = 0;

  reset(): void {
    this.ranks.clear();
    this.found.clear();
    this.foundCount = 0;
    this.passedCount = 0;
    this.resolveAtBytes = LEAST_RESOLVED_BYTES;
  }

  /** Ranks may come in any order, and more than once. */
  want(rank: i64): void {
    const ranks = this.ranks;
    const index = this.indexOf(rank);
    if (index << 3 < ranks.length && load<i64>(ranks.start + (index << 3)) === rank) return;
    ranks.push<i64>(0);
    const at = ranks.start + (index << 3);
    memory.copy(at + 8, at, ranks.end - 8 - at);
    store<i64>(at, rank);
  }

  /** `leastKey` is the number key of the batch's least value. */
  add(leastKey: usize, leastKeyLength: usize, values: usize, bytes: usize): void {
    this.values.pushBytes(values, bytes);
    if (isInexact(load<i64>(values))) this.exactForms.pushSized(leastKey, leastKeyLength);
    if (this.values.length + this.exactForms.length < this.resolveAtBytes) return;
    readNumberKey(leastKey, numeral);
    this.resolveThrough(pack(numeral));
    this.resolveAtBytes = max(this.values.length << 1, LEAST_RESOLVED_BYTES);
  }

  /** Reads the value of a wanted rank into `numeral`, once all values were added. */
  read(rank: i64): void {
    if (this.values.length > 0) this.resolveThrough(i64.MAX_VALUE);
    readNumberKey(sizedAt(this.found.start, this.indexOf(rank)) + 4, numeral);
  }

  private indexOf(rank: i64): u32 {
    let index: u32 = 0;
    while (index << 3 < this.ranks.length && load<i64>(this.ranks.start + (index << 3)) < rank) index++;
    return index;
  }

  private resolveThrough(bound: i64): void {
    const values = this.values;
    const end = partitionThrough(values.start, values.end, bound);
    const count = <i64>((end - values.start) >> 3);
    for (let from = values.start; this.foundCount << 3 < this.ranks.length; this.foundCount++) {
      const rank = load<i64>(this.ranks.start + (this.foundCount << 3)) - this.passedCount;
      if (rank >= count) break;
      const target = values.start + ((<usize>rank) << 3);
      selectNth(from, end, target);
      this.keep(target);
      from = target + 8;
    }
    this.passedCount += count;
    memory.copy(values.start, end, values.end - end);
    values.end -= end - values.start;
    this.exactForms.clear();
  }

  private keep(target: usize): void {
    const found = this.found;
    if (isInexact(load<i64>(target))) {
      let index: u32 = 0;
      for (let at = this.values.start; at < target; at += 8) index += u32(isInexact(load<i64>(at)));
      const form = sizedAt(this.exactForms.start, index);
      found.pushSized(form + 4, load<u32>(form));
      return;
    }
    const offset = found.length;
    unpack(load<i64>(target), numeral);
    found.push<u32>(0);
    pushNumberKey(found, numeral);
    store<u32>(found.start + offset, found.length - offset - 4);
  }
}

function sizedAt(at: usize, index: u32): usize {
  for (; index > 0; index--) at = skipSized(at);
  return at;
}
