import type { Batch, TypedArray } from "./types.js";

export type TypedArrayClass = new (from: number | ArrayLike<unknown>) => TypedArray;

export function isBatch(value: unknown): value is Batch {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
}

/** The built-in class of a typed array: a Buffer's is Uint8Array. */
export function classOf(batch: Batch): TypedArrayClass | undefined {
  if (Array.isArray(batch)) return undefined;
  return globalThis[(batch as TypedArray)[Symbol.toStringTag]] as TypedArrayClass;
}

export function copyOf(batch: Batch, start = 0, end = batch.length): Batch {
  const Class = classOf(batch);
  return Class ? new Class((batch as TypedArray).subarray(start, end)) : batch.slice(start, end);
}
