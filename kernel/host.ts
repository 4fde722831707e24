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
export declare function printTime(seconds: f64, dateOnly: bool, target: usize): usize;
