import { invalidOption } from "../common/errors.js";
import { parseCount } from "../common/units.js";

/** Enough that uneven parts even out, and few enough that their messages cost nothing. */
const PARTS_PER_WORKER = 32;

/** The whole numbers from `start` up to, but without, `end`. */
export interface Range {
  start: number;
  end: number;
}

export interface SplitOptions {
  /** Every part but the last is this long, whatever the number of workers. */
  size?: number;
  /** No part is shorter, so a job under twice this long stays in one part. Defaults to 1. */
  minSize?: number;
}

type TypedArray = Exclude<NodeJS.ArrayBufferView, DataView>;

/** Splits the whole numbers below `range`, or those of a `{ start, end }`, into ranges. */
export function splitRange(
  range: number | Range,
  options: SplitOptions = {},
): (concurrency: number) => Iterable<Range> {
  const { start, end } = typeof range === "number" ? { start: 0, end: range } : { ...range };
  if (![start, end, end - start].every(Number.isSafeInteger) || end < start) {
    throw invalidOption("splitRange takes a count, or a { start, end } of whole numbers in that order");
  }
  if (typeof options !== "object" || options === null) throw invalidOption("a splitter's options must be an object");
  if (options.size !== undefined && options.minSize !== undefined)
    throw invalidOption("give size or minSize, not both");
  const size = options.size === undefined ? undefined : parseCount(options.size, "size", 1);
  const minSize = parseCount(options.minSize ?? 1, "minSize", 1);
  const length = end - start;
  return function* (concurrency) {
    const count = Math.max(1, Math.min(concurrency * PARTS_PER_WORKER, Math.floor(length / minSize)));
    for (let index = 0, from = start; from < end; index++) {
      const to = Math.min(end, from + (size ?? Math.floor(length / count) + Number(index < length % count)));
      yield { start: from, end: to };
      from = to;
    }
  };
}

/** Splits an array into slices. Those of a typed array in shared memory are views of it; others are copies. */
export function splitArray<Values extends TypedArray>(
  array: Values,
  options?: SplitOptions,
): (concurrency: number) => Iterable<Values>;
export function splitArray<Value>(
  array: readonly Value[],
  options?: SplitOptions,
): (concurrency: number) => Iterable<Value[]>;
export function splitArray(
  array: TypedArray | readonly unknown[],
  options?: SplitOptions,
): (concurrency: number) => Iterable<unknown> {
  if (!Array.isArray(array) && !(ArrayBuffer.isView(array) && "length" in array)) {
    throw invalidOption("splitArray takes an array or a typed array");
  }
  const split = splitRange(array.length, options);
  return function* (concurrency) {
    for (const range of split(concurrency)) yield sliceOf(array, range);
  };
}

function sliceOf(array: TypedArray | readonly unknown[], { start, end }: Range): unknown {
  if (!ArrayBuffer.isView(array)) return array.slice(start, end);
  if (array.buffer instanceof SharedArrayBuffer) return array.subarray(start, end);
  // Cloning a view copies its whole buffer, and a Buffer's own slice is a view.
  return Uint8Array.prototype.slice.call(array, start, end);
}
