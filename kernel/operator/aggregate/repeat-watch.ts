const SAMPLE_BITS = 10;
/** A few matches happen by chance. */
const TELLING_MATCHES: u32 = 16;

/** Remembers a sample of the first keys' hashes, to notice when keys that left the table come round again. */
export class RepeatWatch {
  private readonly hashes: usize = heap.alloc(4 << SAMPLE_BITS);
  private isSampling: bool = true;
  private matchCount: u32 = 0;

  constructor() {
    memory.fill(this.hashes, 0, 4 << SAMPLE_BITS);
  }

  get sawRepeats(): bool {
    return this.matchCount >= TELLING_MATCHES;
  }

  /** Takes the hash of each key that starts a group. */
  @inline note(hash: u32): void {
    const slot = this.hashes + ((hash >> (32 - SAMPLE_BITS)) << 2);
    // Later keys take a slot over only now and then, so the sample is spread over all of them.
    if (this.isSampling && (load<u32>(slot) === 0 || (hash & 63) === 0)) store<u32>(slot, hash);
    else if (load<u32>(slot) === hash) this.matchCount++;
  }

  endSample(): void {
    this.isSampling = false;
  }
}
