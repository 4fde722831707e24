import { Keep, ORDINAL_OFFSET_BITS } from "../abi";
import { Sorter } from "../order/sorter";
import { Batch } from "../vector/batch";
import { spanLength, spanStart } from "../vector/span";
import { Sink } from "./operator";
import { Output } from "./output";
import { prepareKeys, pushKeys, SortKey } from "./sort-keys";

/**
 * Turns rows into entries for a sorter. A key ends in the record's ordinal, which makes the sort stable; it is packed
 * into the bits that the inputs need, so that the eight bytes which a merge compares first decide most ties. Finished
 * groups have no ordinal, and end in their own key.
 */
export class SortSink extends Sink {
  private readonly ordinalBytes: u32;

  constructor(
    private readonly sorter: Sorter,
    private readonly keys: SortKey[],
    private readonly output: Output,
    private readonly keep: Keep,
    private readonly inputBits: u32,
    private readonly offsetBits: u32,
  ) {
    super();
    this.ordinalBytes = (inputBits + offsetBits + 7) >> 3;
    sorter.isUnique = keep !== Keep.All;
    sorter.risingBytes = keep === Keep.Last ? 0 : this.ordinalBytes;
  }

  consume(batch: Batch): void {
    do {
      prepareKeys(this.keys, batch);
      this.output.prepare(batch);
    } while (batch.dropRejected() && batch.rowCount > 0);
    const keys = this.keys;
    const sorter = this.sorter;
    const out = sorter.out;
    const records = batch.recordSpans();
    const offsetBits = <u64>this.offsetBits;
    const spareBits = 64 - offsetBits - this.inputBits;
    const ordinalBytes = this.ordinalBytes;
    // To keep the last of a key, it is sorted first.
    const flip: u64 = this.keep === Keep.Last ? u64.MAX_VALUE : 0;
    const groupBytes = this.keep === Keep.All ? 0 : ordinalBytes;
    for (let row: u32 = 0, rowCount = batch.rowCount; row < rowCount; row++) {
      const record = records.at(row);
      sorter.begin();
      inline.always(pushKeys(keys, out, batch, row));
      if (ordinalBytes === 0) out.pushBytes(spanStart(record), spanLength(record));
      else {
        const ordinal = batch.ordinalOf(record);
        const input = ordinal >> ORDINAL_OFFSET_BITS;
        const packed = (input << offsetBits) | (ordinal ^ (input << ORDINAL_OFFSET_BITS));
        const at = out.reserve(8);
        store<u64>(at, bswap(packed << spareBits) ^ flip);
        out.end = at + ordinalBytes;
      }
      sorter.endKey();
      sorter.entry.groupLength = sorter.entry.keyLength - groupBytes;
      if (sorter.isWanted()) {
        this.output.write(out, batch, row, record);
        sorter.commit();
      } else sorter.discard();
    }
  }

  flush(): void {
    this.sorter.flush();
  }
}
