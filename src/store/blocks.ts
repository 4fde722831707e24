// Finding and fetching the blocks of one topic.
import type { MillraceError } from "../common/errors.js";
import type { Entry, KeyRange } from "../rocksdb/binding.js";
import { damagedError } from "../rocksdb/folder-errors.js";
import { type FamilyView, readPage } from "../rocksdb/pages.js";
import { blockKey, decodeBlock, numberOfKey } from "./format.js";
import { firstOf, headOf, type Run, restOf } from "./run.js";
import type { Extent, Topic } from "./topic.js";

/** The last ids of up to `count` blocks, from the one that would hold `id`. */
export async function listBlocks(view: FamilyView, topic: Topic, id: number, count: number): Promise<number[]> {
  const page = await readPage(view, { ...blockRange(topic, id, false), keysOnly: true }, count);
  if (page.length === 0) throw missingError(view, topic, id);
  return page.map(({ key }) => numberOfKey(key));
}

/** Forward from the block that would hold `id`, or backward from the one that ends with it. */
export function blockRange({ name, record }: Topic, id: number, reverse: boolean): KeyRange {
  const [low, high] = reverse ? [record.firstId, id] : [id, record.lastId];
  return { gte: blockKey(name, low), lte: blockKey(name, high), reverse };
}

/** Decodes the block that should cover `id`. Each block names the id before its own, so a lost one cannot go unnoticed. */
export function openBlock(view: FamilyView, topic: Topic, { key, value }: Entry, id: number): Run {
  const run = decodeBlock(
    value,
    view.binding.folder,
    () => `the block of topic "${topic.name}" up to id ${numberOfKey(key)}`,
  );
  if (run.baseId >= id || run.lastId < id || run.lastId !== numberOfKey(key)) throw missingError(view, topic, id);
  return run;
}

export async function blockAt(view: FamilyView, topic: Topic, id: number): Promise<Run> {
  const [entry] = await readPage(view, blockRange(topic, id, false), 1);
  if (!entry) throw missingError(view, topic, id);
  return openBlock(view, topic, entry, id);
}

/** The id of the first event at or after a time, or one past the last id. Times never fall, so this bisects. */
export async function firstIdSince(view: FamilyView, topic: Topic, extent: Extent, time: number): Promise<number> {
  if (time <= extent.firstTime) return extent.firstId;
  if (time > extent.lastTime) return extent.lastId + 1;
  let run = topic.tail;
  let low = extent.firstId;
  let high = topic.record.lastId;
  while (!run || run.baseTime >= time || run.lastTime < time) {
    if (run && run.lastTime < time) low = run.lastId + 1;
    else if (run) high = run.baseId;
    run = await blockAt(view, topic, low + Math.floor((high - low) / 2));
  }
  return firstOf(restOf(run, headOf(run, Infinity, time - 1, Infinity))).id;
}

export function missingError(view: FamilyView, topic: Topic, id: number): MillraceError {
  return damagedError(view.binding.folder, `topic "${topic.name}" lacks the block for id ${id}`);
}
