import type { Batch, TypedArray } from "./types.js";

export type TypedArrayClass = new (from: ArrayLike<unknown>) => TypedArray;

/** The built-in class of a typed array (a Buffer's is Uint8Array), and nothing for any other value. */
export function classOf(value: unknown): TypedArrayClass | undefined {
  return ArrayBuffer.isView(value) ? (globalThis[(value as TypedArray)[Symbol.toStringTag]] as never) : undefined;
}

export function isBatch(value: unknown): value is Batch {
  return (Array.isArray(value) || ArrayBuffer.isView(value)) && "length" in value;
}

export function copyOf(batch: Batch, start?: number, end?: number): Batch {
  const Class = classOf(batch);
  return Class ? new Class((batch as TypedArray).subarray(start, end)) : batch.slice(start, end);
}
