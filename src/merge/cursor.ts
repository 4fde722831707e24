import { invalidOption } from "../common/errors.js";
import { isAsyncSource } from "./async-reader.js";
import { show } from "./errors.js";
import { Merger } from "./merger.js";
import type { Reader } from "./reader.js";
import type { Settings } from "./settings.js";

const NO_ITEMS: ArrayLike<unknown> = [undefined];

/** Holds the items, values or whole batches, that a merge has ready for its caller. */
export class Cursor {
  items = NO_ITEMS;
  position = 0;
  count = 0;
  readonly merger: Merger;
  private readonly settings: Settings;

  constructor(readers: Reader[], settings: Settings) {
    this.merger = new Merger(readers, settings);
    this.settings = settings;
  }

  /** Replaces the items, unless the merge is done or has to wait. */
  fill(): boolean {
    const values = this.merger.next();
    if (!values) return false;
    const { sources } = this.merger;
    const { batched, withSource } = this.settings;
    if (batched) this.items = [withSource ? { values, sources } : values];
    else this.items = withSource ? sources.map((source, i) => ({ value: values[i], source })) : values;
    this.position = 0;
    this.count = this.items.length;
    return true;
  }

  clear(): void {
    this.items = NO_ITEMS;
    this.count = 0;
  }
}

export function listSources(sources: unknown, allowsAsync: boolean): unknown[] {
  if (!isIterable(sources)) throw invalidOption(`a merge takes a list of sources, not ${show(sources)}`);
  const list = [...sources];
  list.forEach((source, id) => {
    if (isIterable(source) || (allowsAsync && isAsyncSource(source))) return;
    const problem = isAsyncSource(source)
      ? "needs mergeAsync or mergeBatchesAsync"
      : `is not iterable: ${show(source)}`;
    throw invalidOption(`source ${id} ${problem}`);
  });
  return list;
}

function isIterable(value: unknown): value is Iterable<unknown> {
  return typeof (value as Iterable<unknown> | undefined)?.[Symbol.iterator] === "function";
}
