import { MAX_RECORD_BYTES } from "../abi";
import { ByteList } from "../memory/byte-list";
import { Entry, EntryWriter } from "./entry";
import { sharedLength } from "./keys";
import { entryOf, ITEM_BYTES, setItem, sortItems } from "./radix-sort";
import { RunWriter } from "./run-writer";

// With a limit, sorting this many entries at a time soon gives a bound that turns most others away.
const LEAST_LIMITED_BATCH: f64 = 32768;
/** Room for a last entry whose key and payload are each a whole record. What is never written to costs nothing. */
const LONG_ENTRY_BYTES: usize = 2 * MAX_RECORD_BYTES + (1 << 16);
const GATHERED_BYTES: usize = 64 * ITEM_BYTES;

/** Collects entries, written as for an EntryWriter and ended by `commit`, and writes them out as sorted runs. */
export class Sorter extends EntryWriter {
  /** How many bytes at the end of each key rise from one entry to the next, and so need no sorting. */
  risingBytes: u32 = 0;
  /** Whether a run keeps only the first entry of each group. */
  isUnique: bool = false;
  /** Only keeps the loads of `gather` from being optimised away. */
  touched: u32 = 0;
  private count: u32 = 0;
  /** How many bytes all the collected keys share. */
  private depth: u32 = 0;
  private readonly runWriter: RunWriter = new RunWriter();
  private readonly batchCount: u32;
  /** The last key of a run that was cut at the limit: nothing after it can be wanted. */
  private readonly bound: ByteList = new ByteList();

  /** Each run keeps only its first `limit` entries. */
  constructor(
    private readonly capacityBytes: usize,
    private readonly limit: f64,
  ) {
    super(new ByteList(1 << 16, capacityBytes + LONG_ENTRY_BYTES));
    this.batchCount = <u32>min<f64>(max<f64>(limit * 4, LEAST_LIMITED_BATCH), u32.MAX_VALUE);
  }

  /** After `endKey`: whether the entry can still be within the limit. If not, call `discard`. */
  @inline isWanted(): bool {
    return this.bound.length === 0 || this.entry.compareKey(this.bound.start, this.bound.length) <= 0;
  }

  @inline commit(): void {
    this.end();
    const entry = this.entry;
    const most = this.count === 0 ? entry.keyLength : this.depth;
    this.depth = sharedLength(changetype<Entry>(this.out.start).key, entry.key, most);
    const count = ++this.count;
    if (this.out.length + count * 2 * ITEM_BYTES >= this.capacityBytes || count >= this.batchCount) this.flush();
  }

  flush(): void {
    if (this.count === 0) return;
    const out = this.out;
    const itemBytes = this.count * ITEM_BYTES;
    const items = (out.reserve(2 * itemBytes + ITEM_BYTES) + ITEM_BYTES - 1) & ~(ITEM_BYTES - 1);
    for (let at = out.start, item = items; at < out.end; item += ITEM_BYTES) {
      const entry = changetype<Entry>(at);
      setItem(item, entry, this.depth);
      at = entry.end;
    }
    sortItems(items, items + itemBytes, items + itemBytes, this.depth, this.risingBytes);
    const end = this.isUnique ? dropRepeats(items, items + itemBytes) : items + itemBytes;
    if (<f64>((end - items) / ITEM_BYTES) > this.limit) this.writeFirst(items, items + <usize>this.limit * ITEM_BYTES);
    else this.write(items, end, this.isUnique ? sizeOf(items, end) : out.length);
    out.clear();
    this.count = 0;
  }

  private writeFirst(items: usize, end: usize): void {
    if (items === end) return;
    this.write(items, end, sizeOf(items, end));
    const last = entryOf(end - ITEM_BYTES);
    this.bound.clear();
    this.bound.pushBytes(last.key, last.keyLength);
  }

  private write(items: usize, end: usize, bytes: usize): void {
    const runWriter = this.runWriter;
    runWriter.begin(<f64>bytes);
    for (let item = items; item < end; item += GATHERED_BYTES) this.gather(item, min(item + GATHERED_BYTES, end));
    runWriter.end();
  }

  /** WebAssembly has no prefetch; but loads that depend on nothing overlap their cache misses, which copies would not. */
  private gather(items: usize, end: usize): void {
    let touched: u32 = 0;
    for (let item = items; item < end; item += ITEM_BYTES) {
      const at = changetype<usize>(entryOf(item));
      touched |= load<u32>(at) | load<u8>(at, 64) | load<u8>(at, 96);
    }
    this.touched = touched;
    const runWriter = this.runWriter;
    for (let item = items; item < end; item += ITEM_BYTES) runWriter.add(entryOf(item));
  }
}

function sizeOf(items: usize, end: usize): usize {
  let bytes: usize = 0;
  for (let item = items; item < end; item += ITEM_BYTES) bytes += entryOf(item).size;
  return bytes;
}

/** Returns the items' new end. */
function dropRepeats(items: usize, end: usize): usize {
  let kept = items;
  for (let item = items + ITEM_BYTES; item < end; item += ITEM_BYTES) {
    if (entryOf(item).hasGroup(entryOf(kept).key, entryOf(kept).groupLength)) continue;
    kept += ITEM_BYTES;
    v128.store(kept, v128.load(item));
  }
  return kept + ITEM_BYTES;
}
