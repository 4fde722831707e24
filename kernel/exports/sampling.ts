// Questions about an input's sample, for the same scanner and parsers that will read all of it.
import { ABSENT, Parsed } from "../abi";
import { classOfCell } from "../expr/classify";
import { Cell, cell } from "../format/cell";
import { countTimes } from "../format/log-time";
import { printColumn, printFields } from "../format/print-fields";
import { Scanner } from "../format/scanner";
import { parseNumber } from "../number/parse";
import { pushTimeKey } from "../order/keys";
import { parseTime, time } from "../time/parse";
import { answer, pipeline } from "./state";

/** Answers with the fields of the scanned records, as `printFields` lays them out. */
export function listFields(scanner: usize, mostRecords: i32): void {
  printFields(changetype<Scanner>(scanner), mostRecords, answer);
}

export function listColumn(scanner: usize, mostRecords: i32, field: i32): void {
  printColumn(changetype<Scanner>(scanner), mostRecords, field, answer);
}

function isMissing(start: usize, length: usize): bool {
  cell.set(start, start + length);
  cell.trim();
  return cell.isMissing();
}

/** Returns a Parsed. */
export function probeNumber(start: usize, length: usize, decimalMark: u8): i32 {
  return isMissing(start, length) ? Parsed.Missing : parseNumber(cell.start, cell.end, decimalMark);
}

/** Returns a Parsed, and answers with a time's key. */
export function probeTime(start: usize, length: usize): i32 {
  const parsed = isMissing(start, length)
    ? Parsed.Missing
    : parseTime(cell.start, cell.end, pipeline.batch.dialect.times);
  answer.clear();
  if (parsed === Parsed.Value) pushTimeKey(answer, time.seconds, time.nanoseconds);
  return parsed;
}

/** Returns a ValueClass, or ABSENT for an empty cell. */
export function probeClass(start: usize, length: usize): i32 {
  const isEmpty = isMissing(start, length) && (cell.length === 0 || Cell.isNullMark(cell.start, cell.end));
  return isEmpty ? ABSENT : classOfCell(pipeline.batch.dialect.times);
}

/** How many of these lines have a time in a TimePlace, or one with an offset. */
export function countLogTimes(start: usize, length: usize, place: i32, needsOffset: bool): u32 {
  return countTimes(start, length, place, needsOffset, pipeline.batch.dialect.times);
}
