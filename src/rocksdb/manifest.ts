// The manifest is RocksDB's record of which files make up a database: a series of edits, each a series of tagged fields.
import { ByteReader } from "./byte-reader.js";
import { readText } from "./files.js";
import { damagedError } from "./folder-errors.js";
import { readRecords } from "./log-records.js";

export interface Manifest {
  name: string;
  /** The names of the column families beside "default", by id. */
  families: Map<number, string>;
  /** How many column families the edits add, dropped ones included. */
  addedFamilies: number;
  /** Older logs have all their writes in tables. */
  minLogToKeep: number;
  /** Where each flush, and the opening, left a family's unflushed writes to start. */
  logNumbers: Set<number>;
  nextFileNumber: number;
}

// The tags of RocksDB's db/version_edit.h.
const COMPARATOR = 1;
const LOG_NUMBER = 2;
const NEXT_FILE_NUMBER = 3;
const LAST_SEQUENCE = 4;
const PREVIOUS_LOG_NUMBER = 9;
const MIN_LOG_TO_KEEP = 10;
const FAMILY = 200;
const FAMILY_ADD = 201;
const FAMILY_DROP = 202;
const MAX_FAMILY = 203;

export async function currentManifest(folder: string): Promise<string> {
  const name = /^(MANIFEST-\d+)\n$/.exec(await readText(folder, "CURRENT"))?.[1];
  if (!name) throw damagedError(folder, "CURRENT names no manifest");
  return name;
}

export async function readManifest(folder: string): Promise<Manifest> {
  const manifest: Manifest = {
    name: await currentManifest(folder),
    families: new Map(),
    addedFamilies: 0,
    minLogToKeep: 0,
    logNumbers: new Set(),
    nextFileNumber: 0,
  };
  const onRecord = (fragments: Buffer[]): void => applyEdit(manifest, new ByteReader(Buffer.concat(fragments), 0));
  await readRecords(folder, manifest.name, { verifiesData: true, onRecord });
  return manifest;
}

/** Stops at the first table, since an edit's numbers come before its tables, and one that adds or drops a family has none. */
function applyEdit(manifest: Manifest, edit: ByteReader): void {
  let family = 0;
  while (edit.at < edit.bytes.length) {
    switch (edit.varint()) {
      case COMPARATOR:
        edit.sizedBytes();
        break;
      case LAST_SEQUENCE:
      case PREVIOUS_LOG_NUMBER:
      case MAX_FAMILY:
        edit.varint();
        break;
      case LOG_NUMBER:
        manifest.logNumbers.add(edit.varint());
        break;
      case NEXT_FILE_NUMBER:
        manifest.nextFileNumber = edit.varint();
        break;
      case MIN_LOG_TO_KEEP:
        manifest.minLogToKeep = Math.max(manifest.minLogToKeep, edit.varint());
        break;
      case FAMILY:
        family = edit.varint();
        break;
      case FAMILY_ADD:
        manifest.families.set(family, edit.sizedBytes().toString());
        manifest.addedFamilies++;
        break;
      case FAMILY_DROP:
        manifest.families.delete(family);
        break;
      default:
        return;
    }
  }
}
