import { ByteList } from "../memory/byte-list";
import { copyBytes, equalBytes, hasByteFrom, headMask } from "../memory/bytes";
import { BLOCK_ROWS, Column, newRowList, rowAt, setRowAt } from "../records/block";
import { acceptsUtf8 } from "../records/cell";
import { spanEnd, spanLength, spanOf, spanStart } from "../records/span";
import { Group, groupArena, INLINE_KEY_BYTES } from "./group";

const FIRST_SLOT_BITS: u32 = 10;
// While the slots fit the cache, so few are taken that nearly every key is found in its first.
const SPARSE_SLOT_BITS: u32 = 18;
const MIX_LOW: u64 = 0x9e3779b97f4a7c15;
const MIX_HIGH: u64 = 0xd6e8feb86659fd93;

/** Finds each row's group by the raw bytes of its key: open addressing, over slots that hold groups' addresses. */
export class GroupTable {
  /** The group of each row of the block, as u32 addresses. */
  readonly rowGroups: usize = heap.alloc(BLOCK_ROWS << 2);
  /** Every group, as u32 addresses, oldest first. */
  readonly groups: ByteList;
  /** The columns that a key is made from. A row that would start a group is rejected unless they are UTF-8. */
  readonly textColumns: Column[] = [];

  private readonly slots: ByteList;
  private slotBits: u32 = 0;
  private readonly missedRows: usize = newRowList();
  private readonly missedHashes: usize = heap.alloc(BLOCK_ROWS << 3);

  /** A new group starts as a copy of `template`. The seed keeps an input from being made to collide. */
  constructor(
    private readonly template: ByteList,
    budgetBytes: usize,
    private readonly seed: u64,
  ) {
    this.groups = new ByteList(budgetBytes >> 3);
    this.slots = new ByteList(budgetBytes >> 1);
    this.clear();
  }

  /** Its memory outside the arena, with room for the slots to double. */
  get usedBytes(): usize {
    return this.groups.length + (((<usize>8) << this.slotBits) - ((<usize>8) << FIRST_SLOT_BITS));
  }

  clear(): void {
    this.groups.clear();
    this.resize(FIRST_SLOT_BITS);
  }

  keyOf(group: Group): u64 {
    const length = group.keySize - 1;
    const start = changetype<usize>(group) + (length > INLINE_KEY_BYTES ? this.template.length : 0);
    return spanOf(start, start + length);
  }

  /** Fills `rowGroups`, adding groups as needed. */
  find(keys: Column, rowCount: u32): void {
    const missedCount = this.findInFirstSlots(keys, rowCount);
    if (missedCount === 0) return;
    this.hashMissed(keys, missedCount);
    for (let index: u32 = 0; index < missedCount; index++) {
      const row = rowAt(this.missedRows, index);
      const group = this.probe(keys.at(row), load<u64>(this.missedHashes + (index << 3)), row);
      store<usize>(this.rowGroups + (row << 2), group);
    }
  }

  /** Has no branch but its loop's, so that the cache misses of many rows overlap. Returns how many rows it missed. */
  private findInFirstSlots(keys: Column, rowCount: u32): u32 {
    const slots = this.slots.start;
    const shift = <u64>(64 - this.slotBits);
    const seed = this.seed;
    const stride = keys.stride;
    const rowGroups = this.rowGroups;
    const missedRows = this.missedRows;
    let missedCount: u32 = 0;
    let spans = keys.spans;
    for (let row: u32 = 0; row < rowCount; row++, spans += stride) {
      const span = load<u64>(spans);
      const size = <u32>(span >> 32) - <u32>span;
      const key = v128.and(v128.load(<u32>span, 1), headMask(min(size - 1, INLINE_KEY_BYTES)));
      const hash = inline.always(mix(seed, key));
      const group = load<Group>(slots + ((<usize>(hash >> shift)) << 2));
      const differs = v128.any_true(v128.xor(key, v128.load(changetype<usize>(group))));
      store<Group>(rowGroups + (row << 2), group);
      setRowAt(missedRows, missedCount, row);
      missedCount += u32(differs) | u32(group.keySize !== size) | u32(size > INLINE_KEY_BYTES + 1);
    }
    return missedCount;
  }

