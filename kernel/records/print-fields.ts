import { CLOSE_BRACKET, COMMA, isLineEnd, OPEN_BRACKET } from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { numeral } from "../number/numeral";
import { pushJsonString } from "../output/row-writer";
import { withoutCr } from "./block";
import { cell } from "./cell";
import { Scanner } from "./scanner";

/**
 * For a look at a file's head: prints each record, however ragged, as a JSON array and a comma. After its fields comes
 * the offset of its end, negative if it has text after a closing quote.
 */
export function printFields(scanner: Scanner, mostRecords: i32, out: ByteList): void {
  let fault = scanner.faults.start;
  for (let mark = scanner.marks.start; mark + 4 < scanner.marks.end && mostRecords-- > 0; ) {
    out.push<u8>(OPEN_BRACKET);
    let end: usize;
    do {
      cell.read(withoutCr(load<u64>(mark)), false);
      pushJsonString(out, cell.start, cell.length);
      out.push<u8>(COMMA);
      mark += 4;
      end = load<u32>(mark);
    } while (!isLineEnd(load<u8>(end)));
    const firstFault = fault;
    while (fault < scanner.faults.end && load<u32>(fault) < end) fault += 4;
    numeral.setScaled(<i64>(end + 1 - scanner.start) * (fault > firstFault ? -1 : 1), 0);
    numeral.print(out);
    out.push<u8>(CLOSE_BRACKET);
    out.push<u8>(COMMA);
  }
}
