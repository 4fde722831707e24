import { ABSENT, List } from "../abi";
import { logTime } from "../format/log-time";
import { useFastBitmask } from "../memory/bit-masks";
import { ByteList } from "../memory/byte-list";
import { TextKey } from "../operator/aggregate/group-key";
import { zone } from "../time/calendar";
import { Dialect } from "../vector/dialect";
import { limitBatchRows } from "../vector/row-list";
import { answer, message, pipeline } from "./state";

/** For each column whose numbers showed something new about an input's decimal mark: the input, the column and a MarkEvidence. */
const markEvidence = new ByteList();
const givenEvidence: i32[] = [];
const nextDialect = new Dialect();
let inputNumber = ABSENT;

export function configure(hasFastBitmask: bool, isUtc: bool, mostRows: u32): void {
  limitBatchRows(mostRows);
  useFastBitmask(hasFastBitmask);
  zone.isUtc = isUtc;
}

export function newBuffer(capacity: usize): usize {
  return changetype<usize>(new ByteList(capacity));
}

/** Returns an address in the buffer with room for `bytes`. What it held before may have moved. */
export function reserve(buffer: usize, bytes: usize): usize {
  return changetype<ByteList>(buffer).reserve(bytes);
}

function listOf(list: List): ByteList {
  if (list === List.Errors) return pipeline.batch.errors;
  if (list === List.Rows) return pipeline.rows;
  if (list === List.RowEnds) return pipeline.rowEnds;
  return list === List.StrayKey ? pipeline.output.strayKey : answer;
}

export function listStart(list: i32): usize {
  return listOf(list).start;
}

/** Returns the list's length, and empties it without touching its bytes. */
export function takeLength(list: i32): usize {
  const length = listOf(list).length;
  listOf(list).clear();
  return length;
}

export function loadProgram(start: usize, length: usize): void {
  pipeline.load(message.open(start, length));
}

/** Takes what src/formats/text/use-input.ts writes. */
export function useInput(start: usize, length: usize): void {
  const batch = pipeline.batch;
  const sink = pipeline.sink;
  nextDialect.read(message.open(start, length));
  if (sink && (nextDialect.syntax !== batch.dialect.syntax || nextDialect.quoting !== batch.dialect.quoting))
    sink.leaveDialect();
  noteMarkEvidence();
  batch.dialect.read(message.open(start, length));
  inputNumber = message.integer();
  pipeline.output.mode = message.integer();
  pipeline.output.records.keepsCr = message.flag();
  message.bytesInto(batch.label);
  const timePlace = message.integer();
  logTime.use(timePlace, message.flag(), batch.dialect.times);
  givenEvidence.length = 0;
  for (let index = 0; message.hasMore; index++) {
    const column = batch.columns[index];
    column.field = message.integer();
    column.numberStyle.set(<u8>message.integer(), message.flag(), message.integer(), message.integer());
    givenEvidence.push(column.numberStyle.evidence);
  }
}

function noteMarkEvidence(): void {
  for (let index = 0; index < givenEvidence.length; index++) {
    const evidence = pipeline.batch.columns[index].numberStyle.evidence;
    if (evidence === givenEvidence[index]) continue;
    givenEvidence[index] = evidence;
    markEvidence.push<f64>(inputNumber);
    markEvidence.push<f64>(index);
    markEvidence.push<f64>(evidence);
  }
}

/**
 * Answers with f64: the rows that were accepted, the MarkEvidence of computed text, for each column whether a JSON
 * record had it, each tally's counts, and the columns' evidence for decimal marks.
 */
export function takeEvidence(): void {
  const batch = pipeline.batch;
  const columns = batch.columns;
  answer.push<f64>(batch.acceptedCount);
  answer.push<f64>(batch.textStyle.evidence);
  batch.acceptedCount = 0;
  for (let index = 0; index < columns.length; index++) answer.push<f64>(f64(columns[index].seen));
  for (let index = 0; index < pipeline.tallies.length; index++) pipeline.tallies[index].take(answer);
  noteMarkEvidence();
  answer.pushBytes(markEvidence.start, markEvidence.length);
  markEvidence.clear();
}

export function isNumericKey(place: i32): bool {
  const key = pipeline.grouping.keys[place];
  return !(key instanceof TextKey) || changetype<TextKey>(key).isNumeric;
}

/** Of the rows that follow, those from `offset` up to, but not including, `end` are written. */
export function setQuota(offset: f64, end: f64): void {
  const sink = pipeline.sink;
  pipeline.quota.offset = offset;
  pipeline.quota.end = end;
  pipeline.quota.count = 0;
  if (sink) sink.isFull = false;
}

/** The rows since `setQuota`, with those that were passed over. */
export function countedRows(): f64 {
  return pipeline.quota.count;
}

export function flushSink(): void {
  assert(pipeline.sink).flush();
}
