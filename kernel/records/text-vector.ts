import { Arena } from "../memory/arena";
import { copyBytes } from "../memory/bytes";
import { block, Column, NO_COLUMN } from "./block";
import { acceptsUtf8, cell, isBare } from "./cell";
import { EMPTY_SPAN, spanEnd, spanLength, spanOf, spanStart } from "./span";

/** Holds the texts that are not in the block as they are, until the next block is read. */
export const rewrittenTexts = new Arena();

/** A column's texts as `Cell.readKey` gives them, read and checked once for all that use them. */
export class TextVector {
  readonly texts: Column = new Column(NO_COLUMN);

  constructor(
    readonly column: Column,
    readonly exact: bool,
  ) {
    this.texts.useOwnSpans();
  }

  /** Rejects the rows that are not UTF-8. */
  read(): void {
    const column = this.column;
    const texts = this.texts;
    for (let row: u32 = 0, rowCount = block.rowCount; row < rowCount; row++) {
      const span = column.at(row);
      texts.set(row, inline.always(isBare(spanStart(span), spanLength(span))) ? span : this.readOther(row, span));
    }
  }

  private readOther(row: u32, span: u64): u64 {
    if (!acceptsUtf8(this.column, row)) return EMPTY_SPAN;
    cell.readKey(span, this.exact);
    if (cell.start >= spanStart(span) && cell.end <= spanEnd(span)) return spanOf(cell.start, cell.end);
    const copy = rewrittenTexts.allocate(cell.length);
    copyBytes(copy, cell.start, cell.length);
    return spanOf(copy, copy + cell.length);
  }
}
