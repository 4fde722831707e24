import { ByteList } from "../../memory/byte-list";
import { copyBytes, equalBytes, hasByteFrom, PREFETCH_SINK } from "../../memory/bytes";
import { Batch } from "../../vector/batch";
import { BATCH_ROWS, listRowsWith, newRowList, rowAt } from "../../vector/row-list";
import { spanEnd, spanLength, spanOf, spanStart } from "../../vector/span";
import { Vector } from "../../vector/vector";
import { Group, groupArena, INLINE_KEY_BYTES } from "./group";
import { KeyDigests } from "./key-digests";
import { RepeatWatch } from "./repeat-watch";

const FIRST_SLOTS: usize = 1 << 10;
// Up to this many slots, so few are taken that nearly every key is found in its first.
const SPARSE_SLOTS: usize = 1 << 17;
// Fewer groups than this stay in the second-level cache.
const CACHED_GROUPS: usize = 1 << 12;

/** Finds each row's group by the raw bytes of its key: open addressing, over slots that hold groups' addresses. */
export class GroupTable {
  /** The group of each row of the batch, as u32 addresses. */
  readonly rowGroups: usize = heap.alloc(BATCH_ROWS << 2);
  /** Every group, as u32 addresses, oldest first. */
  readonly groups: ByteList;
  /** The raw fields that a key is made from. A row that would start a group is rejected unless they are UTF-8. */
  readonly fields: Vector[] = [];

  readonly repeats: RepeatWatch = new RepeatWatch();

  private readonly keys: KeyDigests;
  private readonly slots: ByteList;
  /** From a hash to its slot's number. */
  private shift: u32 = 0;
  private readonly missedRows: usize = newRowList();

  /** A new group starts as a copy of `template`. */
  constructor(
    private readonly template: ByteList,
    budgetBytes: usize,
    seed: u64,
  ) {
    this.keys = new KeyDigests(seed);
    this.groups = new ByteList(256, budgetBytes >> 3);
    this.slots = new ByteList(FIRST_SLOTS << 2, budgetBytes >> 1);
    this.clear();
  }

  /** Its memory outside the arena, with room for the slots to double. */
  get usedBytes(): usize {
    return this.groups.length + ((this.slots.length - (FIRST_SLOTS << 2)) << 1);
  }

  clear(): void {
    this.groups.clear();
    this.resize(FIRST_SLOTS << 2);
  }

  keyOf(group: Group): u64 {
    const length = group.keyLength;
    const start = changetype<usize>(group) + (length > INLINE_KEY_BYTES ? this.template.length : 0);
    return spanOf(start, start + length);
  }

  /** Fills `rowGroups`, adding groups as needed. Most rows pass only through loops that have no branch. */
  find(batch: Batch, column: Vector, rowCount: u32): void {
    this.keys.read(column, rowCount);
    this.loadFirstSlots(rowCount);
    const isLarge = this.groups.length > CACHED_GROUPS << 2;
    if (isLarge) this.prefetchGroups(rowCount);
    this.clearOtherDigests(rowCount);
    this.clearOtherLongKeys(column);
    const missedCount = listRowsWith(0, this.rowGroups, rowCount, this.missedRows);
    if (isLarge) this.prefetchNextGroups(missedCount);
    for (let index: u32 = 0; index < missedCount; index++) {
      const row = rowAt(this.missedRows, index);
      store<usize>(this.rowGroups + (row << 2), this.probe(batch, column.at(row), row));
    }
  }

  private loadFirstSlots(rowCount: u32): void {
    const slots = i32x4.splat(<i32>this.slots.start);
    const shift = this.shift;
    let hashes = this.keys.hashes;
    for (let at = this.rowGroups, end = at + (rowCount << 2); at < end; at += 16, hashes += 16) {
      const places = i32x4.add(slots, i32x4.shl(i32x4.shr_u(v128.load(hashes), shift), 2));
      const front = <u64>i64x2.extract_lane(places, 0);
      const back = <u64>i64x2.extract_lane(places, 1);
      store<u64>(at, <u64>load<u32>(<u32>front) | ((<u64>load<u32>(<u32>(front >> 32))) << 32));
      store<u64>(at, <u64>load<u32>(<u32>back) | ((<u64>load<u32>(<u32>(back >> 32))) << 32), 8);
    }
  }

  /** A loop so short that dozens of cache misses are under way at once. */
  private prefetchGroups(rowCount: u32): void {
    const lastWord = this.template.length - 4;
    let touched: u32 = 0;
    for (let at = this.rowGroups, end = at + (rowCount << 2); at < end; at += 4) {
      const group = load<usize>(at);
      touched |= load<u32>(group) | load<u32>(group + lastWord);
    }
    store<u32>(PREFETCH_SINK, touched);
  }

