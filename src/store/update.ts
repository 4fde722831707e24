import { MillraceError } from "../common/errors.js";
import type { Operation } from "../rocksdb/binding.js";
import type { FamilyView } from "../rocksdb/pages.js";
import { blockAt, firstIdSince } from "./blocks.js";
import type { Arena } from "./bytes.js";
import {
  blockKey,
  decodeBlock,
  encodeBlock,
  encodeJournalEntry,
  encodeRecord,
  JOURNAL_KEYS,
  journalKey,
  recordKey,
  type TopicRecord,
  type TopicRuns,
} from "./format.js";
import { firstOf, type Run, sizeOf, sliceRun, totalSize } from "./run.js";
import { BLOCK_BYTES } from "./stage.js";
import { extentOf, FULL_TAIL_BYTES, hasBlocks, newTopic, type Topic, withTail } from "./topic.js";

/** Less than this is not worth a key of its own: it goes to the journal, or is joined to what follows it. */
const SMALL_BLOCK_BYTES = 16 * 2 ** 10;
/** A scan that passes a journal entry loads all of it, even after it is deleted, from every table file that has one. */
const FULL_ENTRY_BYTES = 128 * 2 ** 10;

/** Trimming removes the events up to an id that are also before a time. */
export interface TrimBounds {
  high: number;
  until: number;
}

/** One atomic write in the making, and what the topics will be once it is stored. */
export class Update {
  readonly operations: Operation[] = [];
  readonly journaled = { entries: 0, bytes: 0 };
  readonly #rewritten: Topic[] = [];
  readonly #lengthened: { topic: Topic; runs: Run[] }[] = [];
  /** The store before the write. */
  readonly #view: FamilyView;
  readonly #arena: Arena;

  constructor(view: FamilyView, arena: Arena) {
    this.#view = view;
    this.#arena = arena;
  }

  /** A topic with enough for a block gets one. The rest share journal entries, numbered from `sequence`. */
  append(parts: readonly TopicRuns[], topics: ReadonlyMap<string, Topic>, sequence: number): void {
    let small: TopicRuns[] = [];
    let smallBytes = 0;
    for (const part of parts) {
      const { name, runs } = part;
      const topic = topics.get(name) ?? newTopic(name);
      const { tail } = topic;
      const size = totalSize(runs);
      if (size >= SMALL_BLOCK_BYTES || (tail && sizeOf(tail) + size >= FULL_TAIL_BYTES)) {
        this.#putBlocks(topic, tail ? [tail, ...runs] : runs);
        continue;
      }
      this.#lengthened.push({ topic, runs });
      small.push(part);
      smallBytes += size;
      if (smallBytes < FULL_ENTRY_BYTES) continue;
      this.#putJournalEntry(small, sequence);
      [small, smallBytes] = [[], 0];
    }
    if (small.length > 0) this.#putJournalEntry(small, sequence);
  }

  /** What the topics will be once the write is stored. It copies the staged bytes, which must still be valid. */
  topicsAfter(): Topic[] {
    return this.#rewritten.concat(this.#lengthened.map(({ topic, runs }) => withTail(topic, runs)));
  }

  /** Moves tails into blocks, each joined to its topic's last block if that is small. */
  async pack(topics: readonly Topic[]): Promise<void> {
    const { binding, family } = this.#view;
    const lastKey = ({ name, record }: Topic): Buffer => blockKey(name, record.lastId);
    const joining = topics.filter(
      (topic) => topic.tail && hasBlocks(topic) && topic.record.lastBlockBytes < SMALL_BLOCK_BYTES,
    );
    // One damaged table block fails the whole lookup, and then none of these topics is joined.
    const values = await binding.getMany(family, joining.map(lastKey)).catch(ignoreDamage);
    const lastBlocks = new Map(joining.map((topic, index) => [topic, soundBlock(values?.[index], binding.folder)]));
    for (const topic of topics) {
      if (!topic.tail) continue;
      const last = lastBlocks.get(topic);
      if (last) this.operations.push(binding.delete(family, lastKey(topic)));
      this.#putBlocks(topic, last ? [last, topic.tail] : [topic.tail]);
    }
  }

