import { QUOTE } from "../memory/ascii";
import { equalBytes, headWordMask, lesserOf } from "../memory/bytes";
import { EMPTY_SPAN } from "../vector/span";
import { Column } from "../vector/vector";

/** So few slots are taken that a key which no column wants nearly always finds an empty one. */
const SLOTS_PER_CHILD = 16;
const LEAST_SLOT_BITS = 6;
const HASH_FACTOR: u64 = 0x9e3779b97f4a7c15;
/** The slots of a path with no children, among the zeros at the start of memory. */
const NO_SLOTS: usize = 0;

/** One of 64 bits, by a key's length and its last byte, which for an empty key is the quote before it. */
export function keyBit(length: usize, lastByte: u32): u64 {
  return (<u64>1) << (length * 9 + lastByte);
}

/** A place in a JSON record that a column wants, or that lies on the way to one. */
export class JsonPath {
  column: Column | null = null;
  /** Has the `keyBit` of each child. */
  keyFilter: u64 = 0;
  private readonly children: JsonPath[] = [];
  /** The children by their keys' hashes. Those that share a slot are linked by `nextInSlot`. */
  private slots: usize = NO_SLOTS;
  private slotShift: u64 = 64 - LEAST_SLOT_BITS;
  private nextInSlot: JsonPath | null = null;
  /** The last of the parser's records to have a value here, and that value if a column wants it. */
  private recordNumber: u64 = 0;
  private span: u64 = EMPTY_SPAN;

  /** `index` is the key as an array index, or -1. */
  constructor(
    private readonly key: usize,
    private readonly keyLength: usize,
    private readonly index: i32,
  ) {}

  @inline findKey(key: usize, length: usize): JsonPath | null {
    let child = load<JsonPath | null>(this.slotOf(key, length));
    while (child) {
      const wanted = child.key;
      if (child.keyLength === length && inline.always(equalBytes(wanted, key, length))) break;
      child = child.nextInSlot;
    }
    return child;
  }

  @inline findIndex(index: i32): JsonPath | null {
    for (let at = 0; at < this.children.length; at++) {
      if (this.children[at].index === index) return this.children[at];
    }
    return null;
  }

  /** Finds or adds the path below this one. The key's bytes must stay where they are. */
  childFor(key: usize, length: usize, index: i32): JsonPath {
    const known = this.findKey(key, length);
    if (known) return known;
    const child = new JsonPath(key, length, index);
    this.keyFilter |= keyBit(length, length === 0 ? QUOTE : load<u8>(key + length - 1));
    const count = this.children.push(child);
    if (count & (count - 1)) this.link(child);
    else this.makeSlots(max(count * 2 * SLOTS_PER_CHILD, 1 << LEAST_SLOT_BITS));
    return child;
  }

  /** Notes that a record has a value here, and returns whether it had one before. */
  @inline isRepeated(recordNumber: u64): bool {
    const last = this.recordNumber;
    this.recordNumber = recordNumber;
    return last === recordNumber;
  }

  @inline setValue(row: u32, span: u64): void {
    const column = this.column;
    if (!column) return;
    this.span = span;
    column.set(row, span);
    column.seen = true;
  }

  /**
   * Of a repeated key only the last counts, so this clears what an earlier one set below this path. A column may also be
   * spelt as a dotted key, whose value stays.
   */
  clearBelow(row: u32): void {
    for (let at = 0; at < this.children.length; at++) {
      const child = this.children[at];
      if (child.recordNumber !== this.recordNumber) continue;
      child.clearBelow(row);
      child.recordNumber = 0;
      const column = child.column;
      if (column && column.at(row) === child.span) column.set(row, EMPTY_SPAN);
    }
  }

  /** Hashes a key's first and last eight bytes. */
  @inline private slotOf(key: usize, length: usize): usize {
    const wordLength = inline.always(lesserOf(length, 8));
    const ends = load<u64>(key) + (load<u64>(key + length - wordLength) << 1);
    return this.slots + ((<usize>(((ends & headWordMask(wordLength)) * HASH_FACTOR) >> this.slotShift)) << 2);
  }

  private makeSlots(count: i32): void {
    this.slots = heap.alloc(count << 2);
    this.slotShift = 64 - ctz(count);
    memory.fill(this.slots, 0, count << 2);
    for (let at = 0; at < this.children.length; at++) this.link(this.children[at]);
  }

  private link(child: JsonPath): void {
    const slot = this.slotOf(child.key, child.keyLength);
    child.nextInSlot = load<JsonPath | null>(slot);
    store<JsonPath>(slot, child);
  }
}
