import { randomUUID } from "node:crypto";
import { readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { MillraceError, throwIfAborted } from "../common/errors.js";
import { ioError } from "../common/io-error.js";
import { syncFolder } from "../common/sync-folder.js";
import type { Binding } from "../rocksdb/binding.js";
import { createFolder, listFolder, openFolder } from "../rocksdb/folder.js";
import { damagedError, newerFormatError } from "./format.js";

export interface OpenSettings {
  readOnly: boolean;
  create: boolean;
  salvage: boolean;
  signal: AbortSignal | undefined;
}

const FORMAT = 1;
const FORMAT_FILE = "millrace-store.json";

/** The format is checked before RocksDB sees the folder, so that a newer store is left untouched. */
export async function openStoreFolder(path: string, settings: OpenSettings): Promise<Binding> {
  throwIfAborted(settings.signal);
  const files = await listFolder(path);
  const position = { file: path };
  if (files.includes(FORMAT_FILE)) await checkFormat(path);
  else if (settings.readOnly || !settings.create) {
    throw new MillraceError("NOT_FOUND", `there is no store at ${path}`, { position });
  } else if (files.some((name) => !name.startsWith(".") && name !== "lost+found")) {
    const problem = `it holds other files, and no ${FORMAT_FILE}`;
    throw new MillraceError("UNSUPPORTED_INPUT", `cannot make a store of ${path}: ${problem}`, { position });
  } else await recordFormat(path);

  // Scans would only churn a block cache, and the system caches the files anyway.
  const tuning = { blockCache: false, tableBlockSize: 16 * 2 ** 10, writeBufferSize: 64 * 2 ** 20 };
  return openFolder(path, { ...settings, ...tuning, families: [] });
}

async function checkFormat(folder: string): Promise<void> {
  const file = join(folder, FORMAT_FILE);
  const text = await readFile(file, "utf8").catch((cause) => Promise.reject(ioError("read", file, cause)));
  let format: number;
  try {
    ({ format } = JSON.parse(text));
  } catch (cause) {
    throw damagedError(folder, `${FORMAT_FILE} is not a JSON object`, cause);
  }
  if (!Number.isInteger(format) || format < 1) throw damagedError(folder, `${FORMAT_FILE} names no format`);
  if (format > FORMAT) throw newerFormatError(folder, `it has format ${format}, and this one reads up to ${FORMAT}`);
}

async function recordFormat(folder: string): Promise<void> {
  await createFolder(folder);
  const draft = join(folder, `.${randomUUID()}`);
  try {
    await writeFile(draft, `${JSON.stringify({ format: FORMAT })}\n`, { flush: true });
    await rename(draft, join(folder, FORMAT_FILE));
    await syncFolder(folder);
  } catch (cause) {
    await rm(draft, { force: true });
    throw ioError("create", folder, cause);
  }
}
