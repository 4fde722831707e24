import { CLOSE_BRACKET, COMMA, isLineEnd, OPEN_BRACKET } from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { numeral } from "../number/numeral";
import { withoutCr } from "../vector/span";
import { cell } from "./cell";
import { pushJsonString } from "./json-text";
import { Scanner } from "./scanner";

/**
 * For a look at a file's sample: prints each record, however ragged, as a JSON array and a comma. After its fields comes
 * the offset of its end, negative if it has text after a closing quote.
 */
export function printFields(scanner: Scanner, mostRecords: i32, out: ByteList): void {
  let stray = scanner.strayTexts.start;
  for (let offset = scanner.offsets.start; offset + 4 < scanner.offsets.end && mostRecords-- > 0; ) {
    out.push<u8>(OPEN_BRACKET);
    let end: usize;
    do {
      cell.read(withoutCr(load<u64>(offset)), scanner.dialect, false);
      pushJsonString(out, cell.start, cell.length);
      out.push<u8>(COMMA);
      offset += 4;
      end = load<u32>(offset);
    } while (!isLineEnd(load<u8>(end)));
    const firstStray = stray;
    while (stray < scanner.strayTexts.end && load<u32>(stray) < end) stray += 4;
    numeral.setScaled(<i64>(end + 1 - scanner.start) * (stray > firstStray ? -1 : 1), 0);
    numeral.print(out);
    out.push<u8>(CLOSE_BRACKET);
    out.push<u8>(COMMA);
  }
}

/** Prints one field of each record that has it, as a JSON string and a comma. */
export function printColumn(scanner: Scanner, mostRecords: i32, wanted: i32, out: ByteList): void {
  const end = scanner.offsets.end - 4;
  for (let offset = scanner.offsets.start, field = 0; offset < end && mostRecords > 0; offset += 4) {
    if (field++ === wanted) {
      cell.read(withoutCr(load<u64>(offset)), scanner.dialect, false);
      pushJsonString(out, cell.start, cell.length);
      out.push<u8>(COMMA);
    }
    if (!isLineEnd(load<u8>(load<u32>(offset, 4)))) continue;
    field = 0;
    mostRecords--;
  }
}
