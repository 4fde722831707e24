import { Storage } from "../abi";
import { applyPattern, takePatternTexts } from "../host";
import { hasByteFrom } from "../memory/bytes";
import { utf16Length } from "../memory/utf8";
import { Batch } from "../vector/batch";
import { newRowList, rowAt, setRowAt } from "../vector/row-list";
import { EMPTY_SPAN, NULL_SPAN, spanLength, spanOf, spanStart } from "../vector/span";
import { builder, define, Expression } from "./expression";
import { mayMakeText } from "./text";

const lengths = newRowList();

/** Has the host apply one of the program's patterns, whose place is the setting, to all the batch's texts at once. */
define("regex", (call: Expression, batch: Batch): void => {
  const source = call.arg(0);
  const result = call.result;
  const rowCount = batch.rowCount;
  for (let row: u32 = 0; row < rowCount; row++) {
    const span = source.at(row);
    builder.pushBytes(spanStart(span), spanLength(span));
    setRowAt(lengths, row, spanLength(span));
  }
  if (hasByteFrom(builder.start, builder.length, 0x80)) {
    for (let row: u32 = 0; row < rowCount; row++)
      setRowAt(lengths, row, utf16Length(spanStart(source.at(row)), rowAt(lengths, row)));
  }
  const bytes = applyPattern(call.setting(0), builder.start, builder.length, lengths, rowCount);
  builder.clear();
  const isTest = result.storage !== Storage.Text;
  let at = isTest ? 0 : result.arena.allocate(bytes);
  if (!isTest) takePatternTexts(at);
  for (let row: u32 = 0; row < rowCount; row++) {
    const span = source.at(row);
    const outcome = rowAt(lengths, row);
    if (span === NULL_SPAN) result.setNull(row);
    else if (isTest) result.setScaled(row, outcome, 0);
    else if (mayMakeText(result, row, outcome, span)) {
      result.set(row, outcome === 0 && span === EMPTY_SPAN ? span : spanOf(at, at + outcome));
    }
    // The host leaves out a text that is too long.
    if (!result.errorAt(row)) at += outcome;
  }
});
