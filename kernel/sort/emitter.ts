import { ByteList } from "../memory/byte-list";
import { Entry } from "../order/entry";
import { Merger } from "../order/merger";

/** Which of the records with one key are given. */
export enum Keep {
  All,
  First,
  Last,
}

const DONE = -1;
const FULL = -2;
const FULL_BYTES: usize = 1 << 19;

/** Collects the payloads of the entries that a merger gives and the job wants. */
export class Emitter {
  readonly out: ByteList = new ByteList(3 * FULL_BYTES);
  /** Keys from `since` up to, but not including, `until` are wanted. An empty one is no bound. */
  readonly since: ByteList = new ByteList();
  readonly until: ByteList = new ByteList();
  count: f64 = 0;
  private limit: f64 = 0;
  private readonly group: ByteList = new ByteList();
  /** The payload of the group's last entry so far. */
  private readonly held: ByteList = new ByteList();

  constructor(private readonly keep: Keep) {}

  begin(limit: f64): void {
    this.limit = limit;
    this.count = 0;
    this.out.clear();
    this.group.clear();
    this.held.clear();
  }

  /** Returns DONE, FULL when `out` is to be taken, or with `isFed` the input that needs more entries. */
  emit(merger: Merger, isFed: bool): i32 {
    const out = this.out;
    const takesAll = this.keep === Keep.All && this.since.length + this.until.length === 0 && this.limit === Infinity;
    while (out.length < FULL_BYTES) {
      const entry = merger.next();
      if (entry && takesAll) {
        out.pushBytes(entry.payload, entry.end - entry.payload);
        this.count += 1 + merger.copyOnward(out, FULL_BYTES);
      } else if (!entry || !this.consider(entry)) {
        this.release();
        return DONE;
      }
      const starved = isFed ? merger.starvedInput : -1;
      if (starved >= 0) return starved;
    }
    return FULL;
  }

  /** Returns false once the limit is passed. */
  private consider(entry: Entry): bool {
    const group = this.group;
    if (entry.compareKey(this.since.start, this.since.length) < 0) return true;
    if (this.until.length > 0 && entry.compareKey(this.until.start, this.until.length) >= 0) return true;
    if (this.keep === Keep.All || !entry.hasGroup(group.start, group.length)) {
      if (this.count >= this.limit) return false;
      this.count++;
      this.release();
      group.clear();
      group.pushBytes(entry.key, entry.groupLength);
    } else if (this.keep === Keep.First) return true;
    this.held.clear();
    (this.keep === Keep.Last ? this.held : this.out).pushBytes(entry.payload, entry.end - entry.payload);
    return true;
  }

  private release(): void {
    this.out.pushBytes(this.held.start, this.held.length);
    this.held.clear();
  }
}
