// The functions of kernel/exports, and the enums that they take, as the host sees them. The kernel documents them.

/** An address in the kernel's memory, of bytes or of an object. */
export type Address = number;
/** WebAssembly takes a boolean as 0 or 1. */
type Flag = boolean | number;

export const SYNTAX = { delimited: 0, jsonl: 1, lines: 2 } as const;
export const VALUE_KIND = { text: 0, number: 1, time: 2 } as const;
export const DAY_ORDER = { unknown: 0, dayFirst: 1, monthFirst: 2 } as const;
export const PARSED = ["value", "missing", "invalid", "ambiguous", "tooLarge"] as const;
export const PROBLEMS = [
  "fieldCount",
  "textAfterQuote",
  "notUtf8",
  "notNumber",
  "ambiguousNumber",
  "numberTooLarge",
  "notTime",
  "ambiguousTime",
  "notJson",
  "jsonTooDeep",
  "bucketTooLarge",
] as const;

export type Syntax = keyof typeof SYNTAX;
export type ValueKind = keyof typeof VALUE_KIND;
export type DayOrder = keyof typeof DAY_ORDER;
export type Parsed = (typeof PARSED)[number];
export type Problem = (typeof PROBLEMS)[number];

interface RecordExports {
  hasFastBitmask: WebAssembly.Global;
  hasTimezone: WebAssembly.Global;
  newByteList(capacity: number): Address;
  reserve(list: Address, bytes: number): Address;
  listStart(list: Address): Address;
  takeLength(list: Address): number;
  setDialect(
    syntax: number,
    delimiter: number,
    quoting: Flag,
    bareCrEndsLine: Flag,
    comment: number,
    fieldCount: number,
    trailingDelimiter: Flag,
    decimalMark: number,
    decimalMarkSettled: Flag,
  ): void;
  setTimeStyle(pattern: Address, length: number, dayOrder: number, latestMonth: number): void;
  addColumn(): Address;
  setField(column: Address, field: number): void;
  wasSeen(column: Address): Flag;
  addJsonKey(parent: Address, key: Address, length: number, index: number): Address;
  setJsonColumn(path: Address, column: Address): void;
  newScanner(): Address;
  scan(scanner: Address, start: Address, limit: Address): Address;
  scannedLines(scanner: Address): number;
  countLines(start: Address, end: Address): number;
  findRecordOver(scanner: Address, bytes: number): Address;
  beginRecords(scanner: Address, input: number, offset: number): void;
  problemList(): Address;
  classifyNumber(start: Address, length: number, decimalMark: number, markSettled: Flag): number;
  classifyTime(start: Address, length: number): number;
  printFields(scanner: Address, mostRecords: number, out: Address): void;
  newRowWriter(format: number, quoteNumbers: Flag): Address;
  setDelimiter(writer: Address, delimiter: number): void;
  addSeparator(writer: Address, start: Address, length: number): void;
  writeCell(writer: Address, start: Address, length: number, isNumber: Flag): void;
  endRow(writer: Address): void;
  writtenRows(writer: Address): Address;
  copyRecords(out: Address): void;
  copyCells(out: Address, lengths: Address): void;
}

interface OrderExports {
  newSorter(capacityBytes: number, limit: number): Address;
  flushSorter(sorter: Address): void;
  newMerger(readBytes: number): Address;
  setMergeBound(merger: Address, isHigh: Flag, key: Address, length: number): void;
  openMerger(merger: Address, inputCount: number): void;
  copyPayloads(merger: Address, limit: number, out: Address): number;
  beginMergedRun(bytes: number): Address;
  continueMergedRun(writer: Address, merger: Address): boolean;
}

