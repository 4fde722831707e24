// Threads hand rows to the writer through shared slots that are used again, since fresh memory costs a page fault
// for every 4 KiB and is freed only by a collection.
import { copyInto } from "../common/bytes.js";
import type { TaskContext } from "../pool/executor.js";

export interface Shelf {
  /** 1 for each slot in use. */
  taken: Int32Array;
  slots: Uint8Array[];
}

/** Whole rows: the start of a slot, and then whatever did not fit there. */
export interface Parcel {
  slot: number;
  length: number;
  overflow: Uint8Array[];
}

export function createShelf(threads: number, slotBytes: number): Shelf {
  const slots = Array.from({ length: threads + 2 }, () => new Uint8Array(new SharedArrayBuffer(slotBytes)));
  return { taken: new Int32Array(new SharedArrayBuffer(slots.length * 4)), slots };
}

export function openParcel({ taken }: Shelf): Parcel {
  return {
    slot: taken.findIndex((_, slot) => Atomics.compareExchange(taken, slot, 0, 1) === 0),
    length: 0,
    overflow: [],
  };
}

export function addToParcel(
  shelf: Shelf,
  parcel: Parcel,
  rows: Uint8Array,
  context: Pick<TaskContext, "transfer">,
): void {
  const slot = shelf.slots[parcel.slot];
  if (slot && parcel.overflow.length === 0 && parcel.length + rows.length <= slot.length) {
    copyInto(slot, parcel.length, rows);
    parcel.length += rows.length;
  } else if (rows.length > 0) {
    const copy = new Uint8Array(rows);
    parcel.overflow.push(copy);
    context.transfer(copy.buffer);
  }
}

export async function deliverParcel(
  shelf: Shelf,
  parcel: Parcel,
  add: (rows: Uint8Array) => Promise<void>,
): Promise<void> {
  if (parcel.length > 0) await add(shelf.slots[parcel.slot].subarray(0, parcel.length));
  if (parcel.slot >= 0) Atomics.store(shelf.taken, parcel.slot, 0);
  for (const rows of parcel.overflow) await add(rows);
}
