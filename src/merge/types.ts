import type { MillraceError } from "../common/errors.js";

export type TypedArray =
  | Int8Array
  | Uint8Array
  | Uint8ClampedArray
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | Float32Array
  | Float64Array
  | BigInt64Array
  | BigUint64Array;

export type Batch = readonly unknown[] | TypedArray;

/** Anything that `for await` reads, Node streams included, or a web stream. */
export type AsyncSource<Item> = Iterable<Item> | AsyncIterable<Item> | ReadableStream<Item>;

/** Any iterable of sources. It is spelled out since TypeScript infers nothing through an `Iterable` of an `Iterable`. */
export interface Sources<Source> {
  [Symbol.iterator](): { next(): { done?: false; value: Source } | { done: true } };
}

export type Compare<Key> = (a: Key, b: Key) => number;

export interface MergeOptions<Value, Key = Value> {
  /** Orders two keys, as for `sort()`. Without it, keys are in their natural order. */
  compare?: Compare<Key>;
  /** Gives the key of a value, and is called once a value. Without it, a value is its own key. */
  key?: (value: Value) => Key;
  /** The sources, and so the result, run from the greatest key to the least. */
  descending?: boolean;
  /** Skips the check that each source is in order. */
  assumeSorted?: boolean;
  /** Keeps one of the values with equal keys; `true` keeps the first. */
  unique?: boolean | "first" | "last";
  /** Folds the values with equal keys into one, in merged order. */
  combine?: (folded: Value, value: Value) => Value;
  /** Hears of a source's failure. Return to carry on, return `"stop"` to end quietly, or throw to fail. */
  onError?: (error: MillraceError) => unknown;
  /** How many values or batches a source may be read ahead, beyond the one being merged. */
  prefetch?: number;
  signal?: AbortSignal;
}

export interface BatchMergeOptions<Value, Key = Value> extends MergeOptions<Value, Key> {
  /** The most values in a batch handed out. */
  batchSize?: number;
  /** Lets the merge overwrite a batch once the next is asked for. */
  reuse?: boolean;
}

export interface SourcedValue<Value> {
  value: Value;
  source: number;
}

/** `values[i]` came from the source numbered `sources[i]`. */
export interface SourcedBatch<Values> {
  values: Values;
  sources: number[];
}

/** What a merge hands out for sources that yield `Input`. */
export type MergedBatch<Input extends Batch> = Input extends Uint8Array
  ? Uint8Array
  : Input extends TypedArray
    ? Input
    : Input[number][];

export interface Merge<Item> extends IterableIterator<Item>, Disposable {
  /** Ends the merge and closes its sources. */
  close(): void;
}

export interface AsyncMerge<Item> extends AsyncIterableIterator<Item>, AsyncDisposable {
  /** Ends the merge and closes its sources. */
  close(): Promise<void>;
}