  /** An empty slot leads to the zeros at address 0, which are no key's digest. */
  private clearOtherDigests(rowCount: u32): void {
    let digests = this.keys.digests;
    for (let at = this.rowGroups, end = at + (rowCount << 2); at < end; at += 8, digests += 32) {
      const groups = load<u64>(at);
      const one = v128.xor(v128.load(digests), v128.load(<u32>groups));
      const other = v128.xor(v128.load(digests, 16), v128.load(<u32>(groups >> 32)));
      // Narrowing saturates, so whatever differs stays other than zero.
      const halves = i16x8.narrow_i32x4_s(one, other);
      const same = i32x4.eq(i8x16.narrow_i16x8_s(halves, halves), v128.xor(one, one));
      store<u64>(at, groups & <u64>i64x2.extract_lane(same, 0));
    }
  }

  /** A hash never stands in for a key. */
  private clearOtherLongKeys(column: Vector): void {
    const rows = this.keys.longRows;
    const rowGroups = this.rowGroups;
    const keyOffset = this.template.length;
    const spans = column.values;
    const stride = column.stride;
    for (let index: u32 = 0, count = this.keys.longCount; index < count; index++) {
      const row = rowAt(rows, index);
      const group = load<usize>(rowGroups + (row << 2));
      if (group === 0) continue;
      const span = load<u64>(spans + row * stride);
      const last = spanEnd(span) - 16;
      const distance = group + keyOffset - spanStart(span);
      let differences = v128.xor(v128.load(last), v128.load(last + distance));
      let at = spanStart(span);
      do {
        differences = v128.or(differences, v128.xor(v128.load(at), v128.load(at + distance)));
        at += 16;
      } while (at < last);
      if (v128.any_true(differences)) store<usize>(rowGroups + (row << 2), 0);
    }
  }

  /** Most keys that are not in their first slot are in the next. */
  private prefetchNextGroups(missedCount: u32): void {
    let touched: u32 = 0;
    for (let index: u32 = 0; index < missedCount; index++) {
      const slot = this.slotOf(load<u32>(this.keys.hashes + (rowAt(this.missedRows, index) << 2)));
      touched |= load<u32>(load<usize>(this.slotAfter(slot)));
    }
    store<u32>(PREFETCH_SINK, touched);
  }

  @inline private probe(batch: Batch, span: u64, row: u32): usize {
    const digest = v128.load(this.keys.digests + (row << 4));
    const length = spanLength(span);
    let slot = this.slotOf(load<u32>(this.keys.hashes + (row << 2)));
    for (let group = load<usize>(slot); group !== 0; group = load<usize>(slot)) {
      const isAlike = !v128.any_true(v128.xor(digest, v128.load(group)));
      if (isAlike && (length <= INLINE_KEY_BYTES || equalBytes(group + this.template.length, spanStart(span), length)))
        return group;
      slot = this.slotAfter(slot);
    }
    return this.add(batch, span, digest, slot, row);
  }

  private add(batch: Batch, span: u64, digest: v128, slot: usize, row: u32): usize {
    const start = spanStart(span);
    const length = spanLength(span);
    if (hasByteFrom(start, length, 0x80) && !this.acceptsText(batch, row)) return 0;
    const fixedBytes = this.template.length;
    const isLong = length > INLINE_KEY_BYTES;
    const address = isLong ? groupArena.allocate(fixedBytes + length) : groupArena.allocateInLine(fixedBytes);
    copyBytes(address, this.template.start, fixedBytes);
    if (isLong) copyBytes(address + fixedBytes, start, length);
    v128.store(address, digest);
    changetype<Group>(address).keyLength = <u32>length;
    store<usize>(slot, address);
    this.groups.push<usize>(address);
    this.repeats.note(load<u32>(this.keys.hashes + (row << 2)));
    const slotsPerGroup: usize = this.slots.length < SPARSE_SLOTS << 2 ? 32 : 3;
    if (this.groups.length * slotsPerGroup > this.slots.length) this.resize(this.slots.length << 1);
    return address;
  }

  private acceptsText(batch: Batch, row: u32): bool {
    for (let index = 0; index < this.fields.length; index++) {
      if (!batch.acceptsUtf8(this.fields[index], row)) return false;
    }
    return true;
  }

  private resize(bytes: usize): void {
    const slots = this.slots;
    this.shift = 34 - <u32>ctz(bytes);
    slots.clear();
    memory.fill(slots.reserve(bytes), 0, bytes);
    slots.end += bytes;
    for (let at = this.groups.start; at < this.groups.end; at += 4) {
      const group = load<Group>(at);
      let slot = this.slotOf(this.keys.hashOf(v128.load(changetype<usize>(group)), group.keyLength > INLINE_KEY_BYTES));
      while (load<usize>(slot) !== 0) slot = this.slotAfter(slot);
      store<Group>(slot, group);
    }
  }

  @inline private slotOf(hash: u32): usize {
    return this.slots.start + ((hash >> this.shift) << 2);
  }

  @inline private slotAfter(slot: usize): usize {
    return slot + 4 === this.slots.end ? this.slots.start : slot + 4;
  }
}
