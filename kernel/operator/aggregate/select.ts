// Selection among i64 values in memory. Ranges are addresses.

let randomState: u32 = 0x2545f491;

/** Moves the values below `bound` to the front, without a branch, and returns where the others start. */
function partition(start: usize, end: usize, bound: i64): usize {
  let front = start;
  for (let at = start; at < end; at += 8) {
    const value = load<i64>(at);
    store<i64>(at, load<i64>(front));
    store<i64>(front, value);
    front += usize(value < bound) << 3;
  }
  return front;
}

export function partitionThrough(start: usize, end: usize, bound: i64): usize {
  return bound === i64.MAX_VALUE ? end : partition(start, end, bound + 1);
}

/** Puts at `target` the value that sorting would put there, with none greater before it and none less after it. */
export function selectNth(start: usize, end: usize, target: usize): void {
  while (end - start > 8) {
    const a = randomValue(start, end);
    const b = randomValue(start, end);
    const pivot = max(min(a, b), min(max(a, b), randomValue(start, end)));
    let middle = partition(start, end, pivot);
    if (middle === start) {
      middle = partitionThrough(start, end, pivot);
      if (target < middle) return;
    }
    if (target < middle) end = middle;
    else start = middle;
  }
}

export function leastOf(start: usize, end: usize): i64 {
  let least = i64.MAX_VALUE;
  for (let at = start; at < end; at += 8) least = min(least, load<i64>(at));
  return least;
}

function randomValue(start: usize, end: usize): i64 {
  randomState = randomState * 1664525 + 1013904223;
  return load<i64>(start + ((<usize>((<u64>randomState * <u64>((end - start) >> 3)) >> 32)) << 3));
}
