// A hash table of millions of pairs would miss the cache for every row. So pairs are only appended, to one of many
// partitions by their text's hash, and now and then each partition drops its repeats within the cache.
import { groupArena } from "./group";
import { PAIR_HEADER_BYTES, Pair, PairSet, writePair } from "./pair-set";

export const PARTITION_COUNT: u32 = 256;
const PAGE_BYTES: usize = 2048;
/** `writePair` writes whole vectors. */
const SPARE_BYTES: usize = 16;
const LEAST_COMPACTED_BYTES: usize = 1 << 23;

/** Its pairs follow these fields. */
@unmanaged
class Page {
  older: Page | null;
  end: usize;

  @inline get start(): usize {
    return changetype<usize>(this) + offsetof<Page>();
  }
}

@unmanaged
class Partition {
  /** Where the newest page's next pair goes, and where its room ends. */
  end: usize;
  limit: usize;
  newest: Page | null;
  count: usize;
}

/** Its pages lie in the groups' arena. */
export class PairPartitions {
  private readonly partitions: usize = heap.alloc(PARTITION_COUNT * offsetof<Partition>());
  private freePages: Page | null = null;
  private usedBytes: usize = 0;
  private compactedAtBytes: usize = 0;

  constructor(private readonly set: PairSet) {
    this.clear();
  }

  clear(): void {
    memory.fill(this.partitions, 0, PARTITION_COUNT * offsetof<Partition>());
    this.freePages = null;
    this.usedBytes = 0;
    this.compactedAtBytes = LEAST_COMPACTED_BYTES;
  }

  @inline add(head: u64, text: usize, length: usize): void {
    const partition = this.partitionAt(<u32>(head >> 56));
    const size = PAIR_HEADER_BYTES + length;
    if (partition.end + size > partition.limit) this.turnPage(partition, size);
    const at = partition.end;
    partition.end = at + size;
    partition.count++;
    inline.always(writePair(at, head, text, length));
  }

  /** The fewer repeats it finds, the longer it waits for the next time. */
  compactIfGrown(): void {
    const bytesBefore = this.usedBytes;
    if (bytesBefore < this.compactedAtBytes) return;
    for (let index: u32 = 0; index < PARTITION_COUNT; index++) {
      this.moveToSet(index);
      for (let at = this.set.pairs.start, end = this.set.pairs.end; at < end; ) {
        const pair = changetype<Pair>(at);
        this.add(load<u64>(at), pair.text, pair.length);
        at = pair.text + pair.length;
      }
    }
    const growth: u64 = this.usedBytes > bytesBefore - (bytesBefore >> 2) ? 4 : 2;
    this.compactedAtBytes = <usize>min<u64>(max<u64>(growth * this.usedBytes, LEAST_COMPACTED_BYTES), u32.MAX_VALUE);
  }

  /** Empties a partition, and leaves its different pairs in the set. */
  moveToSet(index: u32): void {
    const partition = this.partitionAt(index);
    this.set.clear();
    let page = partition.newest;
    if (!page) return;
    this.set.expect(partition.count);
    page.end = partition.end;
    while (page) {
      const older: Page | null = page.older;
      this.set.addAll(page.start, page.end);
      page.older = this.freePages;
      this.freePages = page;
      this.usedBytes -= max(page.end - page.start, PAGE_BYTES);
      page = older;
    }
    memory.fill(changetype<usize>(partition), 0, offsetof<Partition>());
  }

  @inline private partitionAt(index: u32): Partition {
    return changetype<Partition>(this.partitions + index * offsetof<Partition>());
  }

  /** A long pair gets a page of its own size, which later serves as an ordinary one. */
  private turnPage(partition: Partition, size: usize): void {
    const room = max(size, PAGE_BYTES);
    let page = size <= PAGE_BYTES ? this.freePages : null;
    if (page) this.freePages = page.older;
    else page = changetype<Page>(groupArena.allocate(offsetof<Page>() + room + SPARE_BYTES));
    const older = partition.newest;
    if (older) older.end = partition.end;
    page.older = older;
    partition.newest = page;
    partition.end = page.start;
    partition.limit = page.start + room;
    this.usedBytes += room;
  }
}