  /** Deletes the entries before `sequence`, whose events must all be in blocks. */
  dropJournal(sequence: number): void {
    this.#deleteRange(JOURNAL_KEYS.gte, journalKey(sequence));
  }

  /** Removes the start of a topic that has no tail, and returns how many events that was. */
  async trim(topic: Topic, { high, until }: TrimBounds): Promise<number> {
    const { name, record } = topic;
    const extent = extentOf(topic);
    if (!extent) return 0;
    const keepFrom = Math.min(high + 1, await firstIdSince(this.#view, topic, extent, until));
    if (keepFrom <= extent.firstId) return 0;

    const trimmed = { ...record, trimmedCount: record.packedCount, firstId: 0, firstTime: 0, lastBlockBytes: 0 };
    const block = keepFrom <= extent.lastId ? await blockAt(this.#view, topic, keepFrom) : undefined;
    if (block) {
      const kept = sliceRun(block, keepFrom, Infinity);
      ({ id: trimmed.firstId, time: trimmed.firstTime } = firstOf(kept));
      trimmed.trimmedCount = kept.baseCount;
      trimmed.lastBlockBytes = kept.lastId === record.lastId ? sizeOf(kept) : record.lastBlockBytes;
      this.#putBlock(name, [kept]);
    }
    // Range deletions slow every read until they are compacted, so there is none if no whole block goes.
    if (!block || block.baseId >= record.firstId)
      this.#deleteRange(blockKey(name, record.firstId), blockKey(name, keepFrom));
    this.#putRecord(name, trimmed);
    return trimmed.trimmedCount - record.trimmedCount;
  }

  #putBlocks(topic: Topic, runs: readonly Run[]): void {
    const { name, record } = topic;
    let block: Run[] = [];
    let blockBytes = 0;
    for (const run of runs) {
      if (blockBytes >= SMALL_BLOCK_BYTES && blockBytes + sizeOf(run) > BLOCK_BYTES) {
        this.#putBlock(name, block);
        block = [];
        blockBytes = 0;
      }
      block.push(run);
      blockBytes += sizeOf(run);
    }
    this.#putBlock(name, block);

    const first = hasBlocks(topic) ? { id: record.firstId, time: record.firstTime } : firstOf(runs[0]);
    const last = runs[runs.length - 1];
    this.#putRecord(name, {
      packedCount: last.baseCount + last.count,
      trimmedCount: record.trimmedCount,
      firstId: first.id,
      firstTime: first.time,
      lastId: last.lastId,
      lastTime: last.lastTime,
      lastBlockBytes: blockBytes,
      lastBlockFrom: block[0].baseId + 1,
    });
  }

  #putBlock(name: string, runs: readonly Run[]): void {
    this.#put(blockKey(name, runs[runs.length - 1].lastId), encodeBlock(runs, this.#arena));
  }

  #putJournalEntry(parts: readonly TopicRuns[], firstSequence: number): void {
    const entry = encodeJournalEntry(parts, this.#arena);
    this.#put(journalKey(firstSequence + this.journaled.entries++), entry);
    this.journaled.bytes += entry.length;
  }

  #putRecord(name: string, record: TopicRecord): void {
    this.#put(recordKey(name), encodeRecord(record, this.#arena));
    this.#rewritten.push(newTopic(name, record));
  }

  #put(key: Buffer, value: Buffer): void {
    this.operations.push(this.#view.binding.put(this.#view.family, key, value));
  }

  #deleteRange(gte: Buffer, lt: Buffer): void {
    this.operations.push(this.#view.binding.deleteRange(this.#view.family, gte, lt));
  }
}

function soundBlock(value: Buffer | undefined, folder: string): Run | undefined {
  try {
    return value && decodeBlock(value, folder, () => "a block");
  } catch (error) {
    return ignoreDamage(error);
  }
}

/** A block that cannot be read is left as it is, for a read to report. It must not stop newer events from being packed. */
function ignoreDamage(error: unknown): undefined {
  if (error instanceof MillraceError && (error.code === "DAMAGED" || error.code === "VERSION_MISMATCH")) return;
  throw error;
}
