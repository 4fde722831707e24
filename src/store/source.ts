import type { FamilyView } from "../rocksdb/pages.js";
import type { Topic } from "./topic.js";

/** The names of topics without repeats, or nothing for all of them. */
export type Selection = readonly string[] | undefined;

/** Some topics and their blocks at one moment. */
export interface Snapshot {
  view: FamilyView;
  topics: Topic[];
  release(): void;
}

/** Tells a follower when to look again. */
export interface Watch {
  /** Resolves when there may be new events, or the signal has fired. */
  changed(): Promise<void>;
  /** The topics that may have new events since the last call. Take their snapshot in the same tick, to keep ids in order. */
  takeTopics(): Selection;
}

/** Where reads get their snapshots: the writer, or a read-only copy of its state. */
export interface Source {
  /** Takes the snapshot before it returns, unless the folder must first be opened again. */
  snapshot(selection: Selection): Promise<Snapshot>;
  /** Watches until the signal fires. */
  watch(selection: Selection, stop: AbortSignal): Watch;
  close(): Promise<void>;
}

export function selectTopics(topics: ReadonlyMap<string, Topic>, selection: Selection): Topic[] {
  if (!selection) return [...topics.values()];
  return selection.map((name) => topics.get(name)).filter((topic) => topic !== undefined);
}
