import { beginRun, endRun, writeRun } from "../host";
import { ByteList } from "../memory/byte-list";
import { Entry } from "./entry";

const BUFFER_BYTES: usize = 1 << 18;
const SIGNPOST_SPACING_BYTES: u64 = 8192;

/** Hands sorted entries to the host, with an index: every few KiB a signpost, of an f64 offset and a sized group key. */
export class RunWriter {
  private readonly buffer: ByteList = new ByteList(2 * BUFFER_BYTES);
  private readonly index: ByteList = new ByteList();
  private offset: u64 = 0;
  private nextSignpost: u64 = 0;

  begin(bytes: f64): void {
    this.offset = this.nextSignpost = 0;
    this.index.clear();
    beginRun(bytes);
  }

  @inline add(entry: Entry): void {
    if (this.offset >= this.nextSignpost) this.addSignpost(entry);
    this.buffer.pushBytes(changetype<usize>(entry), entry.size);
    this.offset += entry.size;
    if (this.buffer.length >= BUFFER_BYTES) this.flush();
  }

  end(): void {
    this.flush();
    endRun(this.index.start, this.index.length);
  }

  private addSignpost(entry: Entry): void {
    this.index.push<f64>(<f64>this.offset);
    this.index.pushSized(entry.key, entry.groupLength);
    // Long keys get fewer signposts, so that the index stays a small share of the run.
    this.nextSignpost = this.offset + max(SIGNPOST_SPACING_BYTES, (<u64>entry.groupLength) << 7);
  }

  private flush(): void {
    writeRun(this.buffer.start, this.buffer.length);
    this.buffer.clear();
  }
}
