// A stable radix sort of entries, most significant bits first. It moves 16-byte items, each eight bytes of a key and
// the entry's address, and returns to the entries only when a range agrees on all eight.
import { ByteList } from "../memory/byte-list";
import { Entry } from "./entry";

export const ITEM_BYTES: usize = 16;
const INSERTION_SORT_ITEMS: usize = 24;
const MAX_DIGIT_BITS = 12;

const bucketEnds = heap.alloc(4 << MAX_DIGIT_BITS);
/** Ranges still to sort, as three u32: start, end and the depth of the words that their items hold. */
const pending = new ByteList();
let presortedBytes: u32 = 0;

export function entryOf(item: usize): Entry {
  return load<Entry>(item, 8);
}

export function setItem(item: usize, entry: Entry, depth: u32): void {
  store<u64>(item, entry.wordAt(depth));
  store<Entry>(item, entry, 8);
}

/**
 * `spare` has as much room as the items. All keys share their first `depth` bytes, and the items are already in the
 * order of their keys' last `risingBytes`.
 */
export function sortItems(start: usize, end: usize, spare: usize, depth: u32, risingBytes: u32): void {
  presortedBytes = risingBytes;
  schedule(start, end, depth);
  while (pending.length > 0) {
    pending.end -= 12;
    sortRange(load<u32>(pending.end), load<u32>(pending.end, 4), load<u32>(pending.end, 8), spare);
  }
}

function schedule(start: usize, end: usize, depth: u32): void {
  if (end - start <= ITEM_BYTES) return;
  pending.push<u32>(<u32>start);
  pending.push<u32>(<u32>end);
  pending.push<u32>(depth);
}

function sortRange(start: usize, end: usize, depth: u32, spare: usize): void {
  const first = load<u64>(start);
  let differences: u64 = 0;
  let descents: u32 = 0;
  for (let item = start + ITEM_BYTES, previous = first; item < end; item += ITEM_BYTES) {
    const word = load<u64>(item);
    differences |= word ^ first;
    descents |= u32(word < previous);
    previous = word;
  }
  if (descents !== 0) {
    if (end - start > INSERTION_SORT_ITEMS * ITEM_BYTES) {
      distribute(start, end, depth, differences, spare);
      return;
    }
    insertionSort(start, end);
  }
  descendIntoTies(start, end, depth);
}

function distribute(start: usize, end: usize, depth: u32, differences: u64, spare: usize): void {
  const count = <u32>((end - start) / ITEM_BYTES);
  const topBit = 64 - <i32>clz(differences);
  const bits = min(min(33 - <i32>clz(count), MAX_DIGIT_BITS), topBit - <i32>ctz(differences));
  const shift = <u64>(topBit - bits);
  const mask = ((<u32>1) << bits) - 1;
  const ends = bucketEnds;
  memory.fill(ends, 0, 4 << bits);
  for (let item = start; item < end; item += ITEM_BYTES) {
    const bucket = ends + ((<u32>(load<u64>(item) >> shift) & mask) << 2);
    store<u32>(bucket, load<u32>(bucket) + <u32>ITEM_BYTES);
  }
  let offset: usize = 0;
  for (let bucket = ends, last = ends + (mask << 2); bucket <= last; bucket += 4) {
    const bytes = load<u32>(bucket);
    store<u32>(bucket, spare + offset);
    if (bytes > ITEM_BYTES) schedule(start + offset, start + offset + bytes, depth);
    offset += bytes;
  }
  for (let item = start; item < end; item += ITEM_BYTES) {
    const bucket = ends + ((<u32>(load<u64>(item) >> shift) & mask) << 2);
    const target = load<u32>(bucket);
    v128.store(target, v128.load(item));
    store<u32>(bucket, target + <u32>ITEM_BYTES);
  }
  memory.copy(start, spare, end - start);
}

function insertionSort(start: usize, end: usize): void {
  for (let next = start + ITEM_BYTES; next < end; next += ITEM_BYTES) {
    const item = v128.load(next);
    const word = load<u64>(next);
    let hole = next;
    for (; hole > start && load<u64>(hole - ITEM_BYTES) > word; hole -= ITEM_BYTES) {
      v128.store(hole, v128.load(hole - ITEM_BYTES));
    }
    v128.store(hole, item);
  }
}

/** In a range that is in order by its words, gives each stretch of equal words the next eight bytes to sort by. */
function descendIntoTies(start: usize, end: usize, depth: u32): void {
  const deeper = depth + 8;
  while (start < end) {
    const word = load<u64>(start);
    let tiesEnd = start + ITEM_BYTES;
    while (tiesEnd < end && load<u64>(tiesEnd) === word) tiesEnd += ITEM_BYTES;
    // No key is the start of another, so when one of the ties has ended they are all equal.
    if (tiesEnd - start > ITEM_BYTES && entryOf(start).keyLength > deeper + presortedBytes) {
      for (let item = start; item < tiesEnd; item += ITEM_BYTES) store<u64>(item, entryOf(item).wordAt(deeper));
      schedule(start, tiesEnd, deeper);
    }
    start = tiesEnd;
  }
}
