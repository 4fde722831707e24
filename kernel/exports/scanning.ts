import { ORDINAL_OFFSET_BITS } from "../abi";
import { copyCells, copyRecords } from "../format/copy-records";
import { countLines, Scanner } from "../format/scanner";
import { runPipeline } from "../operator/operator";
import { answer, pipeline, recordsOf } from "./state";

export function newScanner(): usize {
  return changetype<usize>(new Scanner(pipeline.batch.dialect));
}

/** Returns the end of the last complete record. */
export function scan(scanner: usize, start: usize, limit: usize): usize {
  changetype<Scanner>(scanner).scan(start, limit);
  return changetype<Scanner>(scanner).end;
}

export function scannedLines(scanner: usize): u32 {
  return changetype<Scanner>(scanner).lineCount;
}

export function linesBetween(start: usize, end: usize): u32 {
  return countLines(start, end, pipeline.batch.dialect);
}

/** The start of the first complete record that is longer than `bytes`, or 0. */
export function findRecordOver(scanner: usize, bytes: usize): usize {
  return changetype<Scanner>(scanner).findRecordOver(bytes);
}

/** Runs the scanned records, which start at `offset` in input number `input`, through the pipeline. */
export function consumeRecords(scanner: usize, input: u32, offset: f64): void {
  const batch = pipeline.batch;
  batch.ordinalBase = ((<u64>input) << ORDINAL_OFFSET_BITS) + <u64>offset - <u64>changetype<Scanner>(scanner).start;
  runPipeline(recordsOf(scanner), pipeline.steps, assert(pipeline.sink), batch);
}

/** Copies the scanned records to the rows: whole, or else as cells, whose lengths are then the answer. */
export function copyScanned(scanner: usize, isWhole: bool): void {
  if (isWhole) copyRecords(recordsOf(scanner), pipeline.batch, pipeline.rows);
  else copyCells(recordsOf(scanner), pipeline.batch, pipeline.rows, answer);
}
