import { ByteList } from "../memory/byte-list";
import { Merger } from "../order/merger";
import { RunWriter } from "../order/run-writer";
import { Sorter } from "../order/sorter";

export function newSorter(capacityBytes: usize, limit: f64): Sorter {
  return new Sorter(capacityBytes, limit);
}

export function flushSorter(sorter: Sorter): void {
  sorter.flush();
}

export function newMerger(readBytes: usize): Merger {
  return new Merger(readBytes);
}

/** Sets the least key to give, or with `isHigh` the key to stop before. */
export function setMergeBound(merger: Merger, isHigh: bool, key: usize, length: usize): void {
  const bound = isHigh ? merger.high : merger.low;
  bound.clear();
  bound.pushBytes(key, length);
}

export function openMerger(merger: Merger, inputCount: u32): void {
  merger.open(inputCount);
}

/** Appends the payloads of at most `limit` entries, and returns how many. */
export function copyPayloads(merger: Merger, limit: f64, out: ByteList): f64 {
  let count: f64 = 0;
  for (let entry = merger.next(); entry && count < limit; entry = merger.next(), count++) {
    out.pushBytes(entry.payload, entry.end - entry.payload);
  }
  return count;
}

const STEP_BYTES: usize = 1 << 19;

export function beginMergedRun(bytes: f64): RunWriter {
  const writer = new RunWriter();
  writer.begin(bytes);
  return writer;
}

/** Writes some of what the merger gives to the run, and returns whether there is more. */
export function continueMergedRun(writer: RunWriter, merger: Merger): bool {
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