interface SortExports {
  addSortKey(column: Address, kind: number, descending: Flag): void;
  printSortKey(key: Address, out: Address): void;
  setLineEnd(isCrLf: Flag): void;
  setRowWriter(writer: Address): void;
  addPayloadColumn(column: Address): void;
  setPayload(mode: number, keepsCr: Flag, label: Address, length: number): void;
  strayKey(): Address;
  setLogStyle(place: number, hasOffsets: boolean): void;
  countTimes(start: Address, length: number, place: number, needsOffset: boolean): number;
  pushTime(start: Address, length: number, out: Address): Flag;
  newRecordSorter(sorter: Address, inputBits: number, offsetBits: number, keep: number): Address;
  sortRecords(sorter: Address): void;
  newEmitter(keep: number): Address;
  setEmitterBound(emitter: Address, isUntil: Flag, key: Address, length: number): void;
  beginEmitting(emitter: Address, limit: number): void;
  emit(emitter: Address, merger: Address, isFed: Flag): number;
  emittedRows(emitter: Address): Address;
  emittedCount(emitter: Address): number;
  newIntake(windowNanoseconds: bigint, isStrict: Flag): Address;
  resetIntake(intake: Address): void;
  takeRecords(intake: Address): Address;
  heldBytes(intake: Address): number;
  greatestKey(intake: Address): Address;
  refusedKey(intake: Address): Address;
  lateness(intake: Address): number;
  lacksTime(intake: Address): Flag;
  endsBelow(intake: Address, key: Address, length: number): Flag;
  feedMerger(merger: Address, input: number, intake: Address, isLast: Flag): Flag;
  openFedMerger(merger: Address, inputCount: number, depth: number): void;
  findRecordFrom(key: Address, length: number, out: Address): Address;
}

interface FilterExports {
  newColumnOperand(column: Address, kind: number, exact: Flag): Address;
  newConstantOperand(start: Address, length: number, kind: number): Address;
  newJunction(isOr: Flag): Address;
  addPart(junction: Address, part: Address): void;
  newComparison(left: Address, right: Address, outcomes: number): Address;
  newMembership(subject: Address, negated: Flag): Address;
  addMember(membership: Address, member: Address): void;
  newTextSearch(subject: Address, wanted: Address, place: number, negated: Flag): Address;
  newMissingTest(column: Address, negated: Flag): Address;
}

interface AggregateExports {
  setFilter(filter: Address): void;
  addTextKey(column: Address, exact: Flag, decimalMark: number, isNumeric: Flag): Address;
  isNumericKey(key: Address): Flag;
  addNumberBucketKey(column: Address, width: bigint, scale: number): void;
  addTimeBucketKey(column: Address, width: bigint, inMonths: Flag): void;
  addNumbers(column: Address, lenient: Flag): Address;
  addCounter(column: Address): Address;
  addMoments(numbers: Address, reach: number): Address;
  addTexts(column: Address, exact: Flag): Address;
  addPositionPick(texts: Address, direction: number, lenient: Flag): Address;
  addTextPick(texts: Address, direction: number, lenient: Flag): Address;
  addTimePick(column: Address, direction: number, lenient: Flag): Address;
  addDistinct(column: Address, exact: Flag, seed: bigint): Address;
  addPercentiles(numbers: Address): Address;
  addFraction(percentiles: Address, millionths: number): void;
  newAggregator(sorter: Address, budgetBytes: number, seed: bigint): Address;
  aggregateRecords(aggregator: Address): void;
  saveGroups(aggregator: Address): void;
  rekey(merger: Address, wasNumeric: Address, sorter: Address): void;
  newFinisher(writer: Address, sorter: Address): Address;
  addOutput(finisher: Address, accumulator: Address, statistic: number, detail: number): void;
  orderResultsBy(finisher: Address, resultIndex: number, descending: Flag): void;
  finishGroups(finisher: Address, merger: Address, limit: number): number;
}

export type KernelExports = RecordExports & OrderExports & SortExports & FilterExports & AggregateExports;

/** The functions of kernel/host.ts that only some jobs need, and that those jobs supply. */
export interface KernelHooks {
  beginRun(bytes: number): void;
  writeRun(bytes: Buffer): void;
  endRun(index: Buffer, longestBytes: number): void;
  readRun(input: number, target: Buffer): number;
  deriveMoment(statistic: number, count: number, sum: string, squares: string): string;
}
