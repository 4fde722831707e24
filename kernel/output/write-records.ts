import { COMMA } from "../memory/bytes";
import { block } from "../records/block";
import { acceptsUtf8, cell } from "../records/cell";
import { dialect } from "../records/dialect";
import { readerFor } from "../records/readers";
import { spanLength, spanStart } from "../records/span";
import { RowWriter } from "./row-writer";

/** Writes the records that `beginRecords` readied: the text of every column, or `asTheyAre` with a comma after each. */
export function writeRecords(writer: RowWriter, asTheyAre: bool): void {
  for (const reader = readerFor(dialect.syntax); reader.next(); ) {
    const columns = block.columns;
    for (let row: u32 = 0; row < block.rowCount; row++) {
      if (asTheyAre) acceptsUtf8(block.recordSpans(), row);
      for (let index = 0; index < columns.length; index++) acceptsUtf8(columns[index], row);
    }
    block.dropRejected();
    for (let row: u32 = 0; row < block.rowCount; row++) {
      if (asTheyAre) copyRecord(writer, block.recordSpans().at(row));
      else writeCells(writer, row);
    }
  }
}

function copyRecord(writer: RowWriter, record: u64): void {
  writer.out.pushBytes(spanStart(record), spanLength(record));
  writer.out.push<u8>(COMMA);
}

function writeCells(writer: RowWriter, row: u32): void {
  const columns = block.columns;
  for (let index = 0; index < columns.length; index++) {
    cell.read(columns[index].at(row), false);
    writer.text(cell.start, cell.length);
  }
  writer.endRow();
}
