import { merge, mergeAsync, mergeBatches, mergeBatchesAsync } from "millrace/merge";

export const range = (length, at = (i) => i) => Array.from({ length }, (_, i) => at(i));

export function* pages(values, size) {
  for (let start = 0; start < values.length; start += size) yield values.slice(start, start + size);
}

export async function* later(items) {
  yield* items;
}

/** Reads to the end, and returns the items and the error that ended them, if one did. */
export async function drain(iterable) {
  const items = [];
  try {
    for await (const item of iterable) items.push(item);
  } catch (error) {
    return { items, error };
  }
  return { items };
}

const unbatch = (batch) =>
  batch.sources ? batch.sources.map((source, i) => ({ value: batch.values[i], source })) : [...batch];

/** Runs the same merge of arrays through every entry point, and returns what `drain` gives for each. */
export async function mergeEveryWay(arrays, options = {}, pageSize = 3, batchSize = undefined) {
  const paged = () => arrays.map((values) => pages(values, pageSize));
  const flatten = (outcome) => ({ ...outcome, items: outcome.items.flatMap(unbatch) });
  const iterators = arrays.map((values) => values[Symbol.iterator]());
  return [
    await drain(merge(arrays, options)),
    await drain(merge(iterators, options)),
    await drain(mergeAsync(arrays.map(later), options)),
    flatten(await drain(mergeBatches(paged(), { ...options, batchSize }))),
    flatten(await drain(mergeBatchesAsync(paged().map(later), { ...options, batchSize }))),
  ];
}

/** A seeded stream of numbers from 0 up to 1. */
export function randomNumbers(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}
