import { ByteList } from "../memory/byte-list";
import { Parsed } from "../number/parse";
import { pushTimeKey, readTimeKeyNanoseconds, readTimeKeySeconds } from "../order/keys";
import { Merger } from "../order/merger";
import { Sorter } from "../order/sorter";
import { ValueKind } from "../order/value-key";
import { RowWriter } from "../output/row-writer";
import { Column } from "../records/block";
import { Emitter, Keep } from "../sort/emitter";
import { Intake } from "../sort/intake";
import { logTime, TimePlace } from "../sort/log-time";
import { PayloadMode, payload } from "../sort/payload";
import { RecordSorter } from "../sort/record-sorter";
import { printKeys, SortKey, sortKeys } from "../sort/sort-keys";
import { parseTime, time } from "../time/parse";

export { findRecordFrom } from "../sort/find-record";
export { countTimes } from "../sort/log-time";

export function addSortKey(column: Column | null, kind: ValueKind, descending: bool): void {
  sortKeys.push(new SortKey(column, kind, descending));
}

export function printSortKey(key: ByteList, out: ByteList): void {
  printKeys(key.start, key.end, out);
}

export function setLineEnd(isCrLf: bool): void {
  payload.isCrLf = isCrLf;
}

export function setRowWriter(writer: RowWriter): void {
  payload.writer = writer;
}

export function addPayloadColumn(column: Column): void {
  payload.columns.push(column);
}

export function setPayload(mode: PayloadMode, keepsCr: bool, label: usize, length: usize): void {
  payload.mode = mode;
  payload.keepsCr = keepsCr;
  payload.label.clear();
  payload.label.pushBytes(label, length);
}

export function strayKey(): ByteList {
  return payload.strayKey;
}

export function setLogStyle(place: TimePlace, hasOffsets: bool): void {
  logTime.use(place, hasOffsets);
}

/** Appends the key of a time's text, if it is one. */
export function pushTime(start: usize, length: usize, out: ByteList): bool {
  if (parseTime(start, start + length) !== Parsed.Value) return false;
  pushTimeKey(out, time.seconds, time.nanoseconds);
  return true;
}

export function newRecordSorter(sorter: Sorter, inputBits: u32, offsetBits: u32, keep: Keep): RecordSorter {
  return new RecordSorter(sorter, inputBits, offsetBits, keep);
}

export function sortRecords(sorter: RecordSorter): void {
  sorter.addRecords();
}

export function newEmitter(keep: Keep): Emitter {
  return new Emitter(keep);
}

export function setEmitterBound(emitter: Emitter, isUntil: bool, key: usize, length: usize): void {
  (isUntil ? emitter.until : emitter.since).pushBytes(key, length);
}

export function beginEmitting(emitter: Emitter, limit: f64): void {
  emitter.begin(limit);
}

export function emit(emitter: Emitter, merger: Merger, isFed: bool): i32 {
  return emitter.emit(merger, isFed);
}

export function emittedRows(emitter: Emitter): ByteList {
  return emitter.out;
}

export function emittedCount(emitter: Emitter): f64 {
  return emitter.count;
}

export function newIntake(windowNanoseconds: i64, isStrict: bool): Intake {
  return new Intake(windowNanoseconds, isStrict);
}

export function resetIntake(intake: Intake): void {
  intake.reset();
}

export function takeRecords(intake: Intake): usize {
  return intake.takeRecords();
}

export function heldBytes(intake: Intake): usize {
  return intake.entries.length - intake.readyBytes;
}

export function greatestKey(intake: Intake): ByteList {
  return intake.greatestKey();
}

export function refusedKey(intake: Intake): ByteList {
  return intake.refused;
}

/** For keys that start with a time: how many seconds too late the refused record came. */
export function lateness(intake: Intake): f64 {
  const latest = intake.greatestKey().start;
  const refused = intake.refused.start;
  const nanoseconds = <f64>readTimeKeyNanoseconds(latest) - <f64>readTimeKeyNanoseconds(refused);
  return <f64>(readTimeKeySeconds(latest) - readTimeKeySeconds(refused)) + nanoseconds / 1e9;
}

export function lacksTime(intake: Intake): bool {
  return intake.isUntimed && intake.hasText;
}

export function endsBelow(intake: Intake, key: usize, length: usize): bool {
  const last = intake.last;
  return !last || last.compareKey(key, length) < 0;
}

/** Returns whether there were entries to give. */
export function feedMerger(merger: Merger, input: u32, intake: Intake, isLast: bool): bool {
  intake.ready(isLast);
  merger.feed(input, intake.entries.start, intake.entries.start + intake.readyBytes);
  return intake.readyBytes > 0;
}

export function openFedMerger(merger: Merger, inputCount: u32, depth: u32): void {
  merger.openFed(inputCount, depth);
}
