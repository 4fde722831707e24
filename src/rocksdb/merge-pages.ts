import { MillraceError } from "../common/errors.js";
import { type BatchMergeOptions, mergeBatchesAsync } from "../merge/index.js";

/** Merges sources that read a database. A source's own error comes out as it is, with its code. */
export async function* mergePages<Item, Key>(
  sources: AsyncIterable<Item[]>[],
  options: Pick<BatchMergeOptions<Item, Key>, "key" | "descending" | "assumeSorted">,
): AsyncGenerator<Item[], void> {
  try {
    yield* mergeBatchesAsync(sources, { ...options, prefetch: 1 });
  } catch (error) {
    const isWrapped = error instanceof MillraceError && error.code === "SOURCE_FAILED";
    throw isWrapped && error.cause instanceof MillraceError ? error.cause : error;
  }
}
