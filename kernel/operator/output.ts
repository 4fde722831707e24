import { RecordMode, Storage, Syntax } from "../abi";
import { Expression, evaluateAll } from "../expr/expression";
import { RecordWriter } from "../format/record-writer";
import { RowWriter } from "../format/row-writer";
import { findStrayKey } from "../format/stray-key";
import { ByteList } from "../memory/byte-list";
import { Batch } from "../vector/batch";
import { spanLength, spanStart } from "../vector/span";
import { Vector } from "../vector/vector";

/** How rows appear in the output: as the records that they came from, or as cells. */
export class Output {
  mode: RecordMode = RecordMode.Cells;
  readonly records: RecordWriter = new RecordWriter();
  rows: RowWriter | null = null;
  readonly cells: Expression[] = [];
  /** When not empty, the columns that must hold all of a JSON record; and a key that none of them was there for. */
  readonly wholeRecord: Vector[] = [];
  readonly strayKey: ByteList = new ByteList();

  /** Computes the cells, and rejects the rows that cannot be written. */
  prepare(batch: Batch): void {
    if (this.mode < RecordMode.Fields) return;
    const rows = changetype<RowWriter>(this.rows);
    evaluateAll(this.cells, batch);
    rows.beginBatch(this.mode === RecordMode.Fields);
    if (this.mode === RecordMode.Fields) return;
    if (this.wholeRecord.length > 0 && batch.dialect.syntax === Syntax.JsonLines) this.findStrayKeys(batch);
    for (let index = 0; index < rows.vectors.length; index++) {
      const vector = rows.vectors[index];
      if (vector.storage !== Storage.Raw || batch.isAscii) continue;
      for (let row: u32 = 0; row < batch.rowCount; row++) batch.acceptsUtf8(vector, row);
    }
  }

  @inline isBareRecord(batch: Batch): bool {
    return this.mode === RecordMode.Record && batch.label.length === 0;
  }

  /** A line that belongs to the record above gets no label. */
  @inline write(out: ByteList, batch: Batch, row: u32, record: u64, hasLabel: bool = true): void {
    if (this.mode === RecordMode.Record && (batch.label.length === 0 || !hasLabel)) this.records.write(out, record);
    else this.writeOther(out, batch, row, record);
  }

  private writeOther(out: ByteList, batch: Batch, row: u32, record: u64): void {
    if (this.mode === RecordMode.Record) this.records.writeLabelled(out, batch, record);
    else if (this.mode !== RecordMode.None) changetype<RowWriter>(this.rows).write(out, row, row + 1);
  }

  private findStrayKeys(batch: Batch): void {
    for (let row: u32 = 0; row < batch.rowCount && this.strayKey.length === 0; row++) {
      const key = findStrayKey(batch.recordSpans().at(row), this.wholeRecord, row);
      // With its quotes, so that an empty key counts too.
      if (key !== 0) this.strayKey.pushBytes(spanStart(key) - 1, spanLength(key) + 2);
    }
  }
}
