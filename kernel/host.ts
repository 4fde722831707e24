// All that the kernel asks of JavaScript. Functions that print return the length written.

/** Appends entries to the run being written. */
export declare function writeRun(start: usize, length: usize): void;
/** Announces a run of `bytes` bytes, which `writeRun` then delivers. */
export declare function beginRun(bytes: f64): void;
/** Ends the run; `RunWriter` lays out its index. */
export declare function endRun(index: usize, length: usize, longestBytes: u32): void;
/** Reads the next bytes of one input of a merge; 0 means that it has ended. */
export declare function readRun(input: i32, target: usize, capacity: usize): usize;

/** Writes the text in Unicode's composed form, which is at most three times as long. */
export declare function printComposed(start: usize, length: usize, target: usize): usize;
export declare function printDouble(value: f64, target: usize): usize;
export declare function parseDouble(start: usize, length: usize): f64;
/** Prints a mean, variance or deviation from the decimal text of its exact sums. */
export declare function printMoment(
  statistic: i32,
  count: f64,
  sum: usize,
  squares: usize,
  end: usize,
  target: usize,
): usize;

export declare function askCalendar(question: i32, argument: f64): f64;

/**
 * Applies one of the program's patterns to `count` texts that lie back to back. `lengths` holds their lengths in UTF-16,
 * as u32, and gets each one's outcome: 0 or 1 for a test, or else its length in bytes. Returns the sum of those.
 */
export declare function applyPattern(pattern: i32, texts: usize, length: usize, lengths: usize, count: u32): usize;
/** Writes the texts that the last pattern made, back to back. */
export declare function takePatternTexts(target: usize): void;
