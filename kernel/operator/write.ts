import { ORDINAL_OFFSET_BITS, RecordMode } from "../abi";
import { RowWriter } from "../format/row-writer";
import { ByteList } from "../memory/byte-list";
import { Quota } from "../order/quota";
import { Batch } from "../vector/batch";
import { Sink } from "./operator";
import { Output } from "./output";

/** Writes rows in the order that they come. */
export class WriteSink extends Sink {
  /** List.RowEnds in abi.ts has the layout of `rowEnds`. */
  constructor(
    private readonly output: Output,
    private readonly quota: Quota,
    private readonly out: ByteList,
    private readonly rowEnds: ByteList | null,
  ) {
    super();
  }

  consume(batch: Batch): void {
    const output = this.output;
    const quota = this.quota;
    // Rows past the limit cause no error.
    batch.rowCount = <u32>min<f64>(batch.rowCount, quota.end - quota.count);
    if (batch.rowCount > 0) output.prepare(batch);
    if (batch.dropRejected() && batch.rowCount > 0) output.prepare(batch);
    const firstRow = <u32>min<f64>(max<f64>(quota.offset - quota.count, 0), batch.rowCount);
    const rowEnds = this.rowEnds;
    if (output.mode >= RecordMode.Fields && !rowEnds)
      changetype<RowWriter>(output.rows).write(this.out, firstRow, batch.rowCount);
    else this.writeEach(batch, firstRow, rowEnds);
    quota.count += batch.rowCount;
    this.isFull = quota.isUsedUp;
  }

  private writeEach(batch: Batch, firstRow: u32, rowEnds: ByteList | null): void {
    const records = batch.recordSpans();
    for (let row = firstRow; row < batch.rowCount; row++) {
      const record = records.at(row);
      this.output.write(this.out, batch, row, record);
      if (!rowEnds) continue;
      rowEnds.push<f64>(<f64>this.out.length);
      rowEnds.push<f64>(<f64>(batch.ordinalOf(record) & (((<u64>1) << ORDINAL_OFFSET_BITS) - 1)));
    }
  }
}
