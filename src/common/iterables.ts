import { invalidOption, MillraceError, messageOf } from "./errors.js";

export type AnyIterable<Value> = Iterable<Value> | AsyncIterable<Value>;

export type OpenIterable<Value> =
  { isAsync: false; iterator: Iterator<Value> } | { isAsync: true; iterator: AsyncIterator<Value> };

export function openIterable<Value>(source: AnyIterable<Value>, name: string): OpenIterable<Value> {
  const { [Symbol.asyncIterator]: openAsync, [Symbol.iterator]: open } = Object(source);
  if (openAsync) return { isAsync: true, iterator: openAsync.call(source) };
  if (open) return { isAsync: false, iterator: open.call(source) };
  throw invalidOption(`${name} must be an iterable or an async iterable`);
}

/** Lets a source that is left early clean up. Its own failure to do so must not hide why it was left. */
export async function closeIterable({ iterator }: OpenIterable<unknown>): Promise<void> {
  try {
    await iterator.return?.();
  } catch {}
}

export function sourceError(cause: unknown, name: string): MillraceError {
  if (cause instanceof MillraceError) return cause;
  return new MillraceError("SOURCE_FAILED", `cannot read the ${name}: ${messageOf(cause)}`, { cause });
}
