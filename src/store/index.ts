export { MillraceError } from "../common/errors.js";
export type { ClosableIterator } from "../rocksdb/reader.js";
export { openStore, type Store } from "./store.js";
export {
  ALL_TOPICS,
  type NewEvent,
  type ReadOptions,
  type StoredEvent,
  type StoreOptions,
  type Time,
  type TopicInfo,
  type Topics,
  type TrimOptions,
} from "./types.js";
