import { openAsyncMerge } from "./async-merge.js";
import { type Options, toSettings } from "./settings.js";
import { openMerge } from "./sync-merge.js";
import type {
  AsyncMerge,
  AsyncSource,
  Batch,
  BatchMergeOptions,
  Merge,
  MergedBatch,
  MergeOptions,
  SourcedBatch,
  SourcedValue,
  Sources,
} from "./types.js";

export { MillraceError } from "../common/errors.js";
export { compareBytes, compareUtf8 } from "./order.js";
export type {
  AsyncMerge,
  AsyncSource,
  BatchMergeOptions,
  Merge,
  MergeOptions,
  SourcedBatch,
  SourcedValue,
} from "./types.js";

/** Tells which source each value came from. It changes the type of the result, so it is not in `MergeOptions`. */
type WithSource = { withSource: true };
type WithoutSource = { withSource?: false };

/** Merges sorted iterables into one. Ties go to the earlier source. */
export function merge<Value, Key = Value>(
  sources: Sources<Iterable<Value>>,
  options?: MergeOptions<Value, Key> & WithoutSource,
): Merge<Value>;
export function merge<Value, Key = Value>(
  sources: Sources<Iterable<Value>>,
  options: MergeOptions<Value, Key> & WithSource,
): Merge<SourcedValue<Value>>;
export function merge(sources: unknown, options?: Options): Merge<unknown> {
  return openMerge(sources, toSettings(options, false));
}

/** Like `merge`, but each source yields batches (arrays or typed arrays), and so does the result. */
export function mergeBatches<Input extends Batch, Key = Input[number]>(
  sources: Sources<Iterable<Input>>,
  options?: BatchMergeOptions<Input[number], Key> & WithoutSource,
): Merge<MergedBatch<Input>>;
export function mergeBatches<Input extends Batch, Key = Input[number]>(
  sources: Sources<Iterable<Input>>,
  options: BatchMergeOptions<Input[number], Key> & WithSource,
): Merge<SourcedBatch<MergedBatch<Input>>>;
export function mergeBatches(sources: unknown, options?: Options): Merge<unknown> {
  return openMerge(sources, toSettings(options, true));
}

/** Like `merge`, for async iterables and streams, which it reads concurrently. */
export function mergeAsync<Value, Key = Value>(
  sources: Sources<AsyncSource<Value>>,
  options?: MergeOptions<Value, Key> & WithoutSource,
): AsyncMerge<Value>;
export function mergeAsync<Value, Key = Value>(
  sources: Sources<AsyncSource<Value>>,
  options: MergeOptions<Value, Key> & WithSource,
): AsyncMerge<SourcedValue<Value>>;
export function mergeAsync(sources: unknown, options?: Options): AsyncMerge<unknown> {
  return openAsyncMerge(sources, toSettings(options, false));
}

/** Like `mergeBatches`, for async iterables and streams, which it reads concurrently. */
export function mergeBatchesAsync<Input extends Batch, Key = Input[number]>(
  sources: Sources<AsyncSource<Input>>,
  options?: BatchMergeOptions<Input[number], Key> & WithoutSource,
): AsyncMerge<MergedBatch<Input>>;
export function mergeBatchesAsync<Input extends Batch, Key = Input[number]>(
  sources: Sources<AsyncSource<Input>>,
  options: BatchMergeOptions<Input[number], Key> & WithSource,
): AsyncMerge<SourcedBatch<MergedBatch<Input>>>;
export function mergeBatchesAsync(sources: unknown, options?: Options): AsyncMerge<unknown> {
  return openAsyncMerge(sources, toSettings(options, true));
}
