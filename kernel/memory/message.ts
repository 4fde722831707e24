import { ByteList } from "./byte-list";

/** Reads what src/kernel/message.ts writes: f64 numbers, and bytes after their count as a u32. */
export class Message {
  private at: usize = 0;
  private end: usize = 0;

  open(start: usize, length: usize): Message {
    this.at = start;
    this.end = start + length;
    return this;
  }

  get hasMore(): bool {
    return this.at < this.end;
  }

  number(): f64 {
    assert(this.hasMore);
    this.at += 8;
    return load<f64>(this.at - 8);
  }

  integer(): i32 {
    return <i32>this.number();
  }

  flag(): bool {
    return this.number() !== 0;
  }

  /** Replaces the contents of the list. */
  bytesInto(list: ByteList): ByteList {
    const length = load<u32>(this.at);
    list.clear();
    list.pushBytes(this.at + 4, length);
    this.at += 4 + length;
    return list;
  }
}
