import { Sorter } from "../order/sorter";
import { block, ORDINAL_OFFSET_BITS } from "../records/block";
import { dialect } from "../records/dialect";
import { readerFor } from "../records/readers";
import { Keep } from "./emitter";
import { payload } from "./payload";
import { Keyed, pushKeys } from "./sort-keys";

/**
 * Turns records into entries for a sorter. A key ends in the record's ordinal, which makes the sort stable; it is
 * packed into the bits that the inputs need, so that the eight bytes which a merge compares first settle most ties.
 */
export class RecordSorter {
  private readonly ordinalBytes: u32;

  constructor(
    private readonly sorter: Sorter,
    private readonly inputBits: u32,
    private readonly offsetBits: u32,
    private readonly keep: Keep,
  ) {
    const ordinalBytes = (inputBits + offsetBits + 7) >> 3;
    this.ordinalBytes = ordinalBytes;
    sorter.isUnique = keep !== Keep.All;
    sorter.risingBytes = keep === Keep.Last ? 0 : ordinalBytes;
  }

  addRecords(): void {
    for (const reader = readerFor(dialect.syntax); reader.next(); ) this.addBlock();
  }

  private addBlock(): void {
    const sorter = this.sorter;
    const out = sorter.out;
    const records = block.recordSpans();
    const offsetBits = <u64>this.offsetBits;
    const spareBits = 64 - offsetBits - this.inputBits;
    const ordinalBytes = this.ordinalBytes;
    // To keep the last of a key, it is sorted first.
    const flip: u64 = this.keep === Keep.Last ? u64.MAX_VALUE : 0;
    const groupBytes = this.keep === Keep.All ? 0 : ordinalBytes;
    for (let row: u32 = 0, rowCount = block.rowCount; row < rowCount; row++) {
      const record = records.at(row);
      sorter.begin();
      if (pushKeys(out, row, record) !== Keyed.Yes || !payload.accepts(row, record)) {
        sorter.discard();
        continue;
      }
      const ordinal = block.ordinalOf(record);
      const input = ordinal >> ORDINAL_OFFSET_BITS;
      const packed = (input << offsetBits) | (ordinal ^ (input << ORDINAL_OFFSET_BITS));
      const at = out.reserve(8);
      store<u64>(at, bswap(packed << spareBits) ^ flip);
      out.end = at + ordinalBytes;
      sorter.endKey();
      sorter.entry.groupLength = sorter.entry.keyLength - groupBytes;
      if (sorter.isWanted()) {
        payload.push(out, row, record);
        sorter.commit();
      } else sorter.discard();
    }
  }
}
