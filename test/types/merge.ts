// Compiled, never run.
import type { Readable } from "node:stream";
import { expectTypeOf } from "vitest";
import {
  type AsyncMerge,
  compareUtf8,
  type Merge,
  merge,
  mergeAsync,
  mergeBatches,
  mergeBatchesAsync,
  type SourcedBatch,
  type SourcedValue,
} from "../../src/merge/index.js";

interface Post {
  at: number;
}

declare const posts: Post[];
declare const generated: Generator<Post>;
declare const streamed: AsyncGenerator<Post>;
declare const pages: AsyncGenerator<Post[]>;
declare const web: ReadableStream<Post>;
declare const readable: Readable;

expectTypeOf(merge([[1], [2]])).toEqualTypeOf<Merge<number>>();
expectTypeOf(merge([new Float64Array(1)])).toEqualTypeOf<Merge<number>>();
expectTypeOf(merge([["a"]], { compare: compareUtf8 })).toEqualTypeOf<Merge<string>>();
expectTypeOf(merge([posts, generated], { key: (post) => post.at })).toEqualTypeOf<Merge<Post>>();
expectTypeOf(merge(new Set([posts]), { compare: (a, b) => a.at - b.at })).toEqualTypeOf<Merge<Post>>();
expectTypeOf(merge(new Map([["a", posts]]).values(), { withSource: true })).toEqualTypeOf<Merge<SourcedValue<Post>>>();
merge([posts], { key: (post) => post.at, compare: (a, b) => a - b, combine: (a, b) => ({ at: a.at + b.at }) });

expectTypeOf(mergeBatches([[posts]], { key: (post) => post.at })).toEqualTypeOf<Merge<Post[]>>();
expectTypeOf(mergeBatches([[new Float64Array(1)]])).toEqualTypeOf<Merge<Float64Array<ArrayBuffer>>>();
expectTypeOf(mergeBatches([[posts]], { withSource: true })).toEqualTypeOf<Merge<SourcedBatch<Post[]>>>();

expectTypeOf(mergeAsync([posts], { key: (post) => post.at })).toEqualTypeOf<AsyncMerge<Post>>();
expectTypeOf(mergeAsync([streamed, web, generated], { key: (post) => post.at })).toEqualTypeOf<AsyncMerge<Post>>();
expectTypeOf(mergeAsync<Post>([readable])).toEqualTypeOf<AsyncMerge<Post>>();
expectTypeOf(mergeBatchesAsync([pages, [posts]], { key: (post) => post.at })).toEqualTypeOf<AsyncMerge<Post[]>>();

// @ts-expect-error: a post has no such key
merge([posts], { key: (post) => post.id });
// @ts-expect-error: only the async merges read async sources
merge([streamed]);
