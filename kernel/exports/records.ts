import { ByteList } from "../memory/byte-list";
import { Parsed, parseNumber } from "../number/parse";
import { Format, RowWriter } from "../output/row-writer";
import { block, Column, ORDINAL_OFFSET_BITS } from "../records/block";
import { cell } from "../records/cell";
import { dialect, Syntax } from "../records/dialect";
import { JsonPath } from "../records/json-path";
import { jsonRoot } from "../records/json-reader";
import { readerFor } from "../records/readers";
import { Scanner } from "../records/scanner";
import { DayOrder, parseTime, timeStyle } from "../time/parse";

export { copyCells, copyRecords } from "../output/copy-records";
export { hasFastBitmask } from "../records/bit-masks";
export { printFields } from "../records/print-fields";
export { countLines } from "../records/scanner";
export { hasTimezone } from "../time/calendar";

export function newByteList(capacity: usize): ByteList {
  return new ByteList(capacity);
}

/** Empties the list, and returns an address with room for `bytes`. */
export function reserve(list: ByteList, bytes: usize): usize {
  list.clear();
  return list.reserve(bytes);
}

export function listStart(list: ByteList): usize {
  return list.start;
}

/** Returns the list's length, and empties it without touching its bytes. */
export function takeLength(list: ByteList): usize {
  const length = list.length;
  list.clear();
  return length;
}

export function setDialect(
  syntax: Syntax,
  delimiter: u8,
  quoting: bool,
  bareCrEndsLine: bool,
  comment: i32,
  fieldCount: i32,
  trailingDelimiter: bool,
  decimalMark: u8,
  decimalMarkSettled: bool,
): void {
  dialect.syntax = syntax;
  dialect.delimiter = delimiter;
  dialect.quoting = quoting;
  dialect.bareCrEndsLine = bareCrEndsLine;
  dialect.comment = comment;
  dialect.fieldCount = fieldCount;
  dialect.trailingDelimiter = trailingDelimiter;
  dialect.decimalMark = decimalMark;
  dialect.decimalMarkSettled = decimalMarkSettled;
}

export function setTimeStyle(pattern: usize, length: usize, dayOrder: DayOrder, latestMonth: i32): void {
  timeStyle.pattern.clear();
  timeStyle.pattern.pushBytes(pattern, length);
  timeStyle.dayOrder = dayOrder;
  timeStyle.latestMonth = latestMonth;
}

export function addColumn(): Column {
  return block.addColumn();
}

export function setField(column: Column, field: i32): void {
  column.field = field;
}

export function wasSeen(column: Column): bool {
  return column.seen;
}

/** Finds or adds a key below a path, or below the root when that is null. */
export function addJsonKey(parent: JsonPath | null, key: usize, length: usize, index: i32): JsonPath {
  const above = parent ? parent : jsonRoot;
  const known = above.findKey(key, length);
  if (known) return known;
  const copy = new ByteList(length);
  copy.pushBytes(key, length);
  const path = new JsonPath(copy.start, length, index);
  above.children.push(path);
  return path;
}

export function setJsonColumn(path: JsonPath, column: Column): void {
  path.column = column;
}

export function newScanner(): Scanner {
  return new Scanner();
}

/** Returns the end of the last complete record. */
export function scan(scanner: Scanner, start: usize, limit: usize): usize {
  scanner.scan(start, limit);
  return scanner.end;
}

export function scannedLines(scanner: Scanner): u32 {
  return scanner.lineCount;
}

export function findRecordOver(scanner: Scanner, bytes: usize): usize {
  return scanner.findRecordOver(bytes);
}

/** Readies the scanned records, which start at `offset` in input number `input`, to be read as blocks. */
export function beginRecords(scanner: Scanner, input: u32, offset: f64): void {
  block.ordinalBase = ((<u64>input) << ORDINAL_OFFSET_BITS) + <u64>offset - <u64>scanner.start;
  readerFor(dialect.syntax).begin(scanner);
}

export function problemList(): ByteList {
  return block.problems;
}

export function classifyNumber(start: usize, length: usize, decimalMark: u8, markSettled: bool): Parsed {
  cell.set(start, start + length);
  cell.trim();
  return cell.isMissing() ? Parsed.Missing : parseNumber(cell.start, cell.end, decimalMark, markSettled);
}

export function classifyTime(start: usize, length: usize): Parsed {
  cell.set(start, start + length);
  cell.trim();
  return cell.isMissing() ? Parsed.Missing : parseTime(cell.start, cell.end);
}

export function newRowWriter(format: Format, quoteNumbers: bool): RowWriter {
  return new RowWriter(format, quoteNumbers);
}

export function setDelimiter(writer: RowWriter, delimiter: u8): void {
  writer.delimiter = delimiter;
}

export function addSeparator(writer: RowWriter, start: usize, length: usize): void {
  writer.addSeparator(start, length);
}

export function writeCell(writer: RowWriter, start: usize, length: usize, isNumber: bool): void {
  if (isNumber) writer.number(start, length);
  else writer.text(start, length);
}

export function endRow(writer: RowWriter): void {
  writer.endRow();
}

export function writtenRows(writer: RowWriter): ByteList {
  return writer.out;
}
