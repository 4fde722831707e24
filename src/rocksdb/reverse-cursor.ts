import type { Cursor, Entry, KeyRange } from "./binding.js";
import { nativeError } from "./native-error.js";

/**
 * In reverse, the addon seeks to the upper bound. If that fails it seeks to the last key, which clears the error, and the
 * range looks empty. So an empty first page is confirmed by a forward read, which hides no error.
 */
export function withSeekErrors(
  cursor: Cursor,
  range: KeyRange,
  folder: string,
  openCursor: (range: KeyRange) => Cursor,
): Cursor {
  const upperBound = range.lt ?? range.lte;
  if (!upperBound) return cursor;

  const hasKeys = async (bounds: KeyRange): Promise<boolean> => {
    const probe = openCursor({ ...bounds, reverse: false, keysOnly: true });
    return (await probe.read(1).finally(probe.close)).length > 0;
  };
  const readFirstPage = async (count: number): Promise<Entry[]> => {
    const page = await cursor.read(count);
    if (page.length > 0 || !(await hasKeys(range))) return page;
    // The same seek again gives RocksDB's error, unless that was a passing one.
    await hasKeys({ gte: upperBound });
    throw nativeError("read", folder, "the seek to the start of a reverse scan failed");
  };
  let firstPage: Promise<Entry[]> | undefined;
  return {
    read: (count) => {
      if (firstPage) return cursor.read(count);
      firstPage = readFirstPage(count);
      return firstPage;
    },
    // The open cursor keeps the snapshot for the probes.
    close: () => Promise.allSettled([firstPage]).then(cursor.close),
  };
}
