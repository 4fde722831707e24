import { MillraceError, throwIfAborted } from "../common/errors.js";
import { type Binding, loadPackage } from "../rocksdb/binding.js";
import { createFolder, listFolder, readText, replaceFile } from "../rocksdb/files.js";
import { openReadOnly, openWritable, type ReadOnlyOptions } from "../rocksdb/folder.js";
import { damagedError, newerFormatError } from "../rocksdb/folder-errors.js";
import type { WritableFolder } from "../rocksdb/writable-folder.js";
import { loadCatalog } from "./catalog.js";

export interface OpenSettings {
  salvage: boolean;
  signal: AbortSignal | undefined;
}

const FORMAT = 1;
/** These digits are one flipped bit away from "1", so no format will have them. */
const UNUSED_FORMATS = [3, 5, 9];
const FORMAT_FILE = "millrace-store.json";

export async function openStoreReadOnly(path: string, settings: OpenSettings): Promise<Binding> {
  await prepareFolder(path, false, settings.signal);
  return openReadOnly(path, withTuning(settings));
}

export async function openStoreWritable(
  path: string,
  create: boolean,
  settings: OpenSettings,
): Promise<WritableFolder> {
  await prepareFolder(path, create, settings.signal);
  const check = (binding: Binding): Promise<unknown> => loadCatalog(binding, settings.signal);
  return openWritable(path, { ...withTuning(settings), create, check });
}

/** Scans would only churn a block cache, and the system caches the files anyway. */
function withTuning(settings: OpenSettings): ReadOnlyOptions {
  return { ...settings, families: [], blockCache: false, tableBlockSize: 16 * 2 ** 10, writeBufferSize: 64 * 2 ** 20 };
}

/** The format is checked before RocksDB sees the folder, so that a newer store is left untouched. */
async function prepareFolder(path: string, create: boolean, signal: AbortSignal | undefined): Promise<void> {
  throwIfAborted(signal);
  const files = await listFolder(path);
  if (files.includes(FORMAT_FILE)) return checkFormat(path);
  if (files.includes("CURRENT") && (await hasTopics(path, signal)))
    throw damagedError(path, `${FORMAT_FILE} is missing`);
  throwIfAborted(signal);
  const position = { file: path };
  if (!create) throw new MillraceError("NOT_FOUND", `there is no store at ${path}`, { position });
  if (files.some((name) => !name.startsWith(".") && name !== "lost+found")) {
    const problem = `it holds other files, and no ${FORMAT_FILE}`;
    throw new MillraceError("UNSUPPORTED_INPUT", `cannot make a store of ${path}: ${problem}`, { position });
  }
  await loadPackage();
  await createFolder(path);
  await replaceFile(path, FORMAT_FILE, `${JSON.stringify({ format: FORMAT })}\n`);
}

async function checkFormat(folder: string): Promise<void> {
  const text = await readText(folder, FORMAT_FILE);
  let format: number;
  try {
    ({ format } = JSON.parse(text));
  } catch (cause) {
    throw damagedError(folder, `${FORMAT_FILE} is not a JSON object`, cause);
  }
  if (!Number.isInteger(format) || format < 1 || UNUSED_FORMATS.includes(format)) {
    throw damagedError(folder, `${FORMAT_FILE} names no format`);
  }
  if (format > FORMAT) throw newerFormatError(folder, `it has format ${format}, and this one reads up to ${FORMAT}`);
}

/** Tells a store that has lost its format file from any other folder, such as a database with keys of its own. */
async function hasTopics(path: string, signal: AbortSignal | undefined): Promise<boolean> {
  try {
    const binding = await openReadOnly(path, withTuning({ salvage: false, signal }));
    const { topics } = await loadCatalog(binding, signal).finally(() => binding.close());
    return topics.size > 0;
  } catch {
    return false;
  }
}
