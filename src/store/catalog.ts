import { throwIfAborted } from "../common/errors.js";
import type { Binding, Family } from "../rocksdb/binding.js";
import { DEFAULT_FAMILY } from "../rocksdb/folder.js";
import { damagedError } from "../rocksdb/folder-errors.js";
import { type FamilyView, readPages } from "../rocksdb/pages.js";
import {
  decodeJournalEntry,
  decodeRecord,
  JOURNAL_KEYS,
  numberOfKey,
  RECORD_KEYS,
  topicOfRecordKey,
} from "./format.js";
import { endOf, newTopic, type Topic, withTail } from "./topic.js";

/** Every topic of a store, and how much is in its journal. */
export interface Catalog {
  topics: Map<string, Topic>;
  journal: { nextSequence: number; entries: number; bytes: number };
}

const READ_AHEAD = { bytes: 2 ** 20, entries: 256 };

export function familyOf(binding: Binding): Family {
  return binding.families.get(DEFAULT_FAMILY) as Family;
}

/** Reads the topics' records and replays the journal. */
export async function loadCatalog(binding: Binding, signal?: AbortSignal): Promise<Catalog> {
  const catalog: Catalog = { topics: new Map(), journal: { nextSequence: 0, entries: 0, bytes: 0 } };
  const view: FamilyView = { binding, family: familyOf(binding), snapshot: binding.snapshot() };
  try {
    for await (const page of readPages(view, RECORD_KEYS, READ_AHEAD)) {
      throwIfAborted(signal);
      for (const { key, value } of page) {
        const name = topicOfRecordKey(key);
        catalog.topics.set(name, newTopic(name, decodeRecord(value, binding.folder, name)));
      }
    }
    for await (const page of readPages(view, JOURNAL_KEYS, READ_AHEAD)) {
      throwIfAborted(signal);
      for (const { key, value } of page) replay(catalog, numberOfKey(key), value, binding.folder);
    }
    return catalog;
  } finally {
    view.snapshot.release();
  }
}

function replay({ topics, journal }: Catalog, sequence: number, value: Buffer, folder: string): void {
  for (const { name, runs } of decodeJournalEntry(value, folder, sequence)) {
    const topic = topics.get(name) ?? newTopic(name);
    const [{ baseId, lastId }] = runs;
    if (lastId <= topic.record.lastId) continue;
    if (baseId !== endOf(topic).lastId) throw damagedError(folder, `topic "${name}" lacks events up to id ${baseId}`);
    topics.set(topic.name, withTail(topic, runs));
  }
  journal.nextSequence = sequence + 1;
  journal.entries++;
  journal.bytes += value.length;
}
