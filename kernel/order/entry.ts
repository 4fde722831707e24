import { ByteList } from "../memory/byte-list";
import { compareBytes, equalBytes, lesserOf, wordAt } from "../memory/bytes";

/**
 * What is sorted and merged: this header, a key, then a payload. A run is entries back to back, in key order.
 * Entries whose keys share their first `groupLength` bytes belong together, and a merge is never cut between them.
 */
@unmanaged
export class Entry {
  size: u32;
  keyLength: u32;
  groupLength: u32;

  @inline get key(): usize {
    return changetype<usize>(this) + ENTRY_HEADER_BYTES;
  }

  @inline get payload(): usize {
    return this.key + this.keyLength;
  }

  @inline get end(): usize {
    return changetype<usize>(this) + this.size;
  }

  /** Eight bytes of the key as an integer that orders as they do, with zeros past the key's end. */
  @inline wordAt(depth: u32): u64 {
    const start = lesserOf(depth, this.keyLength);
    const key = this.key + start;
    const length = this.keyLength - start;
    return inline.always(wordAt(key, length));
  }

  @inline compareKey(key: usize, length: usize): i32 {
    return compareBytes(this.key, this.keyLength, key, length);
  }

  @inline hasGroup(key: usize, length: usize): bool {
    return this.groupLength === length && equalBytes(this.key, key, length);
  }
}

export const ENTRY_HEADER_BYTES: usize = 12;

/** Writes one entry at a time to a list: `begin`, push the group's key, `endGroup`, the rest, `endKey`, the payload, `end`. */
export class EntryWriter {
  private offset: usize = 0;

  constructor(readonly out: ByteList) {}

  @inline get entry(): Entry {
    return changetype<Entry>(this.out.start + this.offset);
  }

  @inline begin(): void {
    this.offset = this.out.length;
    this.out.end = this.out.reserve(ENTRY_HEADER_BYTES) + ENTRY_HEADER_BYTES;
  }

  @inline endGroup(): void {
    this.entry.groupLength = <u32>(this.out.end - this.entry.key);
  }

  @inline endKey(): void {
    this.entry.keyLength = <u32>(this.out.end - this.entry.key);
  }

  @inline end(): void {
    this.entry.size = <u32>(this.out.length - this.offset);
  }

  @inline discard(): void {
    this.out.end = this.out.start + this.offset;
  }
}
