import { copyBytes } from "./bytes";
import { SLACK } from "./layout";

const SMALL_BYTES: usize = 1 << 21;

/** A growing buffer. Growth moves it, so an address into it is valid until the next push or reserve. */
export class ByteList {
  start: usize;
  end: usize;
  private limit: usize;

  /**
   * Growth leaves the old place unused, while capacity that is never written to costs no physical memory. So a list
   * that may become large names its `fullCapacity`, and takes all of that once it has outgrown SMALL_BYTES.
   */
  constructor(
    capacity: usize = 256,
    private readonly fullCapacity: usize = 0,
  ) {
    const start = heap.alloc(capacity + SLACK);
    this.start = start;
    this.end = start;
    this.limit = start + capacity;
  }

  @inline get length(): usize {
    return this.end - this.start;
  }

  @inline clear(): void {
    this.end = this.start;
  }

  /** Makes room for `bytes` more, and returns where they go. */
  @inline reserve(bytes: usize): usize {
    if (this.end + bytes > this.limit) this.grow(bytes);
    return this.end;
  }

  @inline push<T>(value: T): void {
    const at = this.reserve(sizeof<T>());
    store<T>(at, value);
    this.end = at + sizeof<T>();
  }

  @inline pushBytes(source: usize, length: usize): void {
    const at = this.reserve(length);
    copyBytes(at, source, length);
    this.end = at + length;
  }

  /** Pushes a u32 length and then the bytes. */
  pushSized(source: usize, length: usize): void {
    this.push<u32>(<u32>length);
    this.pushBytes(source, length);
  }

  pushRepeated(byte: u8, count: i32): void {
    for (let index = 0; index < count; index++) this.push<u8>(byte);
  }

  private grow(bytes: usize): void {
    assert(this.end <= this.limit);
    const length = this.length;
    const doubled = max(length + bytes, (this.limit - this.start) << 1);
    const capacity = doubled > SMALL_BYTES ? max(doubled, this.fullCapacity) : doubled;
    this.start = heap.realloc(this.start, capacity + SLACK);
    this.end = this.start + length;
    this.limit = this.start + capacity;
  }
}

/** The address past bytes that `pushSized` wrote at `at`. */
export function skipSized(at: usize): usize {
  return at + 4 + load<u32>(at);
}
