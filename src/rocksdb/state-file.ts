// The state file says what RocksDB's own files cannot: how long the manifest was, which log was the newest, and whether
// the writer closed. docs/store-format.md describes it.
import { open } from "node:fs/promises";
import { join } from "node:path";
import crc32c from "crc-32/crc32c.js";
import { ioError } from "../common/io-error.js";
import { readText, replaceFile } from "./files.js";
import { newerFormatError } from "./folder-errors.js";
import { currentManifest } from "./manifest.js";

export const STATE_FILE = "millrace-state.json";
const FORMAT = 1;

export interface State {
  /** Each opening by a writer starts a manifest, so a state that names another is out of date. */
  manifest: string;
  manifestBytes: number;
  /** The number of the newest log known, or null once the writer has closed with every write in a table. */
  log: number | null;
}

/** Gives nothing for a damaged file: it holds no data, and the other files can be checked without it. */
export async function readState(folder: string): Promise<State | undefined> {
  const text = await readText(folder, STATE_FILE);
  let record: State & { format: number; checksum: number };
  try {
    record = { ...JSON.parse(text) };
  } catch {
    return undefined;
  }
  const { checksum, ...state } = record;
  if (checksum !== checksumOf(state)) return undefined;
  if (state.format <= FORMAT) return state;
  throw newerFormatError(folder, `${STATE_FILE} has format ${state.format}, and this one reads up to ${FORMAT}`);
}

export async function writeState(folder: string, log: State["log"]): Promise<State> {
  const manifest = await currentManifest(folder);
  const file = join(folder, manifest);
  const manifestBytes = await syncedSize(file).catch((cause) => Promise.reject(ioError("sync", file, cause)));
  const state = { manifest, manifestBytes, log };
  await replaceFile(folder, STATE_FILE, textOf(state));
  return state;
}

/** Waits for no disk, so it keeps the manifest's length from a state that did. */
export function writeStateUnsynced(folder: string, synced: State, log: number): Promise<void> {
  return replaceFile(folder, STATE_FILE, textOf({ ...synced, log }), { sync: false });
}

function textOf(state: State): string {
  const record = { format: FORMAT, ...state };
  return `${JSON.stringify({ ...record, checksum: checksumOf(record) })}\n`;
}

/** RocksDB may be adding to the file, and a power cut must not leave it shorter than the size recorded. */
async function syncedSize(file: string): Promise<number> {
  const handle = await open(file, "r+");
  try {
    const { size } = await handle.stat();
    await handle.datasync();
    return size;
  } finally {
    await handle.close();
  }
}

function checksumOf(state: object): number {
  return crc32c.str(JSON.stringify(state)) >>> 0;
}
