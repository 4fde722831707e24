// RocksDB takes a manifest that ends early, and a log that is missing or ends early, for what a crash leaves. It opens
// without their writes, and deletes the tables that the manifest no longer names. These checks come before it.
import { stat } from "node:fs/promises";
import { join } from "node:path";
import { fileError, isLogFile, isOptionsFile, numberOf, oldestFirst, readText } from "./files.js";
import { damagedError } from "./folder-errors.js";
import { type Manifest, readManifest } from "./manifest.js";
import { readState, STATE_FILE, type State } from "./state-file.js";
import { checkLog, type Sequences } from "./write-ahead-log.js";

/** The RocksDB in the binding. Other versions and programs number their files and their writes in other ways. */
const OUR_VERSION = "10.5.1";

/** Throws DAMAGED if the files have lost a write. Returns the column families beside "default". */
export async function checkFiles(folder: string, files: string[], salvage: boolean): Promise<string[]> {
  // The state is read first, since a writer adds to the manifest first.
  const lastState = files.includes(STATE_FILE) ? await readState(folder) : undefined;
  const options = await readOptions(folder, files);
  const manifest = await readManifest(folder);
  const state = lastState?.manifest === manifest.name ? lastState : undefined;
  if (isCreationUnfinished(manifest, files)) return [];
  const isOurs = state !== undefined || (options.version ?? OUR_VERSION) === OUR_VERSION;
  if (isOurs && (await isCutShort(folder, manifest, state, options.families))) {
    throw damagedError(folder, `${manifest.name} has lost its end`);
  }
  if (!salvage) {
    const logs = oldestFirst(files.filter((name) => isLogFile(name) && numberOf(name) >= manifest.minLogToKeep));
    const sequences: (Sequences | undefined)[] = [];
    for (const name of logs) sequences.push(await checkLog(folder, name));
    if (isOurs && state?.log !== null) {
      checkNoneMissing(folder, logs.map(numberOf), manifest, state?.log);
      checkNoGap(folder, logs, sequences);
    }
  }
  return [...manifest.families.values()];
}

/** RocksDB starts with an empty manifest, and replaces it before it takes a write. A crash can come in between. */
function isCreationUnfinished(manifest: Manifest, files: string[]): boolean {
  const wasOpened = files.some((name) => name === STATE_FILE || isOptionsFile(name) || name.endsWith(".sst"));
  return numberOf(manifest.name) === 1 && manifest.addedFamilies === 0 && !wasOpened;
}

/** What the newest OPTIONS file says of the last writer. RocksDB itself never reads it. */
async function readOptions(folder: string, files: string[]): Promise<{ version?: string; families: number }> {
  const newest = oldestFirst(files.filter(isOptionsFile)).at(-1);
  const text = newest ? await readText(folder, newest) : "";
  return { version: /rocksdb_version=(\S+)/.exec(text)?.[1], families: text.split("\n[CFOptions ").length - 1 };
}

/** Finds the loss of edits that were written by the opening or before the state. The loss of a later one leaves a file missing. */
async function isCutShort(
  folder: string,
  { name, nextFileNumber, addedFamilies }: Manifest,
  state: State | undefined,
  familiesInOptions: number,
): Promise<boolean> {
  // Only the last of an opening's edits counts the manifest's own number as used.
  if (!state) return nextFileNumber <= numberOf(name) || 1 + addedFamilies < familiesInOptions;
  const { size } = await stat(join(folder, name)).catch((cause) => Promise.reject(fileError(folder, name, cause)));
  return size < state.manifestBytes;
}

function checkNoneMissing(folder: string, logs: number[], manifest: Manifest, newestKnown = 0): void {
  const { name, minLogToKeep, logNumbers } = manifest;
  // An opening starts a log just before its manifest, and records a lower bound on its number. A flush records a real one.
  const opening = numberOf(name);
  const isFirstMissing = minLogToKeep < opening && !logs.some((log) => log < opening);
  const needed = [...logNumbers, newestKnown].filter((log) => log > opening && log >= minLogToKeep);
  if (isFirstMissing || needed.some((log) => !logs.includes(log))) {
    throw damagedError(folder, `a write-ahead log (*.log) is missing, or ${name} has lost its end`);
  }
}

/** A log is left for a new one only when it has writes, and the new one carries on from its last. */
function checkNoGap(folder: string, logs: string[], sequences: (Sequences | undefined)[]): void {
  const gap = sequences.findIndex((next, index) => index > 0 && next && next.first !== sequences[index - 1]?.end);
  if (gap >= 0) throw damagedError(folder, `writes are missing between ${logs[gap - 1]} and ${logs[gap]}`);
}
