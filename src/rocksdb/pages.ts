import type { Binding, Entry, Family, KeyRange, NativeSnapshot } from "./binding.js";

/** One family as it was at one moment. */
export interface FamilyView {
  binding: Binding;
  family: Family;
  snapshot: NativeSnapshot;
}

export interface ReadAhead {
  bytes: number;
  entries: number;
}

const GROWTH = 8;

/** Up to `count` entries from the start of a range. Nothing stays open. */
export function readPage({ binding, family, snapshot }: FamilyView, range: KeyRange, count: number): Promise<Entry[]> {
  const cursor = binding.cursor(family, range, snapshot, count);
  return cursor.read(count).finally(() => void cursor.close());
}

/**
 * How many entries to ask for after this page. The binding counts entries and not bytes, so their size is judged by
 * the page, and the count grows in steps because a few entries say little about many.
 */
export function nextPageCount(page: Entry[], readAhead: ReadAhead): number {
  let bytes = 0;
  for (const { key, value } of page) bytes += key.length + value.length;
  const fitting = Math.floor((readAhead.bytes * page.length) / (bytes || 1));
  return Math.max(1, Math.min(fitting, page.length * GROWTH, readAhead.entries));
}

/** A whole range, with the next page being read while the caller has this one. */
export async function* readPages(
  { binding, family, snapshot }: FamilyView,
  range: KeyRange,
  readAhead: ReadAhead,
): AsyncGenerator<Entry[], void> {
  const cursor = binding.cursor(family, range, snapshot, readAhead.entries);
  try {
    let count = 1;
    let next: Promise<Entry[]> | undefined = cursor.read(count);
    while (next) {
      const page: Entry[] = await next;
      next = undefined;
      if (page.length === count) {
        count = nextPageCount(page, readAhead);
        next = inAdvance(cursor.read(count));
      }
      if (page.length > 0) yield page;
    }
  } finally {
    await cursor.close();
  }
}

/** Lets a promise wait to be awaited, or never be, without its rejection counting as unhandled. */
export function inAdvance<Value>(promise: Promise<Value>): Promise<Value> {
  promise.catch(() => {});
  return promise;
}
