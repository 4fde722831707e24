import { readRun } from "../host";
import { ByteList } from "../memory/byte-list";
import { PREFETCH_SINK } from "../memory/bytes";
import { ENTRY_HEADER_BYTES, Entry } from "./entry";
import { PREFIX_BYTES } from "./key-prefix";

export const QUEUE_LENGTH: usize = 24;
/** About what a queue of log lines takes. */
const PREFETCHED_BYTES: usize = 2304;
/** In place of a key prefix's first word. */
export const QUEUE_END: i64 = -1;
const EMPTY_QUEUE = memory.data<i64>([QUEUE_END]);

/** One input's entries, read through a buffer; with no `readBytes`, they are handed to it by `point`. */
export class Cursor {
  /** Null once the input has ended. */
  entry: Entry | null = null;
  next: usize = 0;
  end: usize = 0;
  /** Room for the prefixes of the next few entries, and in it the prefix of the one at `next`. */
  readonly queue: usize = heap.alloc((QUEUE_LENGTH + 1) * PREFIX_BYTES);
  upcoming: usize = EMPTY_QUEUE;
  private readonly buffer: ByteList;

  constructor(
    readonly input: i32,
    private readonly readBytes: usize,
  ) {
    this.buffer = new ByteList(readBytes);
  }

  rewind(): void {
    this.buffer.clear();
    this.point(this.buffer.start, this.buffer.start);
  }

  point(start: usize, end: usize): void {
    this.next = start;
    this.end = end;
  }

  @inline get isDrained(): bool {
    return this.next === this.end;
  }

  @inline advance(): Entry | null {
    this.upcoming = EMPTY_QUEUE;
    const left = this.end - this.next;
    const isBuffered = left >= ENTRY_HEADER_BYTES && left >= changetype<Entry>(this.next).size;
    const entry = isBuffered || this.refill() ? changetype<Entry>(this.next) : null;
    if (entry) this.next = entry.end;
    this.entry = entry;
    return entry;
  }

  /** Cache misses that come together cost little more than one. */
  @inline prefetch(): void {
    let touched: u32 = 0;
    for (let at = this.next, end = min(at + PREFETCHED_BYTES, this.end); at < end; at += 128)
      touched |= load<u8>(at) | load<u8>(at, 64);
    store<u32>(PREFETCH_SINK, touched);
  }

  private refill(): bool {
    if (this.readBytes === 0) return false;
    const buffer = this.buffer;
    const left = buffer.end - this.next;
    memory.copy(buffer.start, this.next, left);
    buffer.end = buffer.start + left;
    while (true) {
      const size = buffer.length < ENTRY_HEADER_BYTES ? ENTRY_HEADER_BYTES : changetype<Entry>(buffer.start).size;
      this.point(buffer.start, buffer.end);
      if (buffer.length >= size) break;
      const room = max(this.readBytes, size) - buffer.length;
      const bytes = readRun(this.input, buffer.reserve(room), room);
      if (bytes === 0) return false;
      buffer.end += bytes;
    }
    return true;
  }
}
