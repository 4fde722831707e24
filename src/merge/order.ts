import type { Compare } from "./types.js";

/** Orders strings as their UTF-8 bytes are ordered, which is by code point. */
export function compareUtf8(a: string, b: string): number {
  const length = Math.min(a.length, b.length);
  for (let i = 0; i < length; i++) {
    const difference = (a.codePointAt(i) as number) - (b.codePointAt(i) as number);
    if (difference !== 0) return difference;
  }
  return a.length - b.length;
}

/** Orders byte arrays byte by byte, a prefix first. */
export function compareBytes(a: Uint8Array, b: Uint8Array): number {
  const length = Math.min(a.length, b.length);
  for (let i = 0; i < length; i++) {
    const difference = a[i] - b[i];
    if (difference !== 0) return difference;
  }
  return a.length - b.length;
}

export function directed(compare: Compare<unknown> | undefined, descending?: boolean): Compare<unknown> | undefined {
  return compare && descending ? (a, b) => compare(b, a) : compare;
}

/** Keys have a natural order among those of their own kind; this names the kind. */
export function kindOf(key: unknown): string | false {
  const type = typeof key;
  if (key instanceof Date) return !Object.is(key.getTime(), Number.NaN) && "date";
  if (type === "number" || type === "string" || type === "bigint") return !Object.is(key, Number.NaN) && type;
  return key instanceof Uint8Array && "bytes";
}

/**
 * A merge only asks whether a result is negative, so these need not tell ties from the rest. Strings and bigints
 * have a function each, so that each compiles for one type. Numbers and dates are compared without a call.
 */
export const NATURAL_ORDER = {
  string: (a: string, b: string) => (a < b ? -1 : 0),
  bigint: (a: bigint, b: bigint) => (a < b ? -1 : 0),
  bytes: compareBytes,
} as Record<string, Compare<unknown> | undefined>;
