import type { TypedArrayClass } from "./batches.js";
import { before, NONE } from "./matches.js";
import type { Settings } from "./settings.js";
import type { Windows } from "./windows.js";

/** Gathers slots, in merged order, into what the caller gets, and folds values with equal keys. */
export interface Output {
  /** Takes the first `count` slots of `order`, and returns how many values are now waiting. */
  gather(count: number): number;
  /** Says which slot holds the last value gathered, since refilling a window moves it. */
  follow(slot: number): void;
  /** Adds the open fold, once nothing more can join it. */
  finish(): void;
  /** The waiting values, as items for the caller. */
  flush(Class: TypedArrayClass | undefined | null): unknown[];
}

export function createOutput({ shift, compare, keys, slots }: Windows, order: Int32Array, settings: Settings): Output {
  const { batched, reuse, withSource, unique } = settings;
  const combine = unique === "last" ? (_: unknown, value: unknown) => value : settings.combine;
  let values = slots.slice(0, 1);
  let sources: number[] = [];
  let size = 0;
  let lastSlot = NONE;
  /** The fold of the values with the last key, which more may yet join. */
  let folded: unknown;
  let foldedSource = 0;

  const add = (value: unknown, source: number): void => {
    if (withSource) sources[size] = source;
    values[size++] = value;
  };

  const finish = (): void => {
    if (combine && lastSlot !== NONE) add(folded, foldedSource);
  };

  const fold = (slot: number): void => {
    if (lastSlot === NONE || before(compare, keys, lastSlot, slot)) {
      finish();
      folded = slots[slot];
      foldedSource = slot >> shift;
      if (!combine) add(folded, foldedSource);
    } else if (combine) {
      folded = combine(folded, slots[slot]);
      if (unique) foldedSource = slot >> shift;
    }
    lastSlot = slot;
  };

  return {
    gather(count) {
      if (unique || combine) for (let i = 0; i < count; i++) fold(order[i]);
      else {
        if (withSource) for (let i = 0; i < count; i++) sources[size + i] = order[i] >> shift;
        for (let i = 0, to = values, at = size; i < count; i++) to[at++] = slots[order[i]];
        size += count;
      }
      return size;
    },
    follow(slot) {
      lastSlot = slot;
    },
    finish,
    flush(Class) {
      if (size === 0) return [];
      values.length = size;
      if (withSource) sources.length = size;
      // What `combine` returns may not fit the class.
      const batch = batched && Class && !settings.combine ? new Class(values) : values;
      let items = values;
      if (batched) items = [withSource ? { values: batch, sources } : batch];
      else if (withSource) items = sources.map((source, i) => ({ value: values[i], source }));
      if (!reuse) {
        // A copy is of the kind of array that the loops expect, and about the size that the next batch needs.
        values = values.slice();
        sources = sources.slice();
      }
      size = 0;
      return items;
    },
  };
}