  /** Also loads each hash's slot and group, which brings them into the cache for `probe` many at a time. */
  private hashMissed(keys: Column, missedCount: u32): void {
    const hashes = this.missedHashes;
    const seed = this.seed;
    for (let index: u32 = 0; index < missedCount; index++) {
      const span = keys.at(rowAt(this.missedRows, index));
      store<u64>(hashes + (index << 3), inline.always(hashOf(span, seed)));
    }
    let touched: u32 = 0;
    for (let index: u32 = 0; index < missedCount; index++) {
      touched |= load<Group>(this.slotOf(load<u64>(hashes + (index << 3)))).keySize;
    }
    setRowAt(this.missedRows, missedCount, touched);
  }

  @inline private probe(span: u64, hash: u64, row: u32): usize {
    const start = spanStart(span);
    const length = spanLength(span);
    const keyOffset = length > INLINE_KEY_BYTES ? this.template.length : 0;
    let slot = this.slotOf(hash);
    for (let group = load<usize>(slot); group !== 0; group = load<usize>(slot)) {
      const sameLength = changetype<Group>(group).keySize === length + 1;
      if (sameLength && inline.always(equalBytes(group + keyOffset, start, length))) return group;
      slot = this.slotAfter(slot);
    }
    return this.add(start, length, slot, row);
  }

  private add(start: usize, length: usize, slot: usize, row: u32): usize {
    if (hasByteFrom(start, length, 0x80) && !this.acceptsText(row)) return 0;
    const fixedBytes = this.template.length;
    const isLong = length > INLINE_KEY_BYTES;
    const address = groupArena.allocate(fixedBytes + (isLong ? length : 0));
    copyBytes(address, this.template.start, fixedBytes);
    if (isLong) copyBytes(address + fixedBytes, start, length);
    v128.store(address, v128.and(v128.load(start), headMask(min(length, INLINE_KEY_BYTES))));
    changetype<Group>(address).keySize = <u32>length + 1;
    store<usize>(slot, address);
    this.groups.push<usize>(address);
    const slotsPerGroup: usize = this.slotBits < SPARSE_SLOT_BITS ? 32 : 3;
    if (this.groups.length * slotsPerGroup > this.slots.length) this.resize(this.slotBits + 1);
    return address;
  }

  private acceptsText(row: u32): bool {
    for (let index = 0; index < this.textColumns.length; index++) {
      if (!acceptsUtf8(this.textColumns[index], row)) return false;
    }
    return true;
  }

  private resize(slotBits: u32): void {
    const slots = this.slots;
    const bytes = (<usize>4) << slotBits;
    this.slotBits = slotBits;
    slots.clear();
    memory.fill(slots.reserve(bytes), 0, bytes);
    slots.end += bytes;
    for (let at = this.groups.start; at < this.groups.end; at += 4) {
      let slot = this.slotOf(hashOf(this.keyOf(load<Group>(at)), this.seed));
      while (load<usize>(slot) !== 0) slot = this.slotAfter(slot);
      store<usize>(slot, load<usize>(at));
    }
  }

  @inline private slotOf(hash: u64): usize {
    return this.slots.start + ((<usize>(hash >> <u64>(64 - this.slotBits))) << 2);
  }

  @inline private slotAfter(slot: usize): usize {
    return slot + 4 === this.slots.end ? this.slots.start : slot + 4;
  }
}

function hashOf(span: u64, seed: u64): u64 {
  const start = spanStart(span);
  const length = spanLength(span);
  if (length <= INLINE_KEY_BYTES) return inline.always(mix(seed, v128.and(v128.load(start), headMask(length))));
  const last = spanEnd(span) - 16;
  let hash = seed + <u64>length * MIX_HIGH;
  for (let at = start; at < last; at += 16) hash = rotl(inline.always(mix(hash, v128.load(at))), 27);
  return inline.always(mix(hash, v128.load(last)));
}

/** Only the high bits of the result are well mixed. */
function mix(seed: u64, bytes: v128): u64 {
  const low = (<u64>i64x2.extract_lane(bytes, 0) ^ seed) * MIX_LOW;
  return (low ^ (low >> 29) ^ <u64>i64x2.extract_lane(bytes, 1)) * MIX_HIGH;
}
