import { ByteList } from "../../memory/byte-list";
import { copyBytes, equalBytes } from "../../memory/bytes";

const LEAST_SLOTS: usize = 16;
const SLOTS_PER_PAIR: usize = 4;
export const PAIR_HEADER_BYTES: usize = 12;

/** A group and a text, whose bytes follow these fields. */
@unmanaged
export class Pair {
  group: usize;
  /** Of the text alone. */
  hash: u32;
  length: u32;

  @inline get text(): usize {
    return changetype<usize>(this) + PAIR_HEADER_BYTES;
  }
}

/** `head` is a pair's group and hash. */
export function writePair(at: usize, head: u64, text: usize, length: usize): void {
  store<u64>(at, head);
  store<u32>(at, length, offsetof<Pair>("length"));
  inline.always(copyBytes(at + PAIR_HEADER_BYTES, text, length));
}

export function pairHead(group: usize, hash: u32): u64 {
  return <u64>group | ((<u64>hash) << 32);
}

/** Keeps one of each pair, for few enough of them to stay in the cache. */
export class PairSet {
  /** Back to back, oldest first. */
  readonly pairs: ByteList = new ByteList();
  count: usize = 0;
  /** For each, one more than a pair's offset, or 0. */
  private readonly slots: ByteList = new ByteList();

  clear(): void {
    this.pairs.clear();
    this.slots.clear();
    this.count = 0;
  }

  /** Makes room for this many pairs more. */
  expect(count: usize): void {
    const slots = this.slots;
    const wanted = max((this.count + count) * SLOTS_PER_PAIR, LEAST_SLOTS) << 2;
    if (wanted <= slots.length) return;
    const bytes = (<usize>1) << (32 - clz(wanted - 1));
    slots.clear();
    memory.fill(slots.reserve(bytes), 0, bytes);
    slots.end += bytes;
    for (let at = this.pairs.start; at < this.pairs.end; at += PAIR_HEADER_BYTES + changetype<Pair>(at).length) {
      let slot = firstSlot(load<u64>(at), bytes - 4);
      while (load<u32>(slots.start + slot) !== 0) slot = (slot + 4) & (bytes - 4);
      store<u32>(slots.start + slot, at - this.pairs.start + 1);
    }
  }

  /** Adds the pairs that lie back to back in a range, and that `expect` has been told of. */
  addAll(at: usize, end: usize): void {
    let out = this.pairs.reserve(end - at);
    const base = this.pairs.start - 1;
    const slots = this.slots.start;
    const mask = this.slots.length - 4;
    let count = this.count;
    while (at < end) {
      const head = load<u64>(at);
      const length = <usize>changetype<Pair>(at).length;
      const text = at + PAIR_HEADER_BYTES;
      at = text + length;
      let slot = firstSlot(head, mask);
      let known = load<usize>(slots + slot);
      for (; known !== 0; known = load<usize>(slots + slot)) {
        const rival = base + known;
        const isAlike = load<u64>(rival) === head && changetype<Pair>(rival).length === length;
        if (isAlike && inline.always(equalBytes(rival + PAIR_HEADER_BYTES, text, length))) break;
        slot = (slot + 4) & mask;
      }
      if (known !== 0) continue;
      store<usize>(slots + slot, out - base);
      inline.always(writePair(out, head, text, length));
      out += PAIR_HEADER_BYTES + length;
      count++;
    }
    this.pairs.end = out;
    this.count = count;
  }
}

function firstSlot(head: u64, mask: usize): usize {
  return <usize>(((head ^ (head >> 29)) * 0x9e3779b97f4a7c15) >> 32) & mask;
}
