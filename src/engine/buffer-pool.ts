// Threads hand rows to the writer through shared slots that are used again, since fresh memory costs a page fault
// for every 4 KiB and is freed only by a collection.

import type { TransferListItem } from "node:worker_threads";
import { copyInto } from "../common/bytes.js";

export interface BufferPool {
  /** 1 for each slot in use. */
  taken: Int32Array;
  slots: Uint8Array[];
}

/** Whole rows: the start of a slot, and then whatever did not fit there. */
export interface OutputBuffer {
  slot: number;
  length: number;
  overflow: Uint8Array[];
}

/** The bytes may be overwritten once this resolves. */
export type AddRows = (rows: Uint8Array) => Promise<void>;

/** For a cluster, which shares no memory. */
export const NO_BUFFERS: BufferPool = { taken: new Int32Array(0), slots: [] };

export function createBufferPool(slotCount: number, slotBytes: number): BufferPool {
  const slots = Array.from({ length: slotCount }, () => new Uint8Array(new SharedArrayBuffer(slotBytes)));
  return { taken: new Int32Array(new SharedArrayBuffer(slotCount * 4)), slots };
}

export function takeBuffer({ taken }: BufferPool): OutputBuffer {
  return {
    slot: taken.findIndex((_, slot) => Atomics.compareExchange(taken, slot, 0, 1) === 0),
    length: 0,
    overflow: [],
  };
}

export function appendRows(pool: BufferPool, buffer: OutputBuffer, rows: Uint8Array): void {
  const slot = pool.slots[buffer.slot];
  if (slot && buffer.overflow.length === 0 && buffer.length + rows.length <= slot.length) {
    copyInto(slot, buffer.length, rows);
    buffer.length += rows.length;
  } else if (rows.length > 0) {
    buffer.overflow.push(new Uint8Array(rows));
  }
}

/** What can be moved to the caller instead of copied. */
export function movablesOf({ overflow }: OutputBuffer): TransferListItem[] {
  return overflow.map(({ buffer }) => buffer as ArrayBuffer);
}

export async function deliverBuffer(pool: BufferPool, buffer: OutputBuffer, add: AddRows): Promise<void> {
  if (buffer.length > 0) await add(pool.slots[buffer.slot].subarray(0, buffer.length));
  if (buffer.slot >= 0) Atomics.store(pool.taken, buffer.slot, 0);
  for (const rows of buffer.overflow) await add(rows);
}
