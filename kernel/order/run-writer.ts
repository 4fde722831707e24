import { beginRun, endRun, writeRun } from "../host";
import { ByteList } from "../memory/byte-list";
import { Entry } from "./entry";

const BUFFER_BYTES: usize = 1 << 18;
const MARK_SPACING_BYTES: u64 = 8192;

/** Hands sorted entries to the host, with an index of marks: an f64 offset and a sized group key every few KiB. */
export class RunWriter {
  private readonly buffer: ByteList = new ByteList(2 * BUFFER_BYTES);
  private readonly marks: ByteList = new ByteList();
  private offset: u64 = 0;
  private nextMark: u64 = 0;

  begin(bytes: f64): void {
    this.offset = this.nextMark = 0;
    this.marks.clear();
    beginRun(bytes);
  }

  @inline add(entry: Entry): void {
    if (this.offset >= this.nextMark) this.addMark(entry);
    this.buffer.pushBytes(changetype<usize>(entry), entry.size);
    this.offset += entry.size;
    if (this.buffer.length >= BUFFER_BYTES) this.flush();
  }

  end(): void {
    this.flush();
    endRun(this.marks.start, this.marks.length);
  }

  private addMark(entry: Entry): void {
    this.marks.push<f64>(<f64>this.offset);
    this.marks.pushSized(entry.key, entry.groupLength);
    // Long keys get fewer marks, so that the index stays a small share of the run.
    this.nextMark = this.offset + max(MARK_SPACING_BYTES, (<u64>entry.groupLength) << 7);
  }

  private flush(): void {
    writeRun(this.buffer.start, this.buffer.length);
    this.buffer.clear();
  }
}
