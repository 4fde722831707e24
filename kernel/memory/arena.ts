import { SLACK } from "./layout";

const LINE_BYTES: usize = 64;
const PAGE_BYTES: usize = 1 << 18;

@unmanaged
class Page {
  next: Page | null;
  capacity: usize;
}

/** Hands out memory that never moves and is all taken back at once. Its pages are used again after that. */
export class Arena {
  usedBytes: usize = 0;
  private first: Page = newPage(PAGE_BYTES);
  private current: Page = this.first;
  private offset: usize = 0;

  /** The memory is aligned to eight bytes and not cleared. */
  @inline allocate(bytes: usize): usize {
    const size = (bytes + 7) & ~7;
    if (this.offset + size > this.current.capacity) this.turnPage(size);
    const address = changetype<usize>(this.current) + 16 + this.offset;
    this.offset += size;
    this.usedBytes += size;
    return address;
  }

  /** As `allocate`, but what fits in a cache line does not straddle two. */
  @inline allocateInLine(bytes: usize): usize {
    const lineLeft = LINE_BYTES - ((changetype<usize>(this.current) + 16 + this.offset) & (LINE_BYTES - 1));
    const skipped = bytes <= LINE_BYTES && bytes > lineLeft ? lineLeft : 0;
    return this.allocate(skipped + bytes) + skipped;
  }

  @inline reset(): void {
    this.current = this.first;
    this.offset = 0;
    this.usedBytes = 0;
  }

  private turnPage(size: usize): void {
    this.usedBytes += this.current.capacity - this.offset;
    // Large pages come in few sizes and move to the front, so that odd sizes do not pile up unused.
    let before = this.current;
    let page = before.next;
    while (page && page.capacity < size) {
      before = page;
      page = page.next;
    }
    if (page) before.next = page.next;
    else page = newPage(max(PAGE_BYTES, (<usize>1) << (32 - clz(size - 1))));
    page.next = this.current.next;
    this.current.next = page;
    this.current = page;
    this.offset = 0;
  }
}

function newPage(capacity: usize): Page {
  const page = changetype<Page>(heap.alloc(16 + capacity + SLACK));
  page.next = null;
  page.capacity = capacity;
  return page;
}
