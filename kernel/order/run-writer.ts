import { beginRun, endRun, writeRun } from "../host";
import { ByteList } from "../memory/byte-list";
import { Entry } from "./entry";
import { sharedLength } from "./keys";

const BUFFER_BYTES: usize = 1 << 18;
const INDEX_SPACING_BYTES: u64 = 8192;

/**
 * Hands sorted entries to the host, with an index: every few KiB an index entry, of an f64 offset and a sized key. That is
 * as much of the entry's group key as tells it from the group before.
 */
export class RunWriter {
  private readonly buffer: ByteList = new ByteList(2 * BUFFER_BYTES);
  private readonly index: ByteList = new ByteList();
  /** The group key of the entry before the next index entry, up to BUFFER_BYTES of it. */
  private readonly before: ByteList = new ByteList();
  private longestBytes: u32 = 0;
  private offset: u64 = 0;
  private nextIndexed: u64 = 0;

  begin(bytes: f64): void {
    this.offset = this.nextIndexed = 0;
    this.longestBytes = 0;
    this.index.clear();
    this.before.clear();
    beginRun(bytes);
  }

  @inline add(entry: Entry): void {
    if (this.offset >= this.nextIndexed) this.addIndexEntry(entry);
    if (entry.size < BUFFER_BYTES) this.buffer.pushBytes(changetype<usize>(entry), entry.size);
    else this.writeUnbuffered(entry);
    this.offset += entry.size;
    if (entry.size > this.longestBytes) this.longestBytes = entry.size;
    if (this.offset >= this.nextIndexed) this.noteBefore(entry);
    if (this.buffer.length >= BUFFER_BYTES) this.flush();
  }

  end(): void {
    this.flush();
    endRun(this.index.start, this.index.length, this.longestBytes);
  }

  private writeUnbuffered(entry: Entry): void {
    this.flush();
    writeRun(changetype<usize>(entry), entry.size);
  }

  private noteBefore(entry: Entry): void {
    this.before.clear();
    this.before.pushBytes(entry.key, min(entry.groupLength, <u32>BUFFER_BYTES));
  }

  private addIndexEntry(entry: Entry): void {
    const shared = sharedLength(this.before.start, entry.key, min(<u32>this.before.length, entry.groupLength));
    // A key that differs only so late would put a long record into the index, which stays in memory.
    if (shared >= BUFFER_BYTES) return;
    const length = min(shared + 1, entry.groupLength);
    this.index.push<f64>(<f64>this.offset);
    this.index.pushSized(entry.key, length);
    // Long keys get fewer index entries, so that the index stays a small share of the run.
    this.nextIndexed = this.offset + max(INDEX_SPACING_BYTES, (<u64>length) << 7);
  }

  private flush(): void {
    writeRun(this.buffer.start, this.buffer.length);
    this.buffer.clear();
  }
}
