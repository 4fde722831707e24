import { LONG_RUN } from "./matches.js";
import { confirms, confirmsAll, copyNumbers, findEnd, isAscending, loadDoubles, mergeTwo, negate } from "./numbers.js";
import { type Reader, take } from "./reader.js";
import type { Settings } from "./settings.js";
import { CASCADE_PATIENCE, CASCADE_SLOTS, MAX_CASCADE_WIDTH, MIN_CASCADE_WIDTH } from "./sizes.js";
import type { Batch } from "./types.js";

/** Gives the merged values, valid until the next round, and the one reader whose batch they may have used up. */
type Round = (inPlainArray: boolean) => [Float64Array | number[], Reader] | undefined;

/**
 * Merges numbers without branches, in rounds. A round takes from every source the values that nothing unread can
 * precede, and merges those runs two by two.
 *
 * A comparator on numbers nearly always orders them by value, so they are merged by value and it is then asked to
 * confirm the round: one call a value, in place of one a level.
 *
 * No value is held between rounds. So at anything unusual (another type, NaN, disorder, a comparator that disagrees,
 * rounds too small to pay) a round gives nothing, and leaves the rest, and the error messages, to the tree.
 */
export function createCascade(readers: Reader[], { compare, descending, assumeSorted }: Settings): Round | undefined {
  let sample: Batch = [];
  let longest = 0;
  for (const { batch, reach } of readers) {
    if (batch.length > sample.length) sample = batch;
    longest = Math.max(longest, sample.length, reach);
  }
  const width = Math.min(longest, MAX_CASCADE_WIDTH, CASCADE_SLOTS / readers.length) | 0;
  const first = sample.at(0);
  if (width < MIN_CASCADE_WIDTH || typeof first !== "number") return;
  const area = readers.length * width;
  /** Three equal areas: a window for each source, then two that the levels of a round write by turns. */
  const space = new Float64Array(3 * area);
  /** For each source, the part of its window that is yet to be merged. */
  const starts = new Int32Array(readers.length);
  const ends = new Int32Array(readers.length);
  /** The start and end of each run of the current level. */
  const runs = new Int32Array(2 * readers.length + 2);
  const final = sample.at(-1);
  /** Windows hold the numbers times this, so that they always ascend. */
  const sign = (compare ? typeof final === "number" && final < first : descending) ? -1 : 1;
  let previous: number | undefined;
  let poorRounds = 0;

  /** Refills a window, and tells whether its values are numbers in order. */
  const load = ({ id, batch, left, taken, last, reach }: Reader): boolean => {
    const offset = batch.length - left;
    starts[id] = id * width;
    ends[id] = id * width + Math.min(left, width);
    const window = space.subarray(starts[id], ends[id]);
    const floor = taken ? sign * (last as number) : -Infinity;
    if (Array.isArray(batch)) {
      if (first % 1 && !reach) return loadDoubles(window, batch, offset, floor, sign);
      copyNumbers(window, batch, offset);
    } else if (typeof batch.at(0) === "number") window.set((batch as Float64Array).subarray(offset, offset + width));
    else return false;
    if (sign < 0) negate(window);
    return isAscending(window, floor);
  };

  return (inPlainArray) => {
    let limiting: Reader | undefined;
    let bound = 0;
    for (const reader of readers) {
      if (reader.reach) reader.topUp();
      const { id, left } = reader;
      const held = ends[id] - starts[id];
      if (held < left && held * 2 < width && !load(reader)) return;
      if (left > 0 && (!limiting || space[ends[id] - 1] < bound)) {
        limiting = reader;
        bound = space[ends[id] - 1];
      }
    }
    if (!limiting || poorRounds > CASCADE_PATIENCE * width) return;

    const cuts = starts.slice();
    let count = 0;
    for (let id = 0; id < cuts.length; id++) {
      // Ties go to the earlier source, which shows in the order of 0 and -0.
      const cut = findEnd(space, starts[id], ends[id], bound, +(id <= limiting.id));
      if (compare && cut < ends[id] && !confirms(compare, sign * bound, sign * space[cut])) return;
      if (cut === starts[id]) continue;
      runs[count++] = starts[id];
      runs[count++] = cuts[id] = cut;
    }
    // A lone run is copied too, as the result must not share the windows.
    for (let target = area; count > 2 || runs[0] < area; target = 3 * area - target) {
      const inputs = count;
      // An odd run out is merged with an empty one.
      runs[count] = runs[count + 1] = count = 0;
      for (let i = 0, out = target; i < inputs; i += 4) {
        const end = mergeTwo(space, runs[i], runs[i + 1], runs[i + 2], runs[i + 3], out);
        runs[count++] = out;
        runs[count++] = out = end;
      }
    }
    const [start, end] = runs;
    // The tree gets through long runs with far fewer calls, unless it has to check them.
    const inLongRun = space[end - LONG_RUN] === space[ends[limiting.id] - LONG_RUN];
    if (compare && assumeSorted && inLongRun) return;
    const numbers = space.subarray(start, end);
    if (sign < 0) negate(numbers);
    const copy = inPlainArray ? new Array<number>(end - start) : undefined;
    if ((compare || copy) && !confirmsAll(numbers, previous ?? numbers[0], compare, copy)) return;

    for (const reader of readers) {
      const cut = cuts[reader.id];
      if (cut > starts[reader.id]) take(reader, cut - starts[reader.id], sign * space[cut - 1]);
    }
    starts.set(cuts);
    previous = space[end - 1];
    poorRounds = end - start < readers.length ? poorRounds + 1 : poorRounds >> 1;
    return [copy ?? numbers, limiting];
  };
}
