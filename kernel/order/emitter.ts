import { Emitted, Keep } from "../abi";
import { ByteList, skipSized } from "../memory/byte-list";
import { compareBytes } from "../memory/bytes";
import { Entry } from "./entry";
import { Merger } from "./merger";
import { Quota } from "./quota";

const FULL_BYTES: usize = 1 << 19;

/** Collects the payloads of the entries that a merger gives and the job wants. */
export class Emitter {
  /** Keys from `since` up to, but not including, `until` are wanted. An empty one is no bound. */
  readonly since: ByteList = new ByteList();
  readonly until: ByteList = new ByteList();
  /** Whether each payload starts with sized bytes, which tell apart records whose keys are equal. */
  hasSpellings: bool = false;
  private readonly group: ByteList = new ByteList();
  /** The group's records so far, in the order of their spellings: each is a spelling and a row, both sized. */
  private readonly held: ByteList = new ByteList();

  constructor(
    private readonly merger: Merger,
    private readonly keep: Keep,
    private readonly quota: Quota,
    private readonly out: ByteList,
  ) {}

  begin(): void {
    this.group.clear();
    this.held.clear();
  }

  /** Returns Emitted.Done, Emitted.Full when `out` is to be taken, or with `isFed` the input that needs more entries. */
  emit(isFed: bool): i32 {
    const out = this.out;
    const merger = this.merger;
    const quota = this.quota;
    const takesAll = this.keep === Keep.All && this.since.length + this.until.length === 0 && quota.end === Infinity;
    while (out.length < FULL_BYTES) {
      const entry = merger.next();
      if (entry && takesAll && quota.count >= quota.offset) {
        out.pushBytes(entry.payload, entry.end - entry.payload);
        quota.count += 1 + merger.copyOnward(out, FULL_BYTES);
      } else if (!entry || !this.consider(entry)) {
        this.release();
        return Emitted.Done;
      }
      const starved = isFed ? merger.starvedInput : -1;
      if (starved >= 0) return starved;
    }
    return Emitted.Full;
  }

  /** Returns false once the quota is used up. */
  private consider(entry: Entry): bool {
    const group = this.group;
    if (entry.compareKey(this.since.start, this.since.length) < 0) return true;
    if (this.until.length > 0 && entry.compareKey(this.until.start, this.until.length) >= 0) return true;
    const isFirst = this.keep === Keep.All || !entry.hasGroup(group.start, group.length);
    if (isFirst) {
      this.release();
      if (this.quota.isUsedUp) return false;
      group.clear();
      group.pushBytes(entry.key, entry.groupLength);
    }
    if (this.keep === Keep.Last || this.hasSpellings) this.hold(entry);
    else if (isFirst && this.quota.takeRow()) this.out.pushBytes(entry.payload, entry.end - entry.payload);
    return true;
  }

  private hold(entry: Entry): void {
    const held = this.held;
    const row = this.hasSpellings ? skipSized(entry.payload) : entry.payload;
    const spellingLength = this.hasSpellings ? load<u32>(entry.payload) : 0;
    let at = held.start;
    let order = 1;
    for (; at < held.end; at = skipSized(skipSized(at))) {
      order = compareBytes(row - spellingLength, spellingLength, at + 4, load<u32>(at));
      if (order <= 0) break;
    }
    if (order === 0 && this.keep === Keep.First) return;
    const offset = at - held.start;
    const oldBytes = order === 0 ? skipSized(skipSized(at)) - at : 0;
    const laterBytes = held.length - offset - oldBytes;
    const newBytes = 8 + spellingLength + entry.end - row;
    held.reserve(newBytes);
    at = held.start + offset;
    if (laterBytes > 0) memory.copy(at + newBytes, at + oldBytes, laterBytes);
    store<u32>(at, spellingLength);
    if (spellingLength > 0) memory.copy(at + 4, row - spellingLength, spellingLength);
    store<u32>(at + 4 + spellingLength, entry.end - row);
    memory.copy(at + 8 + spellingLength, row, entry.end - row);
    held.end = at + newBytes + laterBytes;
  }

  private release(): void {
    for (let at = this.held.start; at < this.held.end && !this.quota.isUsedUp; at = skipSized(at)) {
      at = skipSized(at);
      if (this.quota.takeRow()) this.out.pushBytes(at + 4, load<u32>(at));
    }
    this.held.clear();
  }
}
