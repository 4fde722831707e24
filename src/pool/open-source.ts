import { invalidOption, MillraceError, messageOf } from "../common/errors.js";

export type Source<Value> = Iterable<Value> | AsyncIterable<Value>;

export type OpenSource<Value> =
  { isAsync: false; iterator: Iterator<Value> } | { isAsync: true; iterator: AsyncIterator<Value> };

export function openSource<Value>(source: Source<Value>, name: string): OpenSource<Value> {
  const { [Symbol.asyncIterator]: openAsync, [Symbol.iterator]: open } = Object(source);
  if (openAsync) return { isAsync: true, iterator: openAsync.call(source) };
  if (open) return { isAsync: false, iterator: open.call(source) };
  throw invalidOption(`${name} must be an iterable or an async iterable`);
}

/** Lets a source that is left early clean up. Its own failure to do so must not hide why it was left. */
export async function closeSource({ iterator }: OpenSource<unknown>): Promise<void> {
  try {
    await iterator.return?.();
  } catch {}
}

export function sourceError(cause: unknown, name: string): MillraceError {
  if (cause instanceof MillraceError) return cause;
  return new MillraceError("SOURCE_FAILED", `cannot read the ${name}: ${messageOf(cause)}`, { cause });
}
