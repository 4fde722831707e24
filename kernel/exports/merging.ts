import { GroupSource } from "../operator/aggregate/group-source";
import { rekey } from "../operator/aggregate/rekey";
import { findRecordFrom } from "../operator/merge/find-record";
import { SortedInput } from "../operator/merge/sorted-input";
import { runPipeline } from "../operator/operator";
import { printKeys } from "../operator/sort-keys";
import { readTimeKeyNanoseconds, readTimeKeySeconds } from "../order/keys";
import { RunWriter } from "../order/run-writer";
import { answer, pipeline, recordsOf } from "./state";

const STEP_BYTES: usize = 1 << 19;

const sortedInputs: SortedInput[] = [];
let groups: GroupSource | null = null;
let mergedRun: RunWriter | null = null;

/** Sets the least key to give, or with `isHigh` the key to stop before. */
export function setMergeBound(isHigh: bool, key: usize, length: usize): void {
  const merger = assert(pipeline.merger);
  const bound = isHigh ? merger.high : merger.low;
  bound.clear();
  bound.pushBytes(key, length);
}

export function openRuns(runCount: u32): void {
  assert(pipeline.merger).open(runCount);
  assert(pipeline.emitter).begin();
}

/** Adds to the rows. Returns an Emitted, or with `isFed` the input that needs more entries. */
export function emit(isFed: bool): i32 {
  return assert(pipeline.emitter).emit(isFed);
}

/** Runs the groups of the open runs through the pipeline. */
export function consumeGroups(): void {
  if (!groups) groups = new GroupSource(pipeline.grouping, pipeline.results, assert(pipeline.merger));
  runPipeline(assert(groups).begin(), pipeline.steps, assert(pipeline.sink), pipeline.batch);
}

/** Sorts the open runs again. `wasNumeric` has a byte for each key: whether the runs order it by value. */
export function rekeyRuns(wasNumeric: usize): void {
  rekey(assert(pipeline.merger), pipeline.grouping.keys, wasNumeric, assert(pipeline.sorter));
}

export function beginMergedRun(bytes: f64): void {
  if (!mergedRun) mergedRun = new RunWriter();
  assert(mergedRun).begin(bytes);
}

/** Writes some of the open runs' entries to the merged run, and returns whether there are more. */
export function continueMergedRun(): bool {
  const writer = assert(mergedRun);
  const merger = assert(pipeline.merger);
  for (let bytes: usize = 0; bytes < STEP_BYTES; ) {
    const entry = merger.next();
    if (!entry) {
      writer.end();
      return false;
    }
    writer.add(entry);
    bytes += entry.size;
  }
  return true;
}

/** Sorted inputs are numbered from 0, and must be begun in order. */
export function beginSortedInput(place: i32): void {
  if (place === sortedInputs.length) sortedInputs.push(new SortedInput(pipeline.mergeRules));
  sortedInputs[place].reset();
}

/** Runs the scanned records through the pipeline, into a sorted input. Returns the address of one out of order, or 0. */
export function consumeSorted(place: i32, scanner: usize): usize {
  const input = sortedInputs[place];
  input.dropReady();
  runPipeline(recordsOf(scanner), pipeline.steps, input, pipeline.batch);
  return input.refusedRecord;
}

/** Returns whether there were entries to give. */
export function feedMerger(place: i32, isLast: bool): bool {
  const input = sortedInputs[place];
  input.ready(isLast);
  assert(pipeline.merger).feed(place, input.entries.start, input.entries.start + input.readyBytes);
  return input.readyBytes > 0;
}

/** Call when each input has been fed once. All their keys share `depth` bytes. */
export function openSortedInputs(inputCount: u32, depth: u32): void {
  assert(pipeline.merger).openFed(inputCount, depth);
  assert(pipeline.emitter).begin();
}

export function heldBytes(place: i32): usize {
  return sortedInputs[place].entries.length - sortedInputs[place].readyBytes;
}

export function lacksTime(place: i32): bool {
  return sortedInputs[place].isUntimed && sortedInputs[place].hasText;
}

export function startsBelow(place: i32, key: usize, length: usize): bool {
  const first = sortedInputs[place].first;
  return first !== null && first.compareKey(key, length) < 0;
}

export function endsBelow(place: i32, key: usize, length: usize): bool {
  const last = sortedInputs[place].last;
  return !last || last.compareKey(key, length) < 0;
}

/** Answers with the key of the record that is out of order, or else with the one that it should not have come after. */
export function printDisorder(place: i32, isRefused: bool): void {
  printKeys(pipeline.sortKeys, isRefused ? sortedInputs[place].refusedKey : sortedInputs[place].greatestKey(), answer);
}

/** For keys that start with a time: how many seconds too late the refused record came. */
export function lateness(place: i32): f64 {
  const latest = sortedInputs[place].greatestKey().start;
  const refused = sortedInputs[place].refusedKey.start;
  const nanoseconds = <f64>readTimeKeyNanoseconds(latest) - <f64>readTimeKeyNanoseconds(refused);
  return <f64>(readTimeKeySeconds(latest) - readTimeKeySeconds(refused)) + nanoseconds / 1e9;
}

/** Returns the address of the first scanned record whose key is not below this one, or 0, and answers with its key. */
export function findRecord(scanner: usize, key: usize, length: usize): usize {
  return findRecordFrom(recordsOf(scanner), pipeline.batch, pipeline.mergeRules, key, length, answer);
}
