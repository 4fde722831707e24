export { MillraceError } from "../common/errors.js";
export type { Entry } from "./binding.js";
export { type Change, type Database, type DatabaseOptions, openDatabase, type Pair } from "./database.js";
export {
  type KeyOrder,
  type MergedEntry,
  type MergeScansOptions,
  mergeScanBatches,
  mergeScans,
} from "./merge-scans.js";
export type { Bytes } from "./options.js";
export type { ClosableIterator } from "./reader.js";
export type { ScanRange, SeekMode } from "./scan.js";
export type { FamilyOption, Scan, ScanOptions, Snapshot } from "./view.js";
